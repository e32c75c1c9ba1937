// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The samples are real; every other form is derived from them here.
#include "analyzers/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"

namespace rdmatrace::test {
namespace {

TEST(LogForms, WithTheKernelsStampsTheReportIsTheSame) {
  const std::string log = log_sample("faults.dmesg");
  const std::string expected = text_on(log);
  EXPECT_EQ(text_on(log_sample("faults.kmsg")), expected);
  for (const char* form : {"<4>[{s:5}.{us}] {text}", "kern  :warn  : [{s:5}.{us}] {text}",
                           "[{s:5}.{us}][  T273] {text}", "[{s:5}.{us}] [    C1] {text}",
                           "[{s:5}.{us} <    0.000100>] {text}", "[{s:5}.{us}] lab kernel: {text}",
                           "Dec 25 {clock} lab kernel: [{s:5}.{us}] {text}",
                           "Dec  5 {clock} lab kern.err kernel: [{s:5}.{us}] {text}",
                           "<4>1 2026-12-25T{clock}Z lab kernel - - - [{s:5}.{us}] {text}",
                           "[2026-12-25 {clock}] [{s:5}.{us}] {text}",
                           "4,7,{s}{us},-,caller=T1;{text}\n SUBSYSTEM=nvme\n DEVICE=c243:0"}) {
    EXPECT_EQ(text_on(in_form(log, form)), expected) << form;
  }
}

TEST(LogForms, WithOtherTimesOrNoneTheFindingsAreTheSame) {
  const std::string log = log_sample("faults.dmesg");
  const Report plain = report_on(log);
  const auto expect_same = [&](const std::string& text, std::optional<Duration> error) {
    const Report report = report_on(text);
    EXPECT_EQ(gist_of(report), gist_of(plain)) << text.substr(0, 200);
    if (!error) return;
    ASSERT_EQ(report.resets.size(), 1U) << text.substr(0, 200);
    EXPECT_LE(std::chrono::abs(report.resets[0].total - plain.resets.at(0).total), *error + 1us);
  };
  expect_same(log_sample("faults.ctime"), 1s);
  expect_same(log_sample("faults.human"), std::nullopt);
  for (const char* form :
       {"2026-12-25T{clock},{us}+01:00 {text}", "Dec 25 {clock}.{us} lab kernel: {text}",
        "2026-12-25T{clock}.{us}+00:00 lab kernel: {text}",
        "1798214{s:03}.{us} lab kernel: {text}"})
    expect_same(in_form(log, form), 0s);
  for (const char* form :
       {"Dec 25 {clock} lab kernel: {text}\nDec 25 {clock} lab cron[7]: BUG: KASAN: no",
        "Dec 25 {clock} kernel: {text}", "2026-12-25T{clock}+0000 lab kernel: {text}",
        "Fri 2026-12-25 {clock} UTC lab kernel: {text}", "[Fr Dez 25 {clock} 2026] {text}",
        "kern  :err   : [Fri Dec 25 {clock} 2026] [ T27] {text}"})
    expect_same(in_form(log, form), 1s);
  for (const char* form : {"{text}", "<6>{text}", "kern  :info  : {text}", "[  T273] {text}"}) {
    expect_same(in_form(log, form), std::nullopt);
    EXPECT_TRUE(report_on(in_form(log, form)).resets.empty());
  }
}

TEST(LogResets, ANewMinuteOrYearIsNoSlowReset) {
  const Report minute = report_on(
      "[Dec25 16:00] nvme nvme0: resetting controller\n"
      "[Dec25 16:01] nvme nvme0: creating 2 I/O queues.\n"
      "[  +0.100000] nvme nvme0: mapped 2/0/0 default/read/poll queues.\n");
  EXPECT_TRUE(minute.findings.empty() && minute.resets.empty());
  const Report year = report_on(
      "Dec 31 23:59:59 lab kernel: nvme nvme0: resetting controller\n"
      "Jan  1 00:00:00 lab kernel: nvme nvme0: creating 2 I/O queues.\n"
      "Jan  1 00:00:01 lab kernel: nvme nvme0: mapped 2/0/0 default/read/poll queues.\n");
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(year.resets.at(0).total), 2s);
}

}  // namespace
}  // namespace rdmatrace::test
