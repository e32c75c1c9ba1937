// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace rdmatrace {

// A file that appears whole or not at all. stdout ("-"), a pipe or a device is written to as it is.
class OutputFile {
 public:
  // Throws if it is one of `inputs`, under whatever name. `flag` is the option that named it.
  OutputFile(const std::string& path, unsigned mode, const std::vector<std::string>& inputs,
             std::string flag = "-o");
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_stdout() const { return is_stdout_; }
  void refuse_terminal() const;
  void write(std::span<const char> bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::string flag_;
  bool is_stdout_ = false;
  Path target_;  // empty for a stream
  Path temporary_;
  bool temporary_exists_ = false;
  Fd fd_;
};

}  // namespace rdmatrace
