// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NFS over RDMA. One module is both client and server, and it logs hardly anything.
#include "analyzers/model/protocol.h"

namespace rdmatrace::nfs {
namespace {

constexpr auto kConsumers = std::to_array<Consumer>({{"rpcrdma", "NFS/RDMA"}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{.name = "nfs", .title = "NFS", .consumers = kConsumers};
  return self;
}

}  // namespace rdmatrace::nfs
