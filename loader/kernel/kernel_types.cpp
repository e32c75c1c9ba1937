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

std::string KernelTypes::excerpt(const std::string& module, const ModuleBuild& build,
                                 const std::set<std::string>& names) {
  if (module == "ib_core") foreign_core_ = build.out_of_tree;
  const Btf* core = kernel_ ? kernel_.get() : external_kernel_.get();
  if (core == nullptr) {
    throw Error("this kernel has no BTF (/sys/kernel/btf/vmlinux)",
                "boot one built with CONFIG_DEBUG_INFO_BTF=y, or give --btf");
  }
  std::optional<Btf> stand_ins;
  std::optional<Btf> own;
  if (kernel_ && !build.btf.empty()) {
    if (!build.btf_base.empty()) stand_ins.emplace(build.btf_base, nullptr).stand_for(*core);
    own.emplace(build.btf, stand_ins ? &*stand_ins : core);
  }
  const Btf* first_choice = own ? &*own : external_types(module, build);
  BtfExcerpt excerpt;
  for (const std::string& name : names) {
    if (first_choice != nullptr && excerpt.add_named(*first_choice, name)) continue;
    if (!foreign_core_ || !(name.starts_with("ib_") || name.starts_with("rdma_")))
      excerpt.add_named(*core, name);
  }
  return excerpt.bytes();
}

}  // namespace rdmatrace
