// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The real recordings in traces/samples. A name says what to expect: healthy-*.bin has no finding,
// and KIND.bin or KIND.variant.bin has one of that kind, besides any kernel-oops.
#include <fmt/ranges.h>

#include <map>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"
#include "reports/dump/event_printer.h"
#include "reports/json/json_report.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

// By sample: facts that its finding must have, as a JSON object.
const std::map<std::string, std::string> kExpectedFacts{
    {"lost-page-offset", R"({"mr_page_size": 4096, "system_page_size": 16384})"},
    {"mr-page-overrun", R"({"bytes": 512, "confirmed": true})"},
    {"mr-pool-failure.host", R"({"queue": 2, "failed_at": 41, "cause": "limit", "live_mrs": 200})"},
    {"mr-pool-failure.target", R"({"function": "rdma_rw_init_mrs", "side": "target"})"},
    {"slow-teardown.loop", R"({"operation": "reset", "queues": 24})"},
    {"stuck-call.driver", R"({"driver_function": "fault_destroy_qp"})"},
    {"command-timeout.backing-device", R"({"verdict": "sent-no-reply"})"},
    {"resource-leak", R"({"owner": "rdma_fault", "qps": 4, "mrs": 16})"},
    {"post-failed.target", R"({"errno": "EINVAL", "state": "RESET"})"},
    {"stale-rkey", R"({"reason": "deregistered"})"},
    {"remote-access-denied", R"({"reason": "bounds", "excess_bytes": 100})"},
    {"completion-error", R"({"length": 64, "message_length": 256})"},
    {"leftover-completions", R"({"flushes": 5})"},
    {"bad-qp-transition", R"({"missing": ["DEST_QPN"]})"},
    {"kernel-oops.null-pointer", R"json({"member": "id->port_num (struct rdma_cm_id)"})json"},
    {"kernel-oops.use-after-free", R"({"fault": "use after free", "function": "fault_read_port"})"},
    {"kernel-oops.lock-inversion", R"({"wanted_lock": "&session.state_lock"})"},
    {"kernel-oops.refcount", R"({"fault": "refcount underflow"})"},
    {"mr-pool-failure.iser", R"({"owner": "ib_iser", "errno": "ENOMEM"})"},
    {"connect-failed.listen", R"({"stage": "listen", "errno": "EADDRINUSE"})"},
    {"post-failed.refused", R"({"side": "send", "errno": "ENOMEM"})"},
    {"unexplained-error.memlock", R"({"errno": "ENOMEM"})"},
};

const Path kFolder = SOURCE_DIR "/traces/samples";

Strings sample_names() {
  Strings names;
  for (const Path& path : list_directory(kFolder)) {
    if (path.extension() == ".bin") names.push_back(path.stem());
  }
  return names;
}

Report analyze_sample(const std::string& name, const Events& events) {
  Analysis analysis({});
  Model& model = analysis.add_trace(name).model();
  for (const OwnedEvent& event : events) model.push(event.view());
  return analysis.report();
}

TEST(SamplesFolder, HasSamplesAndAllThatFactsAreExpectedOf) {
  EXPECT_FALSE(sample_names().empty()) << "scripts/samples makes them";
  for (const auto& [name, facts] : kExpectedFacts) {
    EXPECT_TRUE(path_exists(kFolder / (name + ".bin"))) << name;
  }
}

class Sample : public testing::TestWithParam<std::string> {
 protected:
  const std::string& name_ = GetParam();
  std::string bytes_ = read_file(kFolder / (name_ + ".bin")).value();
  Events events_ = read_trace(bytes_);
};

TEST_P(Sample, HasTheFindingOfItsName) {
  const Report report = analyze_sample(name_, events_);
  EXPECT_TRUE(report.traces.at(0).ended);
  EXPECT_FALSE(report.traces.at(0).damaged());
  const std::string text = text_report(report, false);
  EXPECT_EQ(first_wide_line(text), "");
  EXPECT_EQ(first_unprintable_line(text), "");

  const bool healthy = name_.starts_with("healthy-");
  const std::string kind = name_.substr(0, name_.find('.'));
  const Json findings = Json::parse(json_report(report)).at("findings");
  Strings kinds;
  Json facts;
  for (const Json& finding : findings) {
    if (finding.at("kind") == kind) facts = finding.at("facts");
    if (healthy || kind == "kernel-oops" || finding.at("kind") != "kernel-oops") {
      kinds.push_back(finding.at("kind"));
    }
  }
  ASSERT_EQ(kinds, healthy ? Strings{} : Strings{kind}) << text;

  if (!kExpectedFacts.contains(name_)) return;
  const Json expected = Json::parse(kExpectedFacts.at(name_));
  for (const auto& fact : expected.items()) {
    EXPECT_EQ(facts[fact.key()].dump(), fact.value().dump()) << fact.key();
  }
}

TEST_P(Sample, PhasesCoverNineteenTwentiethsOfEachKindOfOperation) {
  const Report report = analyze_sample(name_, events_);
  std::map<std::string_view, std::pair<Duration, Duration>> sums;
  for (const auto* timings : {&report.resets, &report.teardowns}) {
    for (const Timing& timing : *timings) {
      ASSERT_EQ(timing.phases.back().first, "unassigned");
      sums[timing.kind].first += timing.phases.back().second;
      sums[timing.kind].second += timing.total;
    }
  }
  for (const auto& [kind, sum] : sums) EXPECT_LE(sum.first * 20, sum.second) << kind;
}

TEST_P(Sample, DumpsAsJsonLines) {
  EventPrinter printer(true, "", {});
  for (const OwnedEvent& event : events_) {
    fmt::memory_buffer out;
    printer.observe(event.view());
    printer.print(event.view(), out);
    const std::string line = fmt::to_string(out);
    ASSERT_TRUE(line.find('\n') == line.size() - 1 && Json::accept(line)) << line;
  }
}

TEST_P(Sample, SurvivesCuts) {
  for (size_t quarters = 1; quarters <= 4; ++quarters) {
    const size_t size = bytes_.size() * quarters / 4 - 1;
    SCOPED_TRACE(size);
    Events events;
    const std::string error = error_of([&] { events = read_trace(bytes_.substr(0, size)); });
    if (quarters < 4 && contains(error, "before its first event")) continue;
    ASSERT_EQ(error, "");
    const Report report = analyze_sample(name_, events);
    EXPECT_LT(report.traces.at(0).events, events_.size());
    EXPECT_FALSE(report.traces.at(0).damaged());
    EXPECT_TRUE(contains(text_report(report, false), "The trace is cut off"));
  }
}

std::string test_name(const testing::TestParamInfo<std::string>& sample) {
  return fmt::to_string(fmt::join(split(sample.param, "-."), "_"));
}

INSTANTIATE_TEST_SUITE_P(Samples, Sample, testing::ValuesIn(sample_names()), test_name);

}  // namespace
}  // namespace rdmatrace::test
