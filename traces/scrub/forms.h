// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells the domain names and the paths that give something away from the kernel's own words.
#pragma once

#include <string_view>

namespace rdmatrace {

bool is_domain_name(std::string_view word);

// It is the same on every machine.
bool is_public_path(std::string_view path);
// All of an absolute path, but for a source file only what stands before the kernel's tree.
std::string_view private_part_of_path(std::string_view path);

}  // namespace rdmatrace
