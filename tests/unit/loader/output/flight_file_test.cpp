// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <filesystem>

#include "base/files.h"
#include "cli/recording/thinning.h"
#include "loader/output/output.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/recording.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

TEST(FlightRecorder, TheFileIsWholeAndWithinItsSizeAfterEveryChunk) {
  constexpr uint64_t kLimit = 128 << 10;
  const Folder folder;
  const Path path = folder.path() / "trace.bin";
  const Events faulty = unended_sample("stale-rkey");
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

}  // namespace
}  // namespace rdmatrace::test
