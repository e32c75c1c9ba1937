// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace rdmatrace {

// What probes need to know of one build of a module.
struct ModuleBuild {
  std::vector<std::string> functions;
  std::string btf;  // split BTF that continues vmlinux's; empty if there is none
  std::string build_id;
  std::string btf_base;  // what `btf` continues instead, in a file built out of tree
  bool out_of_tree = false;
  std::map<uint64_t, size_t> in_text;  // from an offset in .text to one of `functions`
};

// Reads a .ko, plain or compressed with xz, zstd or gzip.
std::optional<ModuleBuild> read_module_file(const Path& path);

// The hex digits of a .note.gnu.build-id section.
std::string build_id_from_note(std::string_view note);

}  // namespace rdmatrace
