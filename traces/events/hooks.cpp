// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/hooks.h"

#include <array>

namespace rdmatrace {
namespace {

#define RT_HOOK_ROW(id, name, module, options, symbols) \
  HookInfo{Hook::name, #name, #module, options, symbols},
constexpr std::array kHookTable{HookInfo{Hook::none, "any", "", 0, ""}, RT_HOOKS(RT_HOOK_ROW)};

constexpr bool hook_ids_are_dense() {
  for (size_t i = 0; i < kHookTable.size(); ++i) {
    if (index_of(kHookTable[i].hook) != i) return false;
  }
  return true;
}
static_assert(hook_ids_are_dense(), "append hooks with the next id");

}  // namespace

std::span<const HookInfo> all_hooks() { return std::span(kHookTable).subspan(1); }

const HookInfo& hook_info(Hook hook) { return kHookTable.at(index_of(hook)); }

}  // namespace rdmatrace
