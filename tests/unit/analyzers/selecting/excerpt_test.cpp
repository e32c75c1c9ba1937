// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/selecting.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

TEST(Excerpts, NoStretchOfAHealthyRecordingHasAFinding) {
  for (const char* name : {"healthy-nvme", "healthy-srp", "healthy-verbs"}) {
    const std::string path = fmt::format("{}/traces/samples/{}.bin", SOURCE_DIR, name);
    const Events whole = read_trace(read_file(path).value());
    const auto time = [&](size_t fifth) { return whole[whole.size() * fifth / 5].view().time(); };
    for (size_t fifth = 1; fifth < 4; ++fifth) {
      const Report report = analyze(cut_out(path, {"", time(fifth), time(fifth + 1)}));
      const std::string text = text_report(report, false);
      EXPECT_TRUE(report.findings.empty()) << text;
      EXPECT_TRUE(report.traces[0].ended && contains(text, "part of a longer recording")) << text;
      EXPECT_LT(report.traces[0].events, whole.size());
    }
    EXPECT_TRUE(contains(error_of([&] { cut_out(path, {"", {}, 1ns}); }), "no event in that time"));
  }
}

}  // namespace
}  // namespace rdmatrace::test
