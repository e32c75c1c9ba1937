// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "loader/kernel_symbols.h"
#include "loader/module_file.h"

namespace rdmatrace {

// Where a module's code is or will be, found without loading anything.
class Modules {
 public:
  enum class Place { loaded, built_in, on_disk, absent };

  struct Found {
    Place place = Place::absent;
    ModuleBuild build;
  };

  Modules(Path root, const std::string& release);

  Found find(const std::string& module);
  // For a module that is built in, all of the kernel's.
  std::vector<std::string_view> functions_of(const Found& found);
  // Call after a module was loaded: the next question reads the symbols again.
  void forget_symbols() { symbols_.reset(); }
  const KernelSymbols& symbols();
  // vmlinux's types followed by the module's.
  std::string whole_btf(const ModuleBuild& build);

 private:
  bool is_built_in(const std::string& module);

  Path root_;
  Path tree_;
  std::map<std::string, Path> files_;
  std::unique_ptr<KernelSymbols> symbols_;
  std::string kernel_btf_;
};

// Empty if the module is not loaded, or has no build id.
std::string loaded_build_id(const std::string& module, const Path& root = "/");

}  // namespace rdmatrace
