// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/files.h"

struct Dwfl;
struct Dwfl_Module;

namespace rdmatrace {

// The DWARF of one vmlinux or module.
class DebugFile {
 public:
  explicit DebugFile(Path path);

  const Path& path() const { return path_; }
  bool has_lines() const;
  std::string build_id() const;

  // Where the function starts. `size` is as the kernel prints it: up to the next symbol.
  std::optional<uint64_t> function(const std::string& name, uint64_t size);
  // One "FUNCTION FILE:LINE" a line, the innermost of the inlined ones first.
  std::string places(uint64_t address) const;
  // "qp->pd (struct ib_qp)", if just one pointer in those registers has a member at that offset.
  std::string member(uint64_t address, std::span<const unsigned> registers, uint64_t offset) const;

 private:
  Path path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::multimap<std::string_view, std::pair<uint64_t, uint64_t>> functions_;  // start and size
};

}  // namespace rdmatrace
