// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <set>

#include "loader/probes/call_pairing.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

class LoaderPairing : public testing::Test {
 protected:
  using Ids = std::vector<uint32_t>;

  uint32_t stamp(uint16_t flags, Hook hook, uint64_t frame, uint32_t tid = 1, uint32_t cpu = 0) {
    rt_header header{
        0, RT_EVENT_tick, sizeof(rt_header), static_cast<uint16_t>(hook), flags, tid, cpu, 0, 0};
    pairing_.stamp({frame, 0}, header, [&](Event event) {
      EXPECT_EQ(event.type(), RT_EVENT_unreturned);
      unreturned_.push_back(event.header().call);
    });
    return header.call;
  }

  CallPairing pairing_;
  Ids unreturned_;
};

TEST_F(LoaderPairing, NestedCallsAndThreadsKeepTheirIds) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t inner = stamp(RT_ENTRY, Hook::drain_qp, 800);
  const uint32_t other = stamp(RT_ENTRY, Hook::drain_qp, 800, 2);
  EXPECT_EQ(std::set({0U, outer, inner, other}).size(), 4U);
  EXPECT_EQ(stamp(0, Hook::object_add, 700), 0U);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), inner);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), outer);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800, 2), other);
  EXPECT_EQ(unreturned_, Ids{});
}

TEST_F(LoaderPairing, ATailCallSharesItsCallersFrame) {
  const uint32_t caller = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t callee = stamp(RT_ENTRY, Hook::drain_rq, 900);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_rq, 900), callee);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), caller);
  EXPECT_EQ(unreturned_, Ids{});
}

TEST_F(LoaderPairing, AMissedReturnShiftsNoLaterPair) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::nvme_reset, 900);
  const uint32_t first = stamp(RT_ENTRY, Hook::drain_qp, 800);
  const uint32_t second = stamp(RT_ENTRY, Hook::drain_qp, 800);
  EXPECT_EQ(unreturned_, Ids{first});
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), second);
  const uint32_t third = stamp(RT_ENTRY, Hook::destroy_qp, 800);
  EXPECT_EQ(stamp(RT_RETURN, Hook::nvme_reset, 900), outer);
  EXPECT_EQ(unreturned_, (Ids{first, third}));
}

TEST_F(LoaderPairing, AReturnWithoutEntryClosesNoOuterCall) {
  const uint32_t outer = stamp(RT_ENTRY, Hook::drain_qp, 900);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 800), 0U);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), outer);
}

TEST_F(LoaderPairing, InterruptsPairByCpuAndLeaveTheThreadAlone) {
  const uint32_t thread = stamp(RT_ENTRY, Hook::drain_qp, 900);
  const uint32_t first = stamp(RT_ENTRY | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 0);
  const uint32_t second = stamp(RT_ENTRY | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 1);
  EXPECT_EQ(stamp(RT_RETURN | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 0), first);
  EXPECT_EQ(stamp(RT_RETURN | RT_INTERRUPT, Hook::drain_qp, 5000, 1, 1), second);
  EXPECT_EQ(stamp(RT_RETURN, Hook::drain_qp, 900), thread);
  EXPECT_EQ(unreturned_, Ids{});
}

}  // namespace
}  // namespace rdmatrace::test
