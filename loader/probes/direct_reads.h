// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The loader's half of bpf/direct_reads.h. libbpf would find the kernel's function too, but reads
// all of the kernel's BTF anew for each object that names one.
#pragma once

#include <string>

#include "loader/kernel/btf.h"

namespace rdmatrace {

// Both ids are 0 unless the kernel accepts such reads.
struct DirectReads {
  uint32_t function = 0;
  uint32_t type = 0;
};

DirectReads find_direct_reads(const Btf* kernel);
std::string with_direct_reads(std::string_view image, const DirectReads& reads);

}  // namespace rdmatrace
