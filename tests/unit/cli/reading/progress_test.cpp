// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <pty.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "base/files.h"
#include "cli/reading/progress.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

// What a reader gets to see of a reading that stops a quarter of the way through its input.
std::string progress_shown(bool terminal, Duration delay, const std::string& name) {
  std::array<int, 2> ends{};
  const winsize size{24, 60, 0, 0};
  EXPECT_EQ(terminal ? openpty(ends.data(), &ends[1], nullptr, nullptr, &size) : pipe(ends.data()),
            0);
  const Fd reader(ends[0]);
  {
    const Fd writer(ends[1]);
    std::istringstream input("1234");
    Progress progress(writer.get(), delay);
    progress.start(name, input);
    input.get();
    for (int i = 0; i < 1024; ++i) progress.count_event();
  }
  std::string shown;
  for (char c = 0; read(reader.get(), &c, 1) == 1;) shown += c;
  return shown;
}

TEST(ProgressLine, ShowsTheShareAndIsErased) {
  const std::string line = "Reading: 25%, 1,024 events of a\\x1b.bin";
  EXPECT_EQ(progress_shown(true, 0s, "a\033.bin"),
            "\r" + line + "\r" + std::string(line.size(), ' ') + "\r");
}

TEST(ProgressLine, NeverWraps) {
  EXPECT_TRUE(progress_shown(true, 0s, kHostile).ends_with("\r" + std::string(59, ' ') + "\r"));
}

TEST(ProgressLine, NotBeforeTheDelayAndNotInAPipe) {
  EXPECT_EQ(progress_shown(true, 1h, "a.bin"), "");
  EXPECT_EQ(progress_shown(false, 0s, "a.bin"), "");
}

}  // namespace
}  // namespace rdmatrace::test
