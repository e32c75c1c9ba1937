// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace rdmatrace {
namespace {

// libdw's own search would ask a debuginfod server.
int find_no_other_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                       GElf_Word, char**) {
  return -1;
}

constexpr Dwfl_Callbacks kOffline{nullptr, find_no_other_file, dwfl_offline_section_address,
                                  nullptr};

std::optional<Dwarf_Word> number_in(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0
             ? std::optional(value)
             : std::nullopt;
}

// Without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die* die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) < 0)
    return std::nullopt;
  return type;
}

std::string name_of_die(Dwarf_Die* die) {
  const char* name = dwarf_diename(die);
  return name == nullptr ? "" : name;
}

// The unit, and within it all that holds the address, the outermost first.
std::vector<Dwarf_Die> scopes_at(Dwarf_Die* unit, Dwarf_Addr address) {
  std::vector<Dwarf_Die> scopes{*unit};
  Dwarf_Die child;
  for (bool more = dwarf_child(unit, &child) == 0; more;) {
    if (dwarf_haspc(&child, address) == 1) {
      scopes.push_back(child);
      more = dwarf_child(&scopes.back(), &child) == 0;
    } else {
      more = dwarf_siblingof(&child, &child) == 0;
    }
  }
  return scopes;
}

// From the top of the kernel's source. Where that lay on the builder's machine is nobody's
// business.
std::string short_path(const char* file) {
  const std::string path = Path(file == nullptr ? "?.c" : file).lexically_normal();
  size_t start = std::string::npos;
  for (const std::string_view top :
       {"arch/", "block/", "drivers/", "fs/", "include/", "kernel/", "lib/", "mm/", "net/"}) {
    const size_t at = path.starts_with(top) ? 0 : path.find(fmt::format("/{}", top));
    if (at != std::string::npos) start = std::min(start, at == 0 && path[0] != '/' ? 0 : at + 1);
  }
  return start != std::string::npos ? path.substr(start) : Path(path).filename().string();
}

// "a.b" for a member of a member.
std::string member_at(Dwarf_Die* type, uint64_t offset) {
  Dwarf_Die member;
  for (bool more = dwarf_child(type, &member) == 0; more;
       more = dwarf_siblingof(&member, &member) == 0) {
    std::optional<Dwarf_Die> inner =
        dwarf_tag(&member) == DW_TAG_member ? type_of(&member) : std::nullopt;
    const uint64_t start = number_in(&member, DW_AT_data_member_location).value_or(0);
    Dwarf_Word size = 0;
    if (!inner || dwarf_hasattr(&member, DW_AT_bit_size) != 0 ||
        dwarf_aggregate_size(&*inner, &size) != 0 || offset - start >= size)
      continue;
    const std::string name = name_of_die(&member);
    const std::string rest = dwarf_tag(&*inner) == DW_TAG_structure_type || name.empty()
                                 ? member_at(&*inner, offset - start)
                                 : "";
    return name + (name.empty() || rest.empty() ? "" : ".") + rest;
  }
  return "";
}

bool lies_in(Dwarf_Die* variable, Dwarf_Addr address, std::span<const unsigned> registers) {
  Dwarf_Attribute location;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  return dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &location), address,
                                &operations, &count, 1) == 1 &&
         count == 1 && operations->atom <= DW_OP_reg31 &&
         std::find(registers.begin(), registers.end(), operations->atom - unsigned{DW_OP_reg0}) !=
             registers.end();
}

}  // namespace

DebugFile::DebugFile(Path path)
    : path_(std::move(path)), session_(dwfl_begin(&kOffline), dwfl_end) {
  module_ = dwfl_report_offline(session_.get(), "", path_.c_str(), -1);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

bool DebugFile::has_lines() const {
  Dwarf_Addr bias = 0;
  return module_ != nullptr && dwfl_module_getdwarf(module_, &bias) != nullptr;
}

std::string DebugFile::build_id() const {
  const unsigned char* bits = nullptr;
  GElf_Addr place = 0;
  const int size = std::max(dwfl_module_build_id(module_, &bits, &place), 0);
  return fmt::format("{:02x}", fmt::join(bits, bits + size, ""));
}

std::optional<uint64_t> DebugFile::function(const std::string& name, uint64_t size) {
  // Alignment, and the room that the next function has before it for patching.
  constexpr uint64_t kMaxPadding = 64;
  const int count = functions_.empty() ? dwfl_module_getsymtab(module_) : 0;
  for (int i = 1; i < count; ++i) {
    GElf_Sym symbol;
    GElf_Addr start = 0;
    const char* known =
        dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
    if (known != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
      functions_.emplace(known, std::pair(start, symbol.st_size));
  }
  for (auto [entry, end] = functions_.equal_range(name); entry != end; ++entry) {
    const auto [start, own_size] = entry->second;
    // A module's last function reaches to the end of its page.
    const bool is_last =
        size > own_size && dwfl_module_addrname(module_, start + own_size + kMaxPadding) == nullptr;
    if (size - own_size < kMaxPadding || is_last) return start;
  }
  return std::nullopt;
}

std::string DebugFile::places(uint64_t address) const {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
  Dwfl_Line* innermost = dwfl_module_getsrc(module_, address);
  Dwarf_Files* files = nullptr;
  if (unit == nullptr || innermost == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return "";
  int line = 0;
  const char* file = dwfl_lineinfo(innermost, nullptr, &line, nullptr, nullptr, nullptr);
  std::vector<std::string> all;
  std::vector<Dwarf_Die> scopes = scopes_at(unit, address - bias);
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    const int tag = dwarf_tag(&*scope);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram) continue;
    all.push_back(fmt::format("{} {}:{}", name_of_die(&*scope), short_path(file), line));
    file = dwarf_filesrc(files, number_in(&*scope, DW_AT_call_file).value_or(0), nullptr, nullptr);
    line = static_cast<int>(number_in(&*scope, DW_AT_call_line).value_or(0));
  }
  return fmt::to_string(fmt::join(all, "\n"));
}

std::string DebugFile::member(uint64_t address, std::span<const unsigned> registers,
                              uint64_t offset) const {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
  if (unit == nullptr || registers.empty()) return "";
  // An inlined function has names of its own for the same pointer, and is the nearer.
  std::map<std::string, std::string> variables;
  std::vector<Dwarf_Die> scopes = scopes_at(unit, address - bias);
  for (Dwarf_Die& scope : std::span(scopes).subspan(1)) {
    Dwarf_Die variable;
    for (bool more = dwarf_child(&scope, &variable) == 0; more;
         more = dwarf_siblingof(&variable, &variable) == 0) {
      auto pointer =
          lies_in(&variable, address - bias, registers) ? type_of(&variable) : std::nullopt;
      auto type = pointer && dwarf_tag(&*pointer) == DW_TAG_pointer_type ? type_of(&*pointer)
                                                                         : std::nullopt;
      const std::string name =
          type && dwarf_tag(&*type) == DW_TAG_structure_type ? member_at(&*type, offset) : "";
      if (!name.empty())
        variables[fmt::format("{} (struct {})", name, name_of_die(&*type))] =
            name_of_die(&variable);
    }
  }
  return variables.size() == 1 ? variables.begin()->second + "->" + variables.begin()->first : "";
}

}  // namespace rdmatrace
