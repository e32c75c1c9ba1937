// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/files.h"
#include "traces/events/event.h"
#include "traces/events/source_query.h"

namespace rdmatrace {

class DebugFile;

// Finds the debug files of a kernel and its modules on this machine. It never fetches any.
class DebugFiles {
 public:
  // `given`: a build tree, a folder of debug files, or one such file. If it is empty, they are the
  // distribution's for that release. Throws if it does not exist.
  DebugFiles(const Path& given, const std::string& release);
  ~DebugFiles();

  // A source event; nothing if no file tells.
  std::optional<OwnedEvent> answer(const SourceQuery& query);
  // Why files were not used.
  std::vector<std::string> take_refusals() { return std::exchange(refusals_, {}); }

 private:
  void list(const Path& root);
  DebugFile* open(const SourceQuery& query);
  void refuse(const Path& path, std::string_view why);

  std::vector<Path> roots_;
  std::optional<std::multimap<std::string, Path>> files_;  // by module
  std::map<std::pair<std::string, std::string>, std::unique_ptr<DebugFile>> opened_;
  std::vector<std::string> refusals_;
};

}  // namespace rdmatrace
