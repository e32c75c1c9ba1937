// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/incidents.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

constexpr size_t kMoreThanFit = IncidentRoom::kLimit + 2 * IncidentRoom::kRecent;

void fail_on_new_qp(Story& story, uint32_t status, bool in_teardown) {
  story.qp(0x100, 17, {.owner = "ib_iser"});
  if (in_teardown) story.modify_qp(0x100, kernel::kInit);
  if (in_teardown) story.modify_qp(0x100, kernel::kErr);
  story.completion(0x100, status);
  story.destroy_qp(0x100);
}

TEST(IncidentRoom, ANewFaultFindsRoomAmongAnyNumberOfOthers) {
  Story story = on_rxe();
  for (size_t i = 0; i < kMoreThanFit; ++i) fail_on_new_qp(story, kernel::kRetriesExceeded, true);
  fail_on_new_qp(story, kernel::kLocalProtection, false);
  for (size_t i = 0; i < 2 * IncidentRoom::kRecent; ++i)
    fail_on_new_qp(story, kernel::kRetriesExceeded, true);

  const Report report = analyze(story);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(facts(report.findings[0], "status"), R"("LOC_PROT_ERR")");
  ASSERT_EQ(report.recovered.size(), 1U);
  EXPECT_EQ(report.recovered[0].count, kMoreThanFit + 2 * IncidentRoom::kRecent);
}

TEST(IncidentRoom, RepeatsAreOnlyCountedAndLeaveNoDoubt) {
  struct Repeat {};
  const Model model;
  Incidents<Repeat> incidents(
      model, [](Conclusion& conclusion, const Repeat&) { conclusion.add("same", {}, {}); });
  for (size_t i = 0; i < 3 * kMoreThanFit; ++i) incidents.add({});
  EXPECT_EQ(incidents.kept().size(), IncidentRoom::kLimit + IncidentRoom::kRecent);

  Story story = on_rxe();
  for (size_t i = 0; i < kMoreThanFit; ++i) fail_on_new_qp(story, kernel::kRetriesExceeded, true);
  EXPECT_EQ(verdict(story, "completion-error"), "clean");
}

}  // namespace

}  // namespace rdmatrace::test
