// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/files.h"

namespace rdmatrace {

// What probes need to know of one build of a module.
struct ModuleBuild {
  std::vector<std::string> functions;
  std::string btf;  // split BTF that continues vmlinux's; empty if there is none
  std::string build_id;
};

// Reads a .ko, plain or compressed with xz, zstd or gzip.
std::optional<ModuleBuild> read_module_file(const Path& path);

// The hex digits of a .note.gnu.build-id section.
std::string build_id_from_note(std::string_view note);

// One whole BTF from vmlinux's and a module's, whose type ids and string offsets continue it.
std::string join_btf(std::string_view base, std::string_view split);

}  // namespace rdmatrace
