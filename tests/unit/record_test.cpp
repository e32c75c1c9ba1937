// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The recorder's output: under --max-size, on a disk that stalls, and on the device under test.
#include <fcntl.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/record.h"
#include "cli/recording/thinning.h"
#include "loader/output/output.h"
#include "loader/output/output_device.h"
#include "loader/probes/accounting.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

const Path kSamples = SOURCE_DIR "/traces/samples";

Events sample(const std::string& name) {
  Events events = read_trace(read_file(kSamples / (name + ".bin")).value());
  events.pop_back();  // the end event
  return events;
}

// The calls and objects of a healthy recording, on other threads and ten minutes later.
void pad(Events& events) {
  static const Events healthy = sample("healthy-verbs");
  const Duration shift = events.back().view().time() + 10min - healthy.front().view().time();
  for (OwnedEvent event : healthy) {
    rt_header& header = event.header();
    if (header.type <= RT_EVENT_module) continue;
    header.time += shift.count();
    header.tid += 1'000'000;
    events.push_back(std::move(event));
  }
}

Replay replay_of(const Events& events, size_t count) {
  return [&events, count](const EventSink& sink) {
    for (size_t i = 0; i < count; ++i) sink(events[i].view());
  };
}

// The trace with its first `old` events thinned.
Events thinned(const Events& events, size_t old, uint64_t room = 1 << 20) {
  Events result = read_trace(
      file_header() + thin({replay_of(events, old), replay_of(events, events.size()), room}, {}));
  result.insert(result.end(), events.begin() + static_cast<ptrdiff_t>(old), events.end());
  return result;
}

Report verdicts_on(const Events& events) {
  Analysis analysis({});
  Model& model = analysis.add_trace("").model();
  for (const OwnedEvent& event : events) model.push(event.view());
  return analysis.verdicts();
}

Strings outline_of(const Report& report) {
  Strings lines;
  for (const Finding& finding : report.findings) {
    lines.push_back(fmt::format("{} x{}: {} {} {}", finding.kind, finding.count, finding.title,
                                Json(finding.facts).dump(), fmt::join(finding.consequences, "; ")));
  }
  for (const CheckResult& check : report.checks) {
    if (check.status == CheckResult::Status::not_checked) lines.push_back("no " + check.kind);
  }
  return lines;
}

uint64_t events_accounted_for(const Events& events) {
  uint64_t sum = events.size();
  for (const event::Cut* cut : all_of_type<event::Cut>(events)) sum += cut->events - 1;
  return sum;
}

Strings faulty_samples() {
  Strings names;
  for (const Path& path : list_directory(kSamples)) {
    if (path.extension() == ".bin" && !contains(path.stem().string(), "healthy-")) {
      names.push_back(path.stem());
    }
  }
  return names;
}

class ThinnedSample : public testing::TestWithParam<std::string> {};

TEST_P(ThinnedSample, HasTheSameFindings) {
  Events events = sample(GetParam());
  pad(events);
  const size_t old = events.size();
  pad(events);
  const Report before = verdicts_on(events);
  ASSERT_FALSE(before.findings.empty());

  const Events kept = thinned(events, old);
  EXPECT_EQ(outline_of(verdicts_on(kept)), outline_of(before));
  EXPECT_LT(kept.size(), events.size());
  EXPECT_EQ(events_accounted_for(kept), events.size());
}

INSTANTIATE_TEST_SUITE_P(Samples, ThinnedSample, testing::ValuesIn(faulty_samples()),
                         [](const auto& name) {
                           return fmt::to_string(fmt::join(split(name.param, "-."), "_"));
                         });

// Wherever the newest part begins, it finds the objects that it goes on to use.
TEST(Thinning, AHealthyTraceStaysHealthy) {
  const Events events = sample("healthy-verbs");
  const Strings before = outline_of(verdicts_on(events));
  for (size_t old = events.size() / 4; old < events.size(); old += events.size() / 4) {
    EXPECT_EQ(outline_of(verdicts_on(thinned(events, old))), before) << old;
  }
}

// Text that does not compress.
std::string noise(uint32_t seed, size_t size) {
  std::minstd_rand random(seed + 1);
  std::string text;
  while (text.size() < size) text += static_cast<char>('0' + random() % 75);
  return text;
}

TEST(Thinning, AFindingThatDoesNotFitIsNeverCalledClean) {
  Story story;
  story.wait(1min);
  story.log("BUG: " + noise(0, 30000));
  story.wait(1h);
  story.log("all is quiet");
  const Events kept = thinned(story.events(), story.events().size(), 16000);
  // And it stays so in the next round.
  for (const Events& events : {kept, thinned(kept, kept.size())}) {
    EXPECT_EQ(events_accounted_for(events), story.events().size());
    const Strings outline = outline_of(verdicts_on(events));
    EXPECT_EQ(std::count(outline.begin(), outline.end(), "no kernel-oops"), 1);
  }
  EXPECT_TRUE(contains(error_of([&] { thinned(kept, kept.size(), 100); }), "live objects alone"));
}

TEST(Thinning, LiveObjectsOpenCallsAndLossesSurvive) {
  Story story;
  story.device("rxe0", true);
  for (Address mr = 1; mr <= 100; ++mr) {
    story.mr(mr);
    Builder<event::Gone> gone;
    gone->kind = RT_OBJECT_MR;
    gone->object = mr;
    if (mr % 10 != 0) story.add(gone);
    story.add(loss_event(RT_LOSS_RING_FULL, Hook::alloc_mr, mr, 0s));
  }
  story.enter(Hook::destroy_qp, 7);
  story.wait(1h);
  story.log("all is quiet");

  const Events kept = thinned(story.events(), story.events().size());
  EXPECT_EQ(all_of_type<event::Mr>(kept).size(), 10U);
  EXPECT_EQ(all_of_type<event::Call>(kept).size(), 1U);
  EXPECT_EQ(all_of_type<event::Loss>(kept).size(), 2U);
  EXPECT_EQ(verdicts_on(kept).traces.at(0).lost(), 5050U);
}

OwnedEvent noisy_line(Time time, uint32_t number) {
  Builder<event::Log> log(time);
  log->level = 7;
  log->sequence = number;
  log.set(&event::Log::text, noise(number, 2000));
  return log;
}

TEST(FlightRecorder, TheFileIsWholeAndWithinItsSizeAfterEveryChunk) {
  constexpr uint64_t kLimit = 128 << 10;
  const Folder folder;
  const Path path = folder.path() / "trace.bin";
  const Events faulty = sample("stale-rkey");
  uint64_t written = faulty.size();
  {
    Output output(path, {kLimit, [](const OldPart& part) { return thin(part, {}); }});
    for (const OwnedEvent& event : faulty) output.write(event.view(), [](Event) {});
    for (uint32_t line = 1; line <= 240; ++line, ++written) {
      output.write(noisy_line(faulty.back().view().time() + line * 1min, line).view(),
                   [](Event) {});
      if (line % 6 != 0) continue;
      output.flush();
      // This is what a kill would leave.
      const std::string bytes = read_file(path).value();
      ASSERT_LE(bytes.size(), kLimit);
      const Events events = read_trace(bytes);
      ASSERT_EQ(events.back().view().as<event::Log>()->sequence, line);
      ASSERT_EQ(events_accounted_for(events), written + 1);
      ASSERT_TRUE(all_of_type<event::Loss>(events).empty());
    }
  }
  const Events events = read_trace(read_file(path).value());
  EXPECT_EQ(all_of_type<event::Cut>(events).size(), 1U);
  EXPECT_GT(std::filesystem::file_size(path), kLimit * 2 / 5);
  EXPECT_EQ(outline_of(verdicts_on(events)), outline_of(verdicts_on(faulty)));
  EXPECT_EQ(list_directory(folder.path()), std::vector{path});
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
}

// Nobody reads the pipe until all is written, so a write that waited would hang the test.
Events through_stalled_pipe(const Events& given, size_t max_queued) {
  const Folder folder;
  const Path pipe = folder.path() / "pipe";
  mkfifo(pipe.c_str(), 0600);
  const Fd reader = open_file(pipe, O_RDONLY | O_NONBLOCK);
  fcntl(reader.get(), F_SETPIPE_SZ, 4096);
  fcntl(reader.get(), F_SETFL, 0);
  std::future<std::string> bytes;
  size_t passed_on = 0;
  {
    Output output(pipe, {}, max_queued);
    for (const OwnedEvent& event : given) output.write(event.view(), [&](Event) { ++passed_on; });
    bytes = std::async(std::launch::async, [&] {
      std::string all;
      std::array<char, 4096> some{};
      for (ssize_t got = 0; (got = read(reader.get(), some.data(), some.size())) > 0;) {
        all.append(some.data(), got);
      }
      return all;
    });
    output.flush();
  }
  Events events = read_trace(bytes.get());
  EXPECT_EQ(passed_on, events.size());
  uint64_t happened = events.size();
  for (const event::Loss* loss : all_of_type<event::Loss>(events)) happened += loss->count - 1;
  EXPECT_EQ(happened, given.size());
  return events;
}

TEST(StalledOutput, RecordedPlusLostIsWhatHappened) {
  Story story;
  const OwnedEvent line = noisy_line(0s, 0);
  for (uint32_t n = 0; n < 1500; ++n) story.add(n < 100 ? noisy_line(0s, n) : line);
  story.end();
  const Report report = verdicts_on(through_stalled_pipe(story.events(), 64 << 10));
  EXPECT_GT(report.traces.at(0).losses.at("output-stalled"), 0U);
  EXPECT_TRUE(report.traces.at(0).ended);
  for (const CheckResult& check : report.checks) {
    EXPECT_EQ(check.status, CheckResult::Status::not_checked) << check.kind;
  }
}

TEST(StalledOutput, AFloodOfIoPushesOutNothingElse) {
  Story story;
  Builder<event::Mapping> mapping;
  mapping.header().hook = index_of(Hook::map_mr_sg);
  for (uint32_t n = 0; n < 100; ++n) {
    story.add(noisy_line(0s, n));
    for (int i = 0; i < 400; ++i) story.add(mapping);
  }
  story.end();
  const Events events = through_stalled_pipe(story.events(), 3 << 19);
  EXPECT_EQ(all_of_type<event::Log>(events).size(), 100U);
  EXPECT_EQ(all_of_type<event::Loss>(events).at(0)->probe, index_of(Hook::map_mr_sg));
}

TEST(BusyOutput, ASecondRecorderLeavesItAlone) {
  const Folder folder;
  const Path path = folder.path() / "trace.bin";
  {
    const Output first(path);
    EXPECT_TRUE(error_of([&] { check_output_path(path); }).starts_with("another recorder"));
    EXPECT_TRUE(error_of([&] { const Output second(path); }).starts_with("another recorder"));
    EXPECT_EQ(list_directory(folder.path()), std::vector{path});
  }
  EXPECT_EQ(error_of([&] { const Output next(path); }), "");
}

TEST(OutputDevice, IsFollowedThroughPartitionsAndStacks) {
  const Folder sys;
  sys.write("subsys/nvme0/transport", "rdma\n");
  sys.write("subsys/nvme0n1/nvme0n1p1/partition", "1\n");
  sys.link("subsys/nvme0n1/device", "..");
  sys.link("dm-0/slaves/nvme0n1p1", "../../subsys/nvme0n1/nvme0n1p1");
  sys.write("pci/nvme1/transport", "pcie\n");
  sys.link("pci/nvme1/nvme1n1/device", "..");
  sys.write("host3/scsi_host/host3/proc_name", "ib_srp\n");
  sys.write("host3/target/block/sda/size", "1\n");
  const auto words = [&](const char* disk, const std::vector<Path>& exported = {}) {
    return disk_under_test(sys.path() / disk, exported);
  };
  EXPECT_EQ(words("dm-0"), "nvme0n1, which is reached by NVMe over RDMA");
  EXPECT_EQ(words("host3/target/block/sda"), "sda, which is reached by SRP");
  EXPECT_EQ(words("pci/nvme1/nvme1n1"), "");
  EXPECT_EQ(words("pci/nvme1/nvme1n1", {sys.path() / "pci/nvme1/nvme1n1"}),
            "nvme1n1, which the nvme target exports");
  EXPECT_EQ(words("missing"), "");
}

TEST(RecordOptions, ThatCannotWorkAreRefused) {
  const auto refusal = [](const std::function<void(RecordOptions&)>& change) {
    RecordOptions options;
    change(options);
    return error_of([&] { check_record_options(options); });
  };
  EXPECT_TRUE(refusal([](auto& o) { o.repeat = 2; }).starts_with("--repeat needs a command"));
  EXPECT_TRUE(contains(refusal([](auto& o) { o.fail_on = o.checks.skip = {"stale-rkey"}; }),
                       "--fail-on stale-rkey can never fire"));
  EXPECT_TRUE(contains(refusal([](auto& o) { o.output = "-", o.max_size = 1 << 20; }),
                       "needs a regular file"));
  EXPECT_EQ(refusal([](auto& o) {
              o.checks.skip = {"stale-rkey"};
              o.stop_on = {"stale-rkey", "stuck-call"};
            }),
            "");
}

}  // namespace
}  // namespace rdmatrace::test
