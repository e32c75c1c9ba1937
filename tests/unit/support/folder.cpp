// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/folder.h"

#include <fstream>

#include "base/error.h"

namespace rdmatrace::test {

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "rdmatrace-test.XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name, "set TMPDIR");
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

void Folder::link(const std::string& name, const std::string& target) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::filesystem::create_symlink(target, path_ / name);
}

}  // namespace rdmatrace::test
