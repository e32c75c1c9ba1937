// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/file_notes.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "analyzers/findings/phrases.h"
#include "traces/events/names.h"

namespace rdmatrace {

static std::string fate_text(FileNote::Fate fate, std::string_view reason, size_t count) {
  const std::string files = counted(count, "file");
  const char* each = count == 1 ? "it" : "each";
  switch (fate) {
    case FileNote::Fate::read: return "read " + files;
    case FileNote::Fate::repeated:
      return fmt::format("counted {} only once, as a part of {}", files, reason);
    case FileNote::Fate::skipped: return fmt::format("skipped {}: {} {}", files, each, reason);
    default: return fmt::format("NOT READ, {}: {}", files, reason);
  }
}

std::string file_notes_text(std::span<const FileNote> notes) {
  std::map<std::pair<FileNote::Fate, std::string_view>, std::vector<std::string_view>> groups;
  for (const FileNote& note : notes) groups[{note.fate, note.reason}].push_back(note.name);
  std::string text;
  for (const auto& [key, names] : groups) {
    const size_t most = key.first == FileNote::Fate::skipped ? 5 : 20;
    text += "rdmatrace: " + printable(fate_text(key.first, key.second, names.size())) + "\n";
    for (size_t i = 0; i < std::min(most, names.size()); ++i)
      text += "  " + printable(names[i]) + "\n";
    if (names.size() > most)
      text +=
          fmt::format("  and {} more, which analyze --json lists\n", grouped(names.size() - most));
  }
  return text;
}

}  // namespace rdmatrace
