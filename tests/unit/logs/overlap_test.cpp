// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "logs/text.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

std::string lines_from(const std::string& log, size_t first, size_t end) {
  size_t number = 0;
  return only_lines(log, [&](auto) { return ++number > first && number <= end; });
}

std::string as_journal(const std::string& log) {
  return in_form(log, "Dec 25 {clock} lab kernel: {text}");
}

TEST(LogOverlap, TheSameLinesCountOnce) {
  const std::string log = log_sample("faults.dmesg");
  const std::string expected = gist_of(report_on(log));
  const std::string head = lines_from(log, 0, 45);
  const std::string tail = lines_from(log, 20, 999);
  const std::vector<Strings> sets{
      {log, log},
      {log + log},
      {head, tail},
      {lines_from(log, 0, 22), lines_from(log, 40, 999), lines_from(log, 18, 44)},
      {only_lines(log, [](auto line) { return contains(line, "nvme nvme"); }), log},
      {log_sample("faults.ctime"), log, log_sample("faults.kmsg"), log_sample("faults.human")},
      {as_journal(log), in_form(log, "{text}"), log},
      {as_journal(log), tail},
      {as_journal(head), tail},
      {as_journal(head), replaced(as_journal(tail), " 16:", " 18:")}};
  for (size_t i = 0; i < sets.size(); ++i) EXPECT_EQ(gist_of(report_of(sets[i])), expected) << i;
  // The better clock stays.
  EXPECT_EQ(report_of({as_journal(log), log}).traces.at(0).file, "b");
}

TEST(LogOverlap, AnotherRunOfTheSameTestCountsAgain) {
  const std::string journal = as_journal(kLongReset);
  const std::vector<Strings> sets{
      {kLongReset, replaced(kLongReset, "0000] ", "0001] ")},
      {kLongReset, replaced(replaced(kLongReset, "[  17", "[  16"), "[  10", "[  11")},
      {journal, replaced(journal, " 16:0", " 16:1")},
      {journal, replaced(journal, " lab ", " other ")},
      {journal, replaced(kLongReset, "[  17", "[  19")}};
  for (size_t i = 0; i < sets.size(); ++i) EXPECT_EQ(report_of(sets[i]).resets.size(), 2U) << i;
}

}  // namespace
}  // namespace rdmatrace::test
