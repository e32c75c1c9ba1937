// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The compiled BPF objects, built into the program.
#pragma once

#include <string_view>

namespace rdmatrace {

// The ELF file of bpf/NAME.bpf.c.
std::string_view bpf_image(std::string_view name);

}  // namespace rdmatrace
