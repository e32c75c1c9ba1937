// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

namespace rdmatrace {

// Where --html writes; "-" is stdout. It replaces nothing but an earlier page, and that at once.
class PageFile {
 public:
  // Throws now, before the long analysis, if the place will not do.
  PageFile(std::string path, const std::vector<std::string>& inputs);

  bool is_stdout() const { return is_stdout_; }
  void write(std::string_view page) const;

 private:
  std::string path_;
  bool is_stdout_;
  bool is_stream_ = false;  // a pipe or a device
};

}  // namespace rdmatrace
