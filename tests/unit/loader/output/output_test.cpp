// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <future>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "loader/output/output.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/recording.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderOutput, TheTraceIsPrivateAndAnEarlierOneIsKept) {
  const Folder folder;
  const std::string path = folder.write("trace.bin", "earlier");
  check_output_path(path);
  EXPECT_EQ(read_file(path), "earlier");
  Output output(path);
  size_t passed_on = 0;
  output.write(Builder<event::End>(5s).view(), [&](Event) { ++passed_on; });
  output.flush();
  EXPECT_EQ(passed_on, 1U);
  EXPECT_EQ(read_trace(read_file(path).value()).at(0).view().time(), 5s);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(read_file(path + ".old"), "earlier");
}

TEST(LoaderOutput, ALinkIsNotWrittenThrough) {
  const Folder folder;
  const std::string target = folder.write("precious", "precious");
  folder.link("trace.bin", target);
  const Output output(folder.path() / "trace.bin");
  EXPECT_EQ(read_file(target), "precious");
  EXPECT_FALSE(std::filesystem::is_symlink(folder.path() / "trace.bin"));
}

TEST(LoaderOutput, AFullDiskAndABadPathAreExplained) {
  ASSERT_TRUE(std::filesystem::is_character_file("/dev/full"));
  EXPECT_TRUE(error_of([] {
                const Output output("/dev/full");
              }).starts_with("cannot write /dev/full: No space left on device; free some space"));
  const Folder folder;
  // Not by permissions, which do not stop root.
  for (const Path& path : {folder.path(), folder.path() / "missing/trace.bin"}) {
    EXPECT_TRUE(error_of([&] { check_output_path(path); }).ends_with("a writable file with -o"));
    EXPECT_TRUE(error_of([&] { const Output output(path); }).ends_with("a writable file with -o"));
  }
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

}  // namespace
}  // namespace rdmatrace::test
