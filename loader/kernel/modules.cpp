// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/modules.h"

#include <algorithm>
#include <cstdlib>

#include "base/strings.h"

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

const ModuleBuild* Modules::file_of(const std::string& module) {
  const auto name = files_.find(module);
  if (name == files_.end()) return nullptr;
  const Path path = tree_ / name->second;
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(path, ignored);
  const uintmax_t size = std::filesystem::file_size(path, ignored);
  File& file = read_[module];
  if (!file.build || file.written != written || file.size != size)
    file = {written, size, read_module_file(path)};
  return file.build ? &*file.build : nullptr;
}

// The file has the same symbols as /proc/kallsyms, which gives a module's only behind all of the
// kernel's, and so takes many times as long.
const ModuleBuild* Modules::file_of_loaded(const std::string& module) {
  const ModuleBuild* file = file_of(module);
  const bool same = file != nullptr && !file->build_id.empty() &&
                    file->build_id == loaded_build_id(module, root_);
  return same ? file : nullptr;
}

std::optional<KernelFunction> Modules::function_at(Address address) {
  std::pair<Address, std::string> nearest;
  const std::string loaded = read_file(root_ / "proc/modules").value_or("");
  for (const std::string_view line : split(loaded, "\n")) {
    const std::string module(line.substr(0, line.find(' ')));
    const std::string text = read_value(root_ / "sys/module" / module / "sections/.text");
    const Address start = std::strtoull(text.c_str(), nullptr, 16);
    if (start <= address && start > nearest.first) nearest = {start, module};
  }
  if (const ModuleBuild* file = file_of_loaded(nearest.second)) {
    if (const auto found = file->in_text.find(address - nearest.first);
        found != file->in_text.end())
      return KernelFunction{nearest.second, file->functions[found->second]};
  }
  return symbols().function_at(address);
}

std::optional<int64_t> Modules::distance(const KernelFunction& from, const std::string& to) {
  const bool loaded = path_exists(root_ / "sys/module" / from.module / "initstate");
  const ModuleBuild* file = loaded ? file_of_loaded(from.module) : file_of(from.module);
  const auto place = [&](const std::string& name) -> std::optional<Address> {
    if (file == nullptr) return symbols().address_of({from.module, name});
    for (const auto& [offset, index] : file->in_text) {
      if (file->functions[index] == name) return offset;
    }
    return std::nullopt;
  };
  const std::optional<Address> start = place(from.name);
  const std::optional<Address> end = place(to);
  if (!start || !end || start == end) return std::nullopt;
  return static_cast<int64_t>(*end - *start);
}

Modules::Found Modules::find(const std::string& module) {
  Found found;
  if (path_exists(root_ / "sys/module" / module / "initstate")) {
    if (const ModuleBuild* file = file_of_loaded(module)) {
      found.build.functions = file->functions;
    } else {
      if (symbols().functions_of(module).empty()) forget_symbols();
      const auto& names = symbols().functions_of(module);
      found.build.functions.assign(names.begin(), names.end());
    }
    found.build.btf = read_file(root_ / "sys/kernel/btf" / module).value_or("");
    found.build.build_id = loaded_build_id(module, root_);
    found.build.out_of_tree = contains(read_value(root_ / "sys/module" / module / "taint"), "O");
    // Otherwise it was unloaded under our hands, and what we read may be partial.
    if (!found.build.functions.empty() &&
        read_value(root_ / "sys/module" / module / "initstate") == "live") {
      found.place = Place::loaded;
      return found;
    }
  }
  if (is_built_in(module)) return {Place::built_in, {}};
  if (const ModuleBuild* file = file_of(module)) return {Place::on_disk, *file};
  return {};
}

std::vector<std::string_view> Modules::functions_of(const Found& found) {
  if (found.place == Place::built_in) return symbols().functions_of(kCoreKernel);
  return {found.build.functions.begin(), found.build.functions.end()};
}

std::string loaded_build_id(const std::string& module, const Path& root) {
  return build_id_from_note(
      read_file(root / "sys/module" / module / "notes/.note.gnu.build-id").value_or(""));
}

}  // namespace rdmatrace
