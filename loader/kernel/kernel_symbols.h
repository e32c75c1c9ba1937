// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

constexpr std::string_view kCoreKernel = "vmlinux";

struct KernelFunction {
  std::string module;  // kCoreKernel if built in
  std::string name;
  auto operator<=>(const KernelFunction&) const = default;
};

// The functions in one reading of /proc/kallsyms.
class KernelSymbols {
 public:
  explicit KernelSymbols(std::string kallsyms);
  KernelSymbols(const KernelSymbols&) = delete;
  KernelSymbols& operator=(const KernelSymbols&) = delete;

  const std::vector<std::string_view>& functions_of(std::string_view module) const;
  std::optional<KernelFunction> function_at(Address address) const;
  std::optional<Address> address_of(const KernelFunction& function) const;

 private:
  struct Functions {
    std::vector<std::string_view> names;
    std::vector<std::string_view> addresses;
  };

  std::string text_;
  std::map<std::string_view, Functions> modules_;
};

// The symbol to probe for a hook, given the functions that its module has.
std::optional<std::string> choose_symbol(const HookInfo& hook,
                                         const std::vector<std::string_view>& functions);

}  // namespace rdmatrace
