// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <future>

#include "base/files.h"
#include "base/queued_writer.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

// A pipe that is full from the start.
class StalledReader : public testing::Test {
 protected:
  StalledReader() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    reading_ = Fd(ends[0]);
    const Fd writing(ends[1]);
    filling_.resize(fcntl(ends[1], F_GETPIPE_SZ), '.');
    write_all(ends[1], filling_);
    writer_.emplace(ends[1], 10,
                    [](uint64_t count) { return "(" + std::to_string(count) + " dropped)"; });
  }

  std::string read_the_rest() {
    auto text = std::async(std::launch::async, [this] { return read_file(reading_.path()); });
    EXPECT_TRUE(writer_->flush(1h));
    EXPECT_EQ(writer_->stalled_for(), 0s);
    writer_.reset();
    return text.get().value_or("").substr(filling_.size());
  }

  Fd reading_;
  std::string filling_;
  std::optional<QueuedWriter> writer_;
};

TEST_F(StalledReader, MessagesWithoutRoomAreDroppedAndCounted) {
  for (const char* message : {"one ", "two ", "three ", "4"}) writer_->write(message);
  EXPECT_FALSE(writer_->flush(1ms));
  EXPECT_GT(writer_->stalled_for(), 0s);
  EXPECT_EQ(read_the_rest(), "one two (2 dropped)");
}

TEST_F(StalledReader, TheLastWordsAreKeptBehindTheGap) {
  writer_->write("a long first message ");
  writer_->write("lost");
  writer_->lift_limit();
  const std::string report(100000, 'r');
  writer_->write(report);
  EXPECT_EQ(read_the_rest(), "a long first message (1 dropped)" + report);
}

}  // namespace
}  // namespace rdmatrace::test
