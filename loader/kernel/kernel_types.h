// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "loader/kernel/btf.h"
#include "loader/kernel/module_file.h"

namespace rdmatrace {

// Where the types that the programs read come from: the kernel, a module's file, or --btf.
class KernelTypes {
 public:
  // `external` is empty, a file with all types, or a folder laid out like /sys/kernel/btf.
  KernelTypes(const Path& root, Path external);

  // The running kernel's own; null if it has none.
  const Btf* running() const { return kernel_.get(); }
  // Whether a module has types of its own, besides what the core kernel knows of it.
  bool describes(const std::string& module, const ModuleBuild& build);
  // A whole BTF with just the named types. libbpf would go through all of the kernel's for each
  // name, and again for each object.
  std::string excerpt(const std::string& module, const ModuleBuild& build,
                      const std::set<std::string>& names);

 private:
  struct ModuleTypes {
    std::unique_ptr<Btf> stand_ins;
    std::unique_ptr<Btf> own;
    const Btf* best = nullptr;  // `own`, or else those of --btf
  };

  ModuleTypes types_of(const std::string& module, const ModuleBuild& build);
  const Btf* external_types(const std::string& module, const ModuleBuild& build);

  struct External {
    std::string build_id;  // of the module when it was first asked for
    std::unique_ptr<Btf> types;
  };

  Path external_;
  std::unique_ptr<Btf> kernel_;
  std::unique_ptr<Btf> external_kernel_;
  std::map<std::string, External> external_modules_;
  // Of an ib_core that was built out of tree, whose RDMA types need not be the core kernel's.
  std::optional<ModuleTypes> foreign_core_;
};

}  // namespace rdmatrace
