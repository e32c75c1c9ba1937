// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/kernel_types.h"

#include "base/error.h"

namespace rdmatrace {
namespace {

std::unique_ptr<Btf> read_external_btf(const Path& path, const Btf* base) {
  std::string bytes;
  if (auto elf = read_module_file(path)) {
    bytes = std::move(elf->btf);
  } else {
    bytes = read_file(path).value_or("");
  }
  try {
    return std::make_unique<Btf>(std::move(bytes), base);
  } catch (const Error&) {
    throw Error("found no usable BTF in " + path.string(),
                "give --btf a file from `pahole --btf_encode_detached`, or a folder with one "
                "named vmlinux and one named after each module");
  }
}

}  // namespace

KernelTypes::KernelTypes(const Path& root, Path external) : external_(std::move(external)) {
  if (auto bytes = read_file(root / "sys/kernel/btf/vmlinux"))
    kernel_ = std::make_unique<Btf>(std::move(*bytes), nullptr);
  if (external_.empty()) return;
  std::error_code ignored;
  if (!std::filesystem::is_directory(external_, ignored)) {
    external_kernel_ = read_external_btf(external_, kernel_.get());
  } else if (!kernel_ || path_exists(external_ / "vmlinux")) {
    external_kernel_ = read_external_btf(external_ / "vmlinux", nullptr);
  }
}

const Btf* KernelTypes::external_types(const std::string& module, const ModuleBuild& build) {
  if (external_.empty()) return nullptr;
  const auto [place, first] = external_modules_.try_emplace(module);
  External& known = place->second;
  if (first) {
    known.build_id = build.build_id;
    if (path_exists(external_ / module)) {
      known.types = read_external_btf(external_ / module,
                                      external_kernel_ ? external_kernel_.get() : kernel_.get());
    }
  }
  // They were made for the build that was there at the start.
  if (known.build_id != build.build_id) return nullptr;
  std::error_code ignored;
  return std::filesystem::is_directory(external_, ignored) ? known.types.get()
                                                           : external_kernel_.get();
}

bool KernelTypes::describes(const std::string& module, const ModuleBuild& build) {
  return (kernel_ && !build.btf.empty()) || external_types(module, build) != nullptr;
}

KernelTypes::ModuleTypes KernelTypes::types_of(const std::string& module,
                                               const ModuleBuild& build) {
  if (!kernel_ || build.btf.empty()) return {.best = external_types(module, build)};
  ModuleTypes types;
  if (!build.btf_base.empty()) {
    types.stand_ins = std::make_unique<Btf>(build.btf_base, nullptr);
    types.stand_ins->stand_for(*kernel_);
  }
  types.own = std::make_unique<Btf>(build.btf, (types.stand_ins ? types.stand_ins : kernel_).get());
  types.best = types.own.get();
  return types;
}

std::string KernelTypes::excerpt(const std::string& module, const ModuleBuild& build,
                                 const std::set<std::string>& names) {
  const Btf* kernel = kernel_ ? kernel_.get() : external_kernel_.get();
  if (kernel == nullptr) {
    throw Error("this kernel has no BTF (/sys/kernel/btf/vmlinux)",
                "boot one built with CONFIG_DEBUG_INFO_BTF=y, or give --btf");
  }
  ModuleTypes types = types_of(module, build);
  const Btf* own = types.best;
  if (module == "ib_core") {
    foreign_core_.reset();
    if (build.out_of_tree) foreign_core_ = std::move(types);
  }
  BtfExcerpt excerpt;
  for (const std::string& name : names) {
    if (own != nullptr && excerpt.add_named(*own, name)) continue;
    if (foreign_core_ && (name.starts_with("ib_") || name.starts_with("rdma_"))) {
      // Only split BTF shows, by lacking a type, that the kernel's is the same.
      const Btf* core = foreign_core_->best;
      if (core == nullptr || excerpt.add_named(*core, name) || !core->is_split()) continue;
    }
    excerpt.add_named(*kernel, name);
  }
  return excerpt.bytes();
}

}  // namespace rdmatrace
