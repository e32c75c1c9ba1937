// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes inputs of the files that were found, so that each event counts once.
#pragma once

#include <set>

#include "cli/reading/input.h"

namespace rdmatrace {

struct SortedFiles {
  std::vector<Input> inputs;
  std::vector<FileNote> notes;
  std::set<size_t> used_arguments;
  std::set<size_t> plain_arguments;  // single files of text, with some line of the kernel's form
  bool has_trace = false;
};

SortedFiles sort_files(Gathering gathering, bool rereadable);

// Throws if one of the paths gave nothing.
void insist_on_use(const SortedFiles& sorted, const std::vector<std::string>& paths);

}  // namespace rdmatrace
