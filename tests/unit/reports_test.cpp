// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <gtest/gtest.h>

#include "analyzers/analysis.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/selecting/life_filter.h"
#include "base/json.h"
#include "base/strings.h"
#include "reports/dump/event_printer.h"
#include "reports/json/json_report.h"
#include "reports/text/mail_text.h"
#include "reports/text/text_report.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

std::string dump(const Events& events, bool json, const std::string& file = "") {
  EventPrinter printer(json, file, {});
  fmt::memory_buffer out;
  for (const OwnedEvent& event : events) {
    printer.observe(event.view());
    printer.print(event.view(), out);
  }
  return fmt::to_string(out);
}

void expect_fit_for_mail(const Report& report) {
  const std::string text = text_report(report, false);
  EXPECT_EQ(first_wide_line(text), "");
  EXPECT_EQ(first_unprintable_line(text), "");
  const std::string json = json_report(report);
  EXPECT_EQ(first_unprintable_line(json), "");
  EXPECT_EQ(Json::parse(json).at("findings").size(), report.findings.size());
}

Report hostile_report() {
  Finding finding;
  finding.kind = "remote-access-denied";
  finding.title = finding.advice = kHostile;
  finding.count = UINT64_MAX;
  finding.tests = finding.consequences = finding.evidence = {kHostile};
  finding.facts["owner"] = kHostile;
  using Style = Detail::Style;
  for (const Style style :
       {Style::fact, Style::timed, Style::cause, Style::likely_cause, Style::frame}) {
    finding.details.push_back({style, kHostile, 1000h});
  }
  Report report;
  report.traces.assign(
      2, {kHostile, {kHostile, kHostile, kHostile}, {{kHostile, kHostile, kHostile}}});
  report.findings = report.recovered = {finding};
  report.checks = {{"stuck-call", CheckResult::Status::not_checked, kHostile}};
  for (const Duration total : std::vector<Duration>{1ms, 2ms, 3ms, 4ms, 900h, 1000h}) {
    report.resets.push_back(
        {"reset", kHostile, 1, total, total, UINT32_MAX, true, {{"drain", total}}});
  }
  report.teardowns = report.resets;
  report.reset_loops = find_reset_loops(report.resets);
  return report;
}

TEST(ReportsText, HostileStringsNeitherReachTheTerminalNorWidenALine) {
  const Report report = hostile_report();
  expect_fit_for_mail(report);
  EXPECT_TRUE(contains(text_report(report, false), R"(\x1b[2J\xff)"));
  EXPECT_EQ(first_unprintable_line(text_timing(report.resets[0])), "");
}

TEST(ReportsText, ColourChangesNothingElse) {
  const Finding finding = hostile_report().findings[0];
  std::string coloured = text_finding(finding, true);
  for (const std::string_view code : {"\033[1;31m", "\033[0m"}) {
    coloured.erase(coloured.find(code), code.size());
  }
  EXPECT_EQ(coloured, text_finding(finding, false));
}

TEST(ReportsText, WrapsAtSpacesAndBreaksOnlyWhatCannotFit) {
  const auto wrapped = [](const std::string& words) {
    MailText text;
    text.paragraph("Try: ", words, 2);
    return text.str();
  };
  const std::string word(65, 'w');
  EXPECT_EQ(wrapped(word + " a"), "Try: " + word + " a\n");
  EXPECT_EQ(wrapped(word + " ab"), "Try: " + word + "\n  ab\n");
  EXPECT_EQ(wrapped(word + "abc"), "Try: " + word + "ab\n  c\n");
  EXPECT_EQ(wrapped(""), "Try:\n");
}

TEST(ReportsText, NumbersAreRoundedBeforeTheirUnitIsChosen) {
  EXPECT_EQ(time_text(1500us), "1.5 ms");
  EXPECT_EQ(time_text(280ms), "280 ms");
  EXPECT_EQ(time_text(999900us), "1.00 s");
  EXPECT_EQ(time_text(9999ms), "10.0 s");
  EXPECT_EQ(counted(1000002, "MR"), "1,000,002 MRs");
  EXPECT_EQ(size_text(16384), "16 KiB");
  EXPECT_EQ(size_text(1), "1 byte");
}

TEST(ReportsDump, EveryEventIsOnePlainLineWhateverItHolds) {
  for (const uint64_t number : {uint64_t{0}, UINT64_MAX}) {
    Events events;
    for (const EventSchema& schema : all_schemas()) {
      events.push_back(filled_event(schema, kHostile, [&](const Field&) { return number; }));
      events.back().header().function = number;
      events.back().header().flags = number;
    }
    for (const bool json : {false, true}) {
      const std::string text = dump(events, json, kHostile);
      EXPECT_EQ(first_unprintable_line(text), "");
      EXPECT_EQ(split(text, "\n").size(), events.size());
    }
    const std::string lines = dump(events, true, kHostile);
    for (const std::string_view line : split(lines, "\n")) EXPECT_TRUE(Json::accept(line)) << line;
  }
}

// A reader of JSON keeps only one of two values with the same key.
TEST(ReportsDump, NoFieldHasTheNameOfACommonKey) {
  const std::set<std::string_view> common{"time_ns", "event",     "type",       "tid",
                                          "cpu",     "phase",     "call",       "function",
                                          "file",    "interrupt", "late_event", "existing"};
  for (const EventSchema& schema : all_schemas().subspan(1)) {
    for (const Field& field : schema.fields) {
      EXPECT_FALSE(common.contains(field.name)) << schema.name << "." << field.name;
    }
  }
}

TEST(ReportsDump, CallsHaveTheirFunctionsNameAndValuesTheKernels) {
  Story story;
  Builder<event::ModifyQp> modify;
  modify->qp = 0xffff888000001000;
  modify->mask = kernel::kAttrState;
  modify->state = kernel::kErr;
  modify->dest_qp_num = 99;
  story.enter(Hook::modify_qp, modify);
  story.leave(kernel::kEinval);
  const std::string text = dump(story.events(), false);
  EXPECT_TRUE(contains(text, "> modify_qp call=1 qp=0xffff888000001000 mask=STATE state=ERR\n"));
  EXPECT_TRUE(text.ends_with("< modify_qp call=1 object=0x0 result=EINVAL\n"));
  const std::string json = dump(story.events(), true);
  const Json last = Json::parse(split(json, "\n").back());
  EXPECT_EQ(last.at("time_ns").get<int64_t>(), story.events().back().view().time().count());
  EXPECT_EQ(last.at("event").get<std::string>(), "modify_qp");
}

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
