// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/kernel_symbols.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace rdmatrace {

// A line is "ADDRESS TYPE NAME", with "\t[MODULE]" behind it unless the symbol is built in.
KernelSymbols::KernelSymbols(std::string kallsyms) : text_(std::move(kallsyms)) {
  std::string_view rest = text_;
  std::string_view current;
  Functions* functions = nullptr;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const size_t space = line.find(' ');
    if (space == std::string_view::npos || line.size() < space + 4) continue;
    if (line[space + 1] != 't' && line[space + 1] != 'T') continue;
    std::string_view name = line.substr(space + 3);
    std::string_view module = kCoreKernel;
    if (const size_t tab = name.find("\t["); tab != std::string_view::npos) {
      module = name.substr(tab + 2, name.size() - tab - 3);
      name = name.substr(0, tab);
    }
    // Padding before a function, and arm64's marks for code and data.
    if (name.starts_with("__pfx_") || name.starts_with('$')) continue;
    if (functions == nullptr || module != current) functions = &modules_[current = module];
    functions->names.push_back(name);
    functions->addresses.push_back(line.substr(0, space));
  }
}

const std::vector<std::string_view>& KernelSymbols::functions_of(std::string_view module) const {
  static const std::vector<std::string_view> none;
  const auto found = modules_.find(module);
  return found == modules_.end() ? none : found->second.names;
}

std::optional<KernelFunction> KernelSymbols::function_at(Address address) const {
  const std::string wanted = fmt::format("{:016x}", address);
  for (const auto& [module, functions] : modules_) {
    for (size_t i = 0; i < functions.names.size(); ++i) {
      if (functions.addresses[i] == wanted) {
        return KernelFunction{std::string(module), std::string(functions.names[i])};
      }
    }
  }
  return std::nullopt;
}

std::optional<Address> KernelSymbols::address_of(const KernelFunction& function) const {
  const std::vector<std::string_view>& names = functions_of(function.module);
  const auto found = std::find(names.begin(), names.end(), function.name);
  if (found == names.end()) return std::nullopt;
  return parse_number<Address>(modules_.at(function.module).addresses[found - names.begin()], 16);
}

std::optional<std::string> choose_symbol(const HookInfo& hook,
                                         const std::vector<std::string_view>& functions) {
  for (const std::string_view candidate : split(hook.symbols, " ")) {
    std::optional<std::string> clone;
    for (const std::string_view name : functions) {
      if (!name.starts_with(candidate)) continue;
      const std::string_view suffix = name.substr(candidate.size());
      if (suffix.empty()) return std::string(name);
      if (!suffix.starts_with('.') || contains(suffix, ".cold")) continue;
      // Link-time optimization renames a function, and leaves its arguments alone.
      const bool renamed = suffix.starts_with(".llvm.") || suffix.starts_with(".lto_priv.");
      if (renamed || (hook.options & RT_ANY_CLONE) != 0) clone = name;
    }
    if (clone) return clone;
  }
  return std::nullopt;
}

}  // namespace rdmatrace
