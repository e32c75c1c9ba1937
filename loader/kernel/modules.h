// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "loader/kernel/kernel_symbols.h"
#include "loader/kernel/module_file.h"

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
  std::optional<KernelFunction> function_at(Address address);
  // From one function of a module to another, which stays the same wherever it is loaded.
  std::optional<int64_t> distance(const KernelFunction& from, const std::string& to);

 private:
  struct File {
    std::filesystem::file_time_type written;
    uintmax_t size = 0;
    std::optional<ModuleBuild> build;
  };

  bool is_built_in(const std::string& module);
  const ModuleBuild* file_of(const std::string& module);
  const ModuleBuild* file_of_loaded(const std::string& module);

  Path root_;
  Path tree_;
  std::map<std::string, Path> files_;
  std::map<std::string, File> read_;
  std::unique_ptr<KernelSymbols> symbols_;
};

// Empty if the module is not loaded, or has no build id.
std::string loaded_build_id(const std::string& module, const Path& root = "/");

}  // namespace rdmatrace
