// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <map>

#include "rdma/constants.h"
#include "rdma/transition_rules.h"
#include "tests/unit/support/expect.h"
#include "traces/events/names.h"

namespace rdmatrace::test {
namespace {

// "REQUIRED / OPTIONAL", in the order of the bits.
std::string rule_text(uint32_t type, uint32_t from, uint32_t to) {
  const TransitionRule rule = transition_rule(type, from, to).value();
  if (!rule.allowed) return "forbidden";
  return name_of(Meaning::qp_mask, rule.required) + " / " +
         name_of(Meaning::qp_mask, rule.optional);
}

// What ib_modify_qp_is_ok accepts in Linux 6.12, for RC, UC and UD.
TEST(AnalyzersTransitions, RulesAreThoseOfTheKernel) {
  const std::string running = "CUR_STATE|ACCESS_FLAGS|ALT_PATH|";
  const Strings while_running{"none / " + running + "MIN_RNR_TIMER|PATH_MIG_STATE",
                              "none / " + running + "PATH_MIG_STATE", "none / CUR_STATE|QKEY"};
  const std::map<std::string, Strings> special{
      {"RESET>INIT",
       {"ACCESS_FLAGS|PKEY_INDEX|PORT / none", "ACCESS_FLAGS|PKEY_INDEX|PORT / none",
        "PKEY_INDEX|PORT|QKEY / none"}},
      {"RESET>ERR", Strings(3, "forbidden")},
      {"INIT>INIT",
       {"none / ACCESS_FLAGS|PKEY_INDEX|PORT", "none / ACCESS_FLAGS|PKEY_INDEX|PORT",
        "none / PKEY_INDEX|PORT|QKEY"}},
      {"INIT>RTR",
       {("AV|PATH_MTU|RQ_PSN|MIN_RNR_TIMER|MAX_DEST_RD_ATOMIC|DEST_QPN / "
         "ACCESS_FLAGS|PKEY_INDEX|ALT_PATH"),
        "AV|PATH_MTU|RQ_PSN|DEST_QPN / ACCESS_FLAGS|PKEY_INDEX|ALT_PATH",
        "none / PKEY_INDEX|QKEY"}},
      {"RTR>RTS",
       {"TIMEOUT|RETRY_CNT|RNR_RETRY|MAX_QP_RD_ATOMIC|SQ_PSN / " + running +
            "MIN_RNR_TIMER|PATH_MIG_STATE",
        "SQ_PSN / " + running + "PATH_MIG_STATE", "SQ_PSN / CUR_STATE|QKEY"}},
      {"RTS>RTS", while_running},
      {"RTS>SQD", Strings(3, "none / EN_SQD_ASYNC_NOTIFY")},
      {"SQD>RTS", while_running},
      {"SQD>SQD",
       {("none / ACCESS_FLAGS|PKEY_INDEX|PORT|AV|TIMEOUT|RETRY_CNT|RNR_RETRY|MAX_QP_RD_ATOMIC|"
         "ALT_PATH|MIN_RNR_TIMER|MAX_DEST_RD_ATOMIC|PATH_MIG_STATE"),
        "none / ACCESS_FLAGS|PKEY_INDEX|AV|ALT_PATH|PATH_MIG_STATE", "none / PKEY_INDEX|QKEY"}},
      {"SQE>RTS", {"none / none", "none / CUR_STATE|ACCESS_FLAGS", "none / CUR_STATE|QKEY"}},
  };
  for (uint32_t from = kernel::kReset; from <= kernel::kErr; ++from) {
    for (uint32_t to = kernel::kReset; to <= kernel::kErr; ++to) {
      const std::string step =
          name_of(Meaning::qp_state, from) + ">" + name_of(Meaning::qp_state, to);
      const Strings ordinary(
          3, to == kernel::kReset || to == kernel::kErr ? "none / none" : "forbidden");
      const Strings rules{rule_text(kernel::kRc, from, to), rule_text(kernel::kUc, from, to),
                          rule_text(kernel::kUd, from, to)};
      EXPECT_EQ(rules, special.contains(step) ? special.at(step) : ordinary) << step;
    }
  }
  EXPECT_FALSE(transition_rule(kernel::kGsi, kernel::kReset, kernel::kInit));
  EXPECT_FALSE(transition_rule(kernel::kUd + 1, kernel::kReset, kernel::kInit));
}

}  // namespace
}  // namespace rdmatrace::test
