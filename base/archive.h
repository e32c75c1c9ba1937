// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Unpacks gzip, xz, zstd, bzip2, zip and tar, in memory.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/files.h"

struct archive;

namespace rdmatrace {

// Any file reads as one: what is no archive has one member, without a name.
class Archive {
 public:
  struct Member {
    std::string name;
    enum class Type { file, folder, other } type = Type::file;
    uint64_t size = 0;  // as announced; 0 if it is not
    bool encrypted = false;
  };

  // `name` is for the errors. Everything throws if the file is cut off or damaged.
  // The file or the bytes must last.
  Archive(const Fd& file, std::string name);
  Archive(std::string_view bytes, std::string name);

  std::optional<Member> next();
  // Of the present member; 0 at its end.
  size_t read(std::span<char> into);
  // How often it was compressed, as a whole.
  size_t compressions() const;

 private:
  void start(bool with_tar);
  void insist(bool went_well) const;

  std::string name_;
  std::function<int(archive*)> open_;
  std::shared_ptr<archive> reader_;
};

// What a file holds, whether or not it is compressed. Nothing if it cannot be read.
std::optional<std::string> read_unpacked(const Path& path);

}  // namespace rdmatrace
