// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

namespace rdmatrace {

// What became of a file in a folder, an archive or a mail, or of one that repeats another.
struct FileNote {
  // An unread one may well hold a trace or a log; a skipped one does not.
  enum class Fate { read, repeated, skipped, unread };

  std::string name;
  Fate fate;
  std::string reason = {};  // for a repeated one, the file that has the same
};

}  // namespace rdmatrace
