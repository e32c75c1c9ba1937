// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <algorithm>
#include <sstream>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/reading/input.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

size_t lines_with(const Strings& contents, std::string_view part) {
  const Folder folder;
  Strings paths;
  for (const std::string& content : contents)
    paths.push_back(folder.write(std::to_string(paths.size()), content));
  size_t count = 0;
  for (Input& input : open_inputs(paths, false)) {
    // As dump reads it.
    std::ostringstream bytes;
    bytes << input.stream().rdbuf();
    const Events events = read_trace(bytes.str());
    for (const event::Log* log : all_of_type<event::Log>(events))
      count += contains(text_of(*log, log->text), part) ? 1 : 0;
  }
  return count;
}

TEST(LogConsole, ItsLastWordsJoinTheTrace) {
  const std::string trace = log_sample("panic.bin");
  const std::string console = log_sample("panic.console");
  EXPECT_EQ(kinds_of(report_on(trace).findings), Strings({"connect-failed", "stuck-call"}));
  for (const Strings& files : {Strings{trace, console}, Strings{console, gzipped(trace)}}) {
    const Report report = report_of(files);
    ASSERT_EQ(report.traces.size(), 1U);
    ASSERT_EQ(kinds_of(report.findings), Strings({"connect-failed", "stuck-call", "kernel-oops"}));
    EXPECT_EQ(report.findings[0].count, 1U);
    const Finding& oops = report.findings[2];
    EXPECT_TRUE(contains(Json(oops.facts["open_calls"]).dump(), "ib_destroy_qp_user"));
    EXPECT_GT(oops.begin, report.findings[1].begin + 4s);
  }
  EXPECT_EQ(lines_with({trace, console}, "Connect rejected"), 1U);
  EXPECT_EQ(lines_with({trace, console}, "Kernel panic"), 1U);
  EXPECT_EQ(lines_with({console}, "Kernel panic"), 1U);
}

TEST(LogConsole, ALineGetsTheTimeThatTheRecorderWouldHaveGivenIt) {
  Events events = read_trace(source_file("traces/samples/kernel-oops.bin"));
  const Time traced = report_on(write_trace(events)).findings.at(0).begin;
  const auto warning = std::find_if(events.begin(), events.end(), [](const OwnedEvent& event) {
    const auto* log = event.view().as<event::Log>();
    return log != nullptr && text_of(*log, log->text).starts_with("WARNING");
  });
  events.erase(warning, events.end());
  const Report report = report_of({write_trace(events), dmesg_of("kernel-oops")});
  ASSERT_EQ(kinds_of(report.findings), Strings({"kernel-oops"}));
  EXPECT_LT(std::chrono::abs(report.findings[0].begin - traced), 1ms);
}

TEST(LogConsole, WhatBothHoldIsNotDoubled) {
  const std::string trace = source_file("traces/samples/kernel-oops.bin");
  const std::string later =
      dmesg_of("kernel-oops") + "[  900.000000] nvme nvme0: I/O 7 QID 1 timeout\n";
  for (const std::string& log :
       {later, in_form(later, "{text}"), in_form(later, "Dec 25 {clock} a kernel: {text}")}) {
    const Report report = report_of({trace, log});
    ASSERT_EQ(kinds_of(report.findings), Strings({"kernel-oops", "command-timeout"}));
    EXPECT_EQ(report.findings[0].count, 1U);
    EXPECT_FALSE(report.findings[0].facts.contains("log_only"));
    EXPECT_EQ(report.findings[1].facts["log_only"], true);
    EXPECT_EQ(report.traces.size(), 1U);
  }
}

TEST(LogConsole, AnotherBootsLogStandsApart) {
  const Report report = report_of({log_sample("panic.bin"), log_sample("faults.dmesg")});
  ASSERT_EQ(report.traces.size(), 2U);
  EXPECT_TRUE(!report.traces[0].log_only && report.traces[1].log_only);
}

}  // namespace
}  // namespace rdmatrace::test
