// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/checks/registry.h"

#include <array>

#include "analyzers/options.h"

namespace rdmatrace {

// clang-format off
#define RT_CHECKS(C) \
  C("lost-page-offset", lost_page_offset) \
  C("mr-page-overrun", mr_page_overrun) \
  C("mr-pool-failure", mr_pool_failure) \
  C("mr-pool-empty", mr_pool_empty) \
  C("slow-teardown", slow_teardown) \
  C("stuck-call", stuck_call) \
  C("command-timeout", command_timeout) \
  C("resource-leak", resource_leak) \
  C("connect-failed", connect_failed) \
  C("bad-qp-transition", bad_qp_transition) \
  C("post-failed", post_failed) \
  C("stale-rkey", stale_rkey) \
  C("remote-access-denied", remote_access_denied) \
  C("completion-error", completion_error) \
  C("leftover-completions", leftover_completions) \
  C("cq-overflow", cq_overflow) \
  C("kernel-oops", kernel_oops) \
  C("adapter-failure", adapter_failure) \
  C("async-error", async_error) \
  C("link-down", link_down) \
  C("network-loss", network_loss) \
  C("unexplained-error", unexplained_error)
// clang-format on

#define RT_DECLARE_CHECK(kind, name) \
  std::unique_ptr<Check> make_##name(Model&, const CheckOptions&);
RT_CHECKS(RT_DECLARE_CHECK)

std::span<const CheckEntry> all_checks() {
#define RT_CHECK_ROW(kind, name) CheckEntry{kind, make_##name},
  static constexpr std::array kChecks{RT_CHECKS(RT_CHECK_ROW)};
  return kChecks;
}

std::vector<std::string> all_kinds() {
  std::vector<std::string> kinds;
  for (const CheckEntry& entry : all_checks()) kinds.emplace_back(entry.kind);
  return kinds;
}

}  // namespace rdmatrace
