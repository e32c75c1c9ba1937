// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/modules.h"

#include <algorithm>

#include "traces/strings.h"

namespace rdmatrace {

// depmod has already chosen between a distribution's module and a vendor's update.
Modules::Modules(Path root, const std::string& release)
    : root_(std::move(root)), tree_(root_ / "lib/modules" / release) {
  const std::string dependencies = read_file(tree_ / "modules.dep").value_or("");
  for (const std::string_view line : split(dependencies, "\n")) {
    const std::string_view file = line.substr(0, line.find(':'));
    const std::string_view base = file.substr(file.rfind('/') + 1);
    std::string name(base.substr(0, base.find('.')));
    std::replace(name.begin(), name.end(), '-', '_');
    files_.try_emplace(name, file);
  }
}

const KernelSymbols& Modules::symbols() {
  if (!symbols_) {
    symbols_ = std::make_unique<KernelSymbols>(read_file(root_ / "proc/kallsyms").value_or(""));
  }
  return *symbols_;
}

bool Modules::is_built_in(const std::string& module) {
  if (module == kCoreKernel) return true;
  if (files_.contains(module)) return false;
  return std::any_of(all_hooks().begin(), all_hooks().end(), [&](const HookInfo& hook) {
    return hook.module == module && choose_symbol(hook, symbols().functions_of(kCoreKernel));
  });
}

Modules::Found Modules::find(const std::string& module) {
  Found found;
  const auto take_functions = [&](std::string_view owner) {
    const auto& names = symbols().functions_of(owner);
    found.build.functions.assign(names.begin(), names.end());
  };
  if (path_exists(root_ / "sys/module" / module / "initstate")) {
    if (symbols().functions_of(module).empty()) forget_symbols();
    take_functions(module);
    found.build.btf = read_file(root_ / "sys/kernel/btf" / module).value_or("");
    found.build.build_id = loaded_build_id(module, root_);
    // Otherwise it was unloaded under our hands, and what we read may be partial.
    if (!found.build.functions.empty() &&
        read_value(root_ / "sys/module" / module / "initstate") == "live") {
      found.place = Place::loaded;
      return found;
    }
  }
  if (is_built_in(module)) return {Place::built_in, {}};
  if (const auto file = files_.find(module); file != files_.end()) {
    if (auto build = read_module_file(tree_ / file->second))
      return {Place::on_disk, std::move(*build)};
  }
  return {};
}

std::vector<std::string_view> Modules::functions_of(const Found& found) {
  if (found.place == Place::built_in) return symbols().functions_of(kCoreKernel);
  return {found.build.functions.begin(), found.build.functions.end()};
}

std::string Modules::whole_btf(const ModuleBuild& build) {
  if (kernel_btf_.empty()) kernel_btf_ = read_file(root_ / "sys/kernel/btf/vmlinux").value_or("");
  return join_btf(kernel_btf_, build.btf);
}

std::string loaded_build_id(const std::string& module, const Path& root) {
  return build_id_from_note(
      read_file(root / "sys/module" / module / "notes/.note.gnu.build-id").value_or(""));
}

}  // namespace rdmatrace
