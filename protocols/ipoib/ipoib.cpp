// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// IP over InfiniBand. This follows its source; no InfiniBand port has run it.
#include "analyzers/model/protocol.h"

namespace rdmatrace::ipoib {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::completion, "{:w}: failed send event (status={status:d}, wrid={:d} vend_err {vendor_err:d})", Wording::rdma, "owner=ib_ipoib,opcode=SEND"},
    {Kind::completion, "{:w}: failed recv event (status={status:d}, wrid={:d} vend_err {vendor_err:d})", Wording::rdma, "owner=ib_ipoib,opcode=RECV"},
    {Kind::completion, "{:w}: {:w}: failed cm send event (status={status:d}, wrid={:d} vend_err {vendor_err:d})", Wording::rdma, "owner=ib_ipoib,opcode=SEND"},
});
// clang-format on

constexpr auto kConsumers = std::to_array<Consumer>({{"ib_ipoib", "IPoIB", {}, true}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "ipoib",
      .title = "IPoIB",
      .consumers = kConsumers,
      .wordings = {kWordings, "ipoib"},
      .function_prefixes = "ipoib_",
  };
  return self;
}

}  // namespace rdmatrace::ipoib
