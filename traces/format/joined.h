// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <istream>
#include <memory>
#include <string>

namespace rdmatrace {

// Traces that were joined, as with cat. The stream ends where the next one begins.
class JoinedTraces : private std::streambuf, public std::istream {
 public:
  explicit JoinedTraces(std::shared_ptr<std::istream> file)
      : std::istream(this), file_(std::move(file)) {}

  // Skips the rest of this trace. False if no other follows.
  bool next_trace();
  // Of the present trace's start.
  uint64_t offset() const { return offset_; }
  std::istream& file() { return *file_; }

 private:
  int underflow() override;
  size_t clear_bytes() const;

  std::shared_ptr<std::istream> file_;
  std::string bytes_;
  uint64_t passed_ = 0;  // before `bytes_`
  uint64_t offset_ = 0;
};

}  // namespace rdmatrace
