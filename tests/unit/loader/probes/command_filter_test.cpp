// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/command_filter.h"

#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

class LoaderCommandFilter : public testing::Test {
 protected:
  void send(uint32_t call, bool nested = false, bool by_process = false) {
    Builder<event::FirmwareCommand> command(now_);
    command.header().call = call;
    command->by_process = by_process ? 1 : 0;
    take(command.view(), nested);
  }

  void answer(uint32_t call, int result = 0) {
    Builder<event::FirmwareAnswer> answer(now_);
    answer.header().call = call;
    answer->result = result;
    take(answer.view(), false);
  }

  void take(Event event, bool nested) {
    filter_.take(event, nested, [&](Event passed) {
      EXPECT_EQ(passed.time(), now_);
      if (const auto* command = passed.as<event::FirmwareCommand>())
        held_ = to_time(command->held_ns);
      calls_.push_back(passed.header().call);
    });
  }

  using Calls = std::vector<uint32_t>;

  CommandFilter filter_;
  Time now_ = std::chrono::seconds(1);
  Duration held_{};
  Calls calls_;
};

TEST_F(LoaderCommandFilter, OutsideACallOnlyAFailureAndAProcessesFirstPass) {
  for (uint32_t call = 1; call <= 5; ++call) {
    send(call, call == 2, call >= 4);
    answer(call, call == 3 ? -5 : 0);
  }
  EXPECT_EQ(calls_, (Calls{2, 2, 3, 3, 4, 4}));
}

TEST_F(LoaderCommandFilter, ASlowOnePassesBeforeItsAnswer) {
  send(1);
  now_ += 2 * CommandFilter::kSlow;
  take(Builder<event::Tick>(now_).view(), false);
  EXPECT_EQ(held_, 2 * CommandFilter::kSlow);
  answer(1);
  EXPECT_EQ(calls_, (Calls{1, 0, 1}));
}

}  // namespace
}  // namespace rdmatrace::test
