// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <filesystem>

#include "tests/unit/support/expect.h"

namespace rdmatrace::test {

// A temporary folder, removed with this object.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  // Both make the folders on the way.
  std::string write(const std::string& name, std::string_view content) const;
  void link(const std::string& name, const std::string& target) const;

 private:
  std::filesystem::path path_;
};

}  // namespace rdmatrace::test
