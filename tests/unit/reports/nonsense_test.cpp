// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <set>

#include "analyzers/analysis.h"
#include "analyzers/selecting/life_filter.h"
#include "reports/json/json_report.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/nonsense.h"
#include "tests/unit/support/reports.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

// Most of the checking here is the sanitizers'. RDMATRACE_SEEDS=N tries more seeds.
TEST(ReportsRandom, NonsenseLeavesTheModelAndTheReportsSound) {
  const char* wanted = std::getenv("RDMATRACE_SEEDS");  // NOLINT(*-mt-unsafe): nothing sets any
  const uint32_t seeds = wanted == nullptr ? 12 : std::stoul(wanted);
  std::set<std::string> kinds;
  for (uint32_t seed = 1; seed <= seeds; ++seed) {
    SCOPED_TRACE(seed);
    Analysis analysis({});
    for (uint32_t trace = 0; trace <= seed % 2; ++trace) {
      const Events events = read_trace(write_trace(random_events(seed + 1000 * trace, 3000)));
      Model& model = analysis.add_trace("random").model();
      LifeFilter filter(1, 1);
      for (const OwnedEvent& event : events) {
        model.push(event.view());
        if (seed % 3 == 0) filter.study(event.view());
      }
      EXPECT_EQ(first_unprintable_line(dump(events, seed % 3 == 0)), "");
    }
    const Report report = analysis.report();
    expect_fit_for_mail(report);
    // A live view asks again and again.
    EXPECT_TRUE(json_report(analysis.report()) == json_report(report));
    for (const Finding& finding : report.findings) kinds.insert(finding.kind);
  }
  EXPECT_GE(kinds.size(), 10U) << "the events no longer reach the checks";
}

}  // namespace
}  // namespace rdmatrace::test
