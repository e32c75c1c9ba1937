// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The probe table of bpf/hooks.h, for C++.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "bpf/hooks.h"

namespace rdmatrace {

#define RT_HOOK_ENUMERATOR(id, name, module, options, symbols) name = (id),
enum class Hook : uint16_t { none = 0, RT_HOOKS(RT_HOOK_ENUMERATOR) };
#undef RT_HOOK_ENUMERATOR

constexpr size_t kHookCount = RT_HOOK_COUNT;

constexpr size_t index_of(Hook hook) { return static_cast<size_t>(hook); }

// A trace from a later release may name hooks that this one does not know.
constexpr Hook to_hook(uint64_t id) { return id < kHookCount ? static_cast<Hook>(id) : Hook::none; }

struct HookInfo {
  Hook hook;
  std::string_view name;
  std::string_view module;
  unsigned options;
  std::string_view symbols;
};

std::span<const HookInfo> all_hooks();
const HookInfo& hook_info(Hook hook);

inline bool is_driver_op(Hook hook) {
  return (hook >= Hook::op_modify_qp && hook <= Hook::op_poll_cq) ||
         hook == Hook::op_post_srq_recv || hook == Hook::op_rw_ctx_init;
}

inline bool is_firmware_command(Hook hook) { return (hook_info(hook).options & RT_FIRMWARE) != 0; }

inline bool is_on_io_path(Hook hook) { return (hook_info(hook).options & RT_IO_PATH) != 0; }

// What decides which hooks a recording has a use for.
struct HookNeeds {
  size_t system_page_size;
  bool light = false;
  bool timing = false;
};

inline bool is_needed(const HookInfo& hook, const HookNeeds& needs) {
  const auto only_if = [&](rt_hook_option option, bool met) {
    return (hook.options & option) == 0 || met;
  };
  return only_if(RT_LARGE_PAGES, needs.system_page_size > 4096) && only_if(RT_LIGHT, needs.light) &&
         only_if(RT_TIMING, needs.timing);
}

}  // namespace rdmatrace
