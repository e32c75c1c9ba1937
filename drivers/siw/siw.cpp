// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// siw, the software iWARP driver.
#include "analyzers/model/driver.h"

namespace rdmatrace::siw {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::terminate, "siw: got TERMINATE. layer {layer:d}, type {type:d}, code {code:d}", Wording::rdma},
});
// clang-format on

constexpr auto kSupplies = std::to_array<Supply>({
    // A process rings its doorbell through the kernel.
    {Evidence::process_posts},
    {Evidence::dropped_qps, {Hook::siw_drop}},
    {Evidence::refused_keys, {Hook::siw_terminate}},
    {Evidence::failed_invalidations, {Hook::siw_terminate, Hook::siw_drop}},
    {Evidence::resends, {Hook::siw_modify}},
    {Evidence::full_cqs, {Hook::siw_cq_event}},
    {Evidence::firmware_commands, {}, Supply::needless},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "siw",
      .module = "siw",
      .id = 18,
      .supplies = kSupplies,
      .wordings = {kWordings, "siw"},
      .function_prefixes = "siw_",
  };
  return self;
}

}  // namespace rdmatrace::siw
