// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/log.h"
#include "analyzers/analysis.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "logs/text.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(LogClocks, TwoLogsKeepTheirOwn) {
  const std::string log = log_sample("faults.dmesg");
  const Report report = report_on(kLongReset + log);
  ASSERT_EQ(report.traces.size(), 2U);
  EXPECT_EQ(report.traces[1].file, "a (log 2)");
  ASSERT_EQ(report.resets.size(), 2U);
  EXPECT_EQ(report.resets[0].total, 76s);
  EXPECT_EQ(report.resets[1].total, report_on(log).resets.at(0).total);

  // The first ends within a reset, and the second's clock is ahead.
  const size_t cut = kLongReset.find("[  172.1");
  const std::string start = kLongReset.substr(0, kLongReset.find('\n') + 1);
  for (const char* between : {"target:\n", "\n=== other host ===\n\n", "[root@b ~]# dmesg | tail\n",
                              "[  150.000000] Linux version 6.1.0 (a@b)\n"}) {
    const Report apart = report_on(start + between + kLongReset.substr(cut));
    EXPECT_TRUE(apart.traces.size() == 2 && apart.resets.empty() && apart.findings.empty())
        << between;
  }
  EXPECT_TRUE(report_on(start + replaced(kLongReset.substr(cut), "[  1", "[ 91")).resets.empty());
  EXPECT_EQ(
      report_on(in_form(kLongReset,
                        "Dec 25 {clock} one kernel: {text}\nDec 25 16:09:00 two kernel: {text}"))
          .resets.size(),
      2U);
}

TEST(LogRefusals, ATimeoutOverTcpIsNoFinding) {
  EXPECT_TRUE(
      report_on("nvme nvme0: I/O tag 1 (f001) type 4 opcode 0x7f (Fabrics Cmd) QID 0 timeout\n")
          .findings.empty());
}

TEST(LogRefusals, NothingKnown) {
  for (const char* text : {"Hi,\n\nWARNING: line over 80 characters\nBUG: it hangs\n",
                           "\x01\x02\xfd", "[    1.000000] usb 1-1: new device\n",
                           "[   31.000000] nvme nvme0: I/O 641 QID 8 timeout, aborting\n"}) {
    EXPECT_TRUE(
        contains(error_of([&] { report_on(text); }), "no kernel log line that rdmatrace knows"))
        << text;
  }
}

TEST(LogRefusals, Limits) {
  const auto error_on = [](const std::string& bytes) {
    return error_of([&] { read_logs(bytes, "f", known_wordings()); });
  };
  EXPECT_TRUE(contains(error_on(std::string(kMaxLogLines + 1, '\n')), "more than 2000000 lines"));
  std::string boots;
  for (size_t i = 0; i <= kMaxLogsInFile; ++i) boots += "host:\n[1.000000] BUG: x\n";
  EXPECT_TRUE(contains(error_on(boots), "more than 1000 logs"));
  EXPECT_TRUE(
      read_logs("[1.000000] BUG: " + std::string(kMaxLogLine, 'x'), "f", known_wordings()).empty());
}

TEST(LogRefusals, ALogsTextStaysText) {
  const std::string text =
      text_on("[1.000000] run blktests a;reboot at 1\n[2.000000] BUG: " + kHostile);
  EXPECT_EQ(first_unprintable_line(text), "");
  EXPECT_TRUE(contains(text, "    sudo rdmatrace record\n"));
}

TEST(LogLines, WordingsThatNoSampleHas) {
  EXPECT_TRUE(
      read_logs("nvmet: Created nvm controller 1 for subsystem a for NQN b.", "", known_wordings())
          .at(0)
          .is_known());
}

}  // namespace
}  // namespace rdmatrace::test
