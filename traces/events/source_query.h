// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rdmatrace {

// A place in the kernel's code, for whoever has its debug files. The answer is a source event.
struct SourceQuery {
  std::string module;  // empty for vmlinux
  std::string function;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool is_return = true;  // so the call lies just before it
  // For a NULL dereference: the address, and the registers that held 0, by their DWARF numbers.
  uint64_t null_offset = 0;
  std::vector<unsigned> null_registers = {};
  std::string build_id = {};  // of the module that ran; empty if unknown
};

}  // namespace rdmatrace
