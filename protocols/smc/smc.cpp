// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Shared Memory Communications over RDMA. It connects without rdma_cm, and falls back to TCP.
#include "analyzers/model/protocol.h"

namespace rdmatrace::smc {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::call_failed, "smc: SMC-R lg {} LLC protocol violation: {}", Wording::rdma, "owner=smc,function=smc_llc_rx_handler,result=-71"},
});
// clang-format on

constexpr auto kConsumers = std::to_array<Consumer>({{"smc", "SMC-R"}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "smc",
      .title = "SMC-R",
      .consumers = kConsumers,
      .wordings = {kWordings, "smc:"},
      .function_prefixes = "smc_ib_ smc_wr_ smcr_",
      .mailing_list = "linux-s390@vger.kernel.org",
  };
  return self;
}

}  // namespace rdmatrace::smc
