// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/module_file.h"

#include <fmt/format.h>
#include <gelf.h>

#include <cstring>
#include <memory>

#include "base/archive.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

std::string_view section_name(Elf* elf, size_t index) {
  size_t names = 0;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf, &names) != 0 ||
      gelf_getshdr(elf_getscn(elf, index), &header) == nullptr)
    return "";
  const char* name = elf_strptr(elf, names, header.sh_name);
  return name == nullptr ? "" : name;
}

void read_functions(Elf* elf, const GElf_Shdr& header, Elf_Data* data, ModuleBuild& build) {
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
    if (name == nullptr || std::string_view(name).starts_with("__pfx_")) continue;
    if (section_name(elf, symbol.st_shndx) == ".text")
      build.in_text.try_emplace(symbol.st_value, build.functions.size());
    build.functions.emplace_back(name);
  }
}

}  // namespace

std::optional<ModuleBuild> read_module_file(const Path& path) {
  std::optional<std::string> image = read_unpacked(path);
  if (!image) return std::nullopt;
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image->data(), image->size()),
                                                     elf_end);
  if (!elf || elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;

  ModuleBuild build;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (gelf_getshdr(section, &header) == nullptr || data == nullptr || data->d_buf == nullptr) {
      continue;
    }
    const std::string_view name = section_name(elf.get(), elf_ndxscn(section));
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    if (header.sh_type == SHT_SYMTAB) read_functions(elf.get(), header, data, build);
    if (name == ".BTF") build.btf = bytes;
    if (name == ".BTF.base") build.btf_base = bytes;
    if (name == ".modinfo") build.out_of_tree = !contains(bytes, "intree=Y");
    if (name == ".note.gnu.build-id") build.build_id = build_id_from_note(bytes);
  }
  return build;
}

// vmlinux has further notes around it.
std::string build_id_from_note(std::string_view note) {
  const auto aligned = [](size_t size) { return (size + 3) / 4 * 4; };
  for (Elf64_Nhdr header{}; note.size() >= sizeof(header);) {
    std::memcpy(&header, note.data(), sizeof(header));
    const size_t start = std::min(note.size(), sizeof(header) + aligned(header.n_namesz));
    if (header.n_type == NT_GNU_BUILD_ID && note.substr(sizeof(header)).starts_with("GNU")) {
      std::string id;
      for (const char byte : note.substr(start, header.n_descsz))
        id += fmt::format("{:02x}", static_cast<uint8_t>(byte));
      return id;
    }
    note.remove_prefix(std::min(note.size(), start + aligned(header.n_descsz)));
  }
  return "";
}

}  // namespace rdmatrace
