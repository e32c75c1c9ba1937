// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Chelsio's iWARP adapters.
#include <fmt/format.h>

#include "analyzers/model/driver.h"
#include "base/text.h"

namespace rdmatrace::cxgb4 {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::adapter_died, "iw_cxgb4: {:w} - Device {adapter:w} not responding (disabling device){}", Wording::rdma, "why=it did not answer a request"},
    {Kind::qp_event, "cxgb4 {device:w}: AE qpid {qp:d} opcode {:d} {why} type {}", Wording::rdma},
});
// clang-format on

std::string resource_remark(std::string_view row, uint64_t total) {
  constexpr uint64_t kEntrySize = 32;
  if (row != "TPTMEM") return "";
  return fmt::format(" At {} bytes each, that is room for {}.", kEntrySize,
                     counted(total / kEntrySize, "MR"));
}

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::resent_early, "ip4RetransSegs ip6RetransSegs"},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "cxgb4",
      .module = "iw_cxgb4",
      .id = 4,
      .wordings = {kWordings, "cxgb"},
      .function_prefixes = "c4iw_",
      .neighbours = "cxgb4",
      .resource_remark = resource_remark,
      .counters = kCounters,
  };
  return self;
}

}  // namespace rdmatrace::cxgb4
