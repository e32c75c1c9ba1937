// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <functional>

#include "base/strings.h"
#include "cli/record.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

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
