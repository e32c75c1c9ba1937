// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "loader/kernel/expedited_rcu.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(ExpeditedRcu, TheSwitchIsLeftAsItWas) {
  const Folder folder;
  for (const char* before : {"0", "1"}) {
    const Path path = folder.write("rcu_expedited", before);
    {
      const ExpeditedRcu hurry(path);
      EXPECT_EQ(read_value(path), "1");
    }
    EXPECT_EQ(read_value(path), before);
  }
}

// The pipe stands for a probe's event, which is busy while any process has it open.
TEST(ExpeditedRcu, ItsProcessHoldsNoDescriptorOfOurs) {
  const Folder folder;
  const Path path = folder.write("rcu_expedited", "0");
  for (int round = 0; round < 20; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC), 0);
    const Fd watched(ends[0]);
    const ExpeditedRcu hurry(path);
    close(ends[1]);
    char byte = 0;
    ASSERT_EQ(read(watched.get(), &byte, 1), 0);
  }
}

}  // namespace
}  // namespace rdmatrace::test
