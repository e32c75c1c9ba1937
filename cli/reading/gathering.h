// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Finds the traces and the logs in whatever was given: folders, archives, mails and plain files.
#pragma once

#include <functional>
#include <iosfwd>
#include <map>

#include "analyzers/file_note.h"
#include "base/archive.h"
#include "logs/log.h"

namespace rdmatrace {

struct FoundFile {
  // A stream from that offset on.
  using Opener = std::function<std::shared_ptr<std::istream>(uint64_t offset)>;

  std::string name;
  size_t argument = 0;  // its index on the command line
  bool is_member = false;
  bool is_stdin = false;
  Opener trace = {};  // empty if it is text
  bool is_pipe = false;
  std::vector<TextLog> logs = {};
};

FoundFile::Opener open_memory(std::string bytes);

// For all arguments together.
struct UnpackLimits {
  uint64_t file = uint64_t{256} << 20;  // a log, or a file within another
  uint64_t unpacked = uint64_t{2} << 30;
  uint64_t held = uint64_t{1} << 30;  // in memory at once
  size_t members = 200'000;
  size_t nesting = 6;
  size_t logs = 5000;
};

// A file that was itself given and cannot be read is an error; one within another gets a note.
class Gathering {
 public:
  explicit Gathering(UnpackLimits limits = {}) : limits_(limits) {}

  // "-" is stdin.
  void add_path(const std::string& path);
  void add_bytes(const std::string& name, std::string bytes);

  std::vector<FoundFile> files;
  std::vector<FileNote> notes;

 private:
  struct Place {
    std::string name;
    bool is_member = false;
    size_t depth = 0;
  };

  void add_member(const Place& within, const std::string& name,
                  const std::function<void(const Place&)>& add);
  void add_folder(const Path& path, const Place& place);
  void add_file(const Path& path, const Place& place);
  void add_pipe(const std::shared_ptr<std::istream>& pipe, const Place& place);
  void add_content(std::string bytes, const Place& place);
  bool add_packed(Archive& archive, const Place& place);
  void unpack(Archive& archive, uint64_t size, const Place& place);
  void add_plain(std::string bytes, const Place& place);
  void add_trace(FoundFile::Opener open, const Place& place, uint64_t size);
  void add_text(std::string text, const Place& place);
  bool is_other_file(std::string_view start, const Place& place);
  Place below(const Place& place, size_t levels = 1) const;
  void insist_on_size(uint64_t size, const Place& place) const;
  void count_unpacked(uint64_t size, const Place& place);
  void hold(uint64_t size, const Place& place);
  FoundFile& found(const Place& place);

  UnpackLimits limits_;
  size_t argument_ = 0;
  uint64_t unpacked_ = 0;
  uint64_t held_ = 0;
  size_t members_ = 0;
  size_t logs_ = 0;
  std::multimap<uint64_t, size_t> traces_by_size_;
};

}  // namespace rdmatrace
