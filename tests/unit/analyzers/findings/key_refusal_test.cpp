// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

constexpr Address kResponder = 0x100;
constexpr Address kRequester = 0x200;
const CmEnd kResponderEnd{"10.0.0.1", 40000, kResponder, 17};
const CmEnd kRequesterEnd{"10.0.0.2", 4420, kRequester, 18};

// The key 0x501 was used and invalidated, and its MR now has 0x502.
void refuse_access(Story& story) {
  const Time before = story.now();
  story.async_event(kernel::kQpAccessError, kResponder);
  story.key_step(0x501, RT_KEY_REGISTERED, before - 3ms);
  story.key_step(0x501, RT_KEY_INVALIDATED_BY_PEER, before - 2ms);
  story.key_step(0x502, RT_KEY_REGISTERED, before - 1ms);
}

Story write_on_one_machine(uint32_t key, uint64_t iova) {
  Story story = on_mlx5();
  story.qp(kResponder, 17, {.owner = "nvme_rdma"});
  story.qp(kRequester, 18, {.owner = "nvmet_rdma"});
  story.connect(kResponderEnd, kRequesterEnd);
  story.refused_write(kRequester, key, iova, 4096);
  refuse_access(story);
  return story;
}

TEST(KeyRefusalOnAnAdapter, JoinsTheRequestWithTheKeysHistory) {
  EXPECT_EQ(
      facts(only_finding(write_on_one_machine(0x501, 0x1000), "stale-rkey"), "reason current_rkey"),
      R"("reregistered" "0x502")");
  EXPECT_EQ(facts(only_finding(write_on_one_machine(0x502, 0x1200), "remote-access-denied"),
                  "excess_bytes"),
            "512");
  EXPECT_EQ(
      facts(only_finding(write_on_one_machine(0x577, 0x1000), "remote-access-denied"), "reason"),
      R"("unknown-key")");
}

TEST(KeyRefusalOnAnAdapter, WhatTheHistoryAllowsIsNotGuessed) {
  const Story story = write_on_one_machine(0x502, 0x1000);
  EXPECT_EQ(facts(only_finding(story, "completion-error"), "opcode key"),
            R"("RDMA_WRITE" "0x502")");
  EXPECT_TRUE(contains(verdict(story, "stale-rkey"), "no trace shows why"));
  EXPECT_TRUE(contains(verdict(story, "remote-access-denied"), "no trace shows why"));
}

TEST(KeyRefusalOnAnAdapter, TheRequestMayBeInThePeersTrace) {
  Story host = on_mlx5();
  host.qp(kResponder, 17, {.owner = "nvme_rdma"});
  host.connect(kResponderEnd, {.ip = "10.0.0.2", .port = 4420, .qp_num = 18});
  refuse_access(host);
  EXPECT_EQ(kinds_of(analyze(host).findings), Strings{"async-error"});

  Story target = on_mlx5();
  target.wait(1h);
  target.qp(kRequester, 18, {.owner = "nvmet_rdma"});
  target.connect({.ip = "10.0.0.1", .port = 40000, .qp_num = 17}, kRequesterEnd);
  target.refused_write(kRequester, 0x501, 0x1000, 4096);
  Analysis both({});
  for (const Story* story : {&host, &target}) {
    Model& model = both.add_trace("").model();
    for (const OwnedEvent& event : story->events()) model.push(event.view());
  }
  EXPECT_EQ(kinds_of(both.report().findings), Strings{"stale-rkey"});
}

}  // namespace
}  // namespace rdmatrace::test
