// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/event.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(TracesFile, TextOutsideItsEventIsEmpty) {
  Builder<event::Log> log;
  log.set(&event::Log::text, "12345678");
  EXPECT_EQ(log.view().text(log->text), "12345678");
  ++log->text.length;
  EXPECT_EQ(log.view().text(log->text), "");
}

}  // namespace
}  // namespace rdmatrace::test
