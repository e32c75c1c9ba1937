// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tests, baselines and excerpts, on made-up events and folders and on the real samples.
#include <gtest/gtest.h>

#include "analyzers/analysis.h"
#include "analyzers/runs/baseline.h"
#include "base/strings.h"
#include "cli/reading/selection.h"
#include "loader/sources/blktests.h"
#include "reports/json/json_report.h"
#include "reports/text/text_report.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

Report report_on(const Events& events, const CheckOptions& options = {}) {
  Analysis analysis(options);
  Model& model = analysis.add_trace("made-up").model();
  for (const OwnedEvent& event : events) model.push(event.view());
  return analysis.report();
}

Events cut_out(const std::string& path, const Selection& selection) {
  Input input(path, true);
  Events part;
  read_selection(input, selection, [&](Event event) { part.emplace_back(event); });
  return read_trace(write_trace(part));
}

class Night : public Story {
 public:
  void start(const std::string& test) {
    Builder<event::Log> marker;
    marker->sequence = ++sequence_;
    marker->facility = 1;
    test_ = test;
    wait(5s);
    add(marker.set(&event::Log::text, "run blktests " + test + " at noon"));
  }
  void finish(std::string_view variant, std::string_view status) {
    Builder<event::TestResult> result;
    result->sequence = sequence_;
    add(result.set(&event::TestResult::test, test_)
            .set(&event::TestResult::variant, variant)
            .set(&event::TestResult::status, status));
  }
  void run(const std::string& test, std::string_view variant, std::string_view complaint) {
    start(test);
    if (!complaint.empty()) log(complaint);
    finish(variant, complaint.empty() ? "pass" : "fail");
  }

 private:
  uint64_t sequence_ = 0;
  std::string test_;
};

TEST(Baselines, KnowAFindingOnlyInTheTestAndVariantThatHadIt) {
  Night before;
  before.run("nvme/008", "device", "BUG: old \xff");
  CheckOptions options;
  options.baseline = std::make_shared<Baseline>(json_report(report_on(before.events())), "old");

  Night after;
  after.run("nvme/008", "device", "BUG: old \xff");
  after.run("nvme/008", "file", "BUG: old \xff");
  after.run("nvme/010", "device", "BUG: old \xff");
  const Report report = report_on(after.events(), options);
  ASSERT_EQ(report.known.size(), 1U);
  EXPECT_EQ(report.known[0].count, 1U);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].tests, (Strings{"nvme/008", "nvme/010"}));

  // A report that was made with a baseline serves as the next one.
  options.baseline = std::make_shared<Baseline>(json_report(report), "newer");
  const Report again = report_on(after.events(), options);
  EXPECT_TRUE(again.findings.empty());
  EXPECT_EQ(again.checks.back().status, CheckResult::Status::found);
}

TEST(Baselines, RefuseAnythingButAReport) {
  for (const std::string& text :
       Strings{"", "trace.bin: 1 finding", "[]", R"({"findings": 1})",
               R"({"findings": [{}], "known": []})", std::string(100000, '[')}) {
    EXPECT_TRUE(contains(error_of([&] { Baseline(text, "x"); }), "x is not a report in JSON"));
  }
}

TEST(TestRows, FailedOnesComeFirstAndADeadOneHasNoVerdict) {
  Night night;
  night.run("nvme/003", "a", "");
  night.run("nvme/004", kHostile, "BUG: made up");
  night.start("nvme/005");
  const Report report = report_on(night.events());
  Strings order;
  for (const TestRow& row : report.tests) order.push_back(row.run.test + " " + row.run.status);
  EXPECT_EQ(order, (Strings{"nvme/004 fail", "nvme/005 ", "nvme/003 pass"}));
  const std::string text = text_report(report, false);
  EXPECT_TRUE(contains(text, "Tests: 1 failed, 1 passed, 1 without a verdict"));
  EXPECT_EQ(first_wide_line(text), "");
  EXPECT_EQ(first_unprintable_line(text), "");
}

TEST(TestRows, ALossCountsOnlyAgainstItsOwnTest) {
  Night night;
  night.start("nvme/003");
  night.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  night.finish("a", "pass");
  night.run("nvme/004", "a", "");
  night.end();
  const Folder folder;
  const std::string path = folder.write("night.bin", write_trace(night.events()));
  for (const auto& [test, status] : {std::pair{"nvme/003", CheckResult::Status::not_checked},
                                     {"nvme/004", CheckResult::Status::clean}}) {
    CheckOptions options;
    options.test = test;
    EXPECT_EQ(report_on(night.events(), options).checks.back().status, status) << test;
    EXPECT_EQ(report_on(cut_out(path, {test})).checks.back().status, status) << test;
  }
}

TEST(TestRows, AnUnknownTestNamesThoseThatAreThere) {
  Night night;
  night.run("nvme/003", "device", "");
  for (const auto& [test, hint] :
       {std::pair{"nvme/3", "the tests are nvme/003"}, {"nvme/003:file", "are 1 device"}}) {
    CheckOptions options;
    options.test = test;
    EXPECT_TRUE(contains(error_of([&] { report_on(night.events(), options); }), hint));
  }
}

TEST(Excerpts, NoStretchOfAHealthyRecordingHasAFinding) {
  for (const char* name : {"healthy-nvme", "healthy-srp", "healthy-verbs"}) {
    const std::string path = fmt::format("{}/traces/samples/{}.bin", SOURCE_DIR, name);
    const Events whole = read_trace(read_file(path).value());
    const auto time = [&](size_t fifth) { return whole[whole.size() * fifth / 5].view().time(); };
    for (size_t fifth = 1; fifth < 4; ++fifth) {
      const Report report = report_on(cut_out(path, {"", time(fifth), time(fifth + 1)}));
      const std::string text = text_report(report, false);
      EXPECT_TRUE(report.findings.empty()) << text;
      EXPECT_TRUE(report.traces[0].ended && contains(text, "part of a longer recording")) << text;
      EXPECT_LT(report.traces[0].events, whole.size());
    }
    EXPECT_TRUE(contains(error_of([&] { cut_out(path, {"", {}, 1ns}); }), "no event in that time"));
  }
}

class Results : public testing::Test {
 protected:
  Folder folder_;
  Strings told_;
  TestResults results_{
      folder_.path() / "proc", [this](const OwnedEvent& event) {
        const auto& e = *event.view().as<event::TestResult>();
        told_.push_back(fmt::format("{} {} {} {}", e.sequence, text_of(e, e.variant),
                                    text_of(e, e.status), text_of(e, e.reason)));
      }};
};

TEST_F(Results, AreFoundByTheTestsOutputAndToldFromOldOnesByTheirDate) {
  folder_.link("proc/12/fd/1", folder_.path() / "out/device/nvme/008.out");
  folder_.write("out/device/nvme/008", "date\tyesterday\nstatus\tpass\n");
  results_.expect("nvme/008", "noon", 7);
  results_.look();
  folder_.write("out/device/nvme/008", "date\tnoon\nstatus\tfail\n");
  results_.look();
  EXPECT_EQ(told_, Strings{"7 device  "});
  folder_.write("out/device/nvme/008", "date\tnoon\nstatus\tfail\nreason\tdmesg\n");

  // The next variant starts in the same second, and is over before anybody has looked.
  results_.expect("nvme/008", "noon", 8);
  std::filesystem::remove_all(folder_.path() / "proc/12");
  folder_.write("out/file/nvme/008", "status\tpass\ndate\tnoon\n");
  results_.look();
  EXPECT_EQ(told_, (Strings{"7 device  ", "7 device fail dmesg", "8 file pass "}));
}

}  // namespace
}  // namespace rdmatrace::test
