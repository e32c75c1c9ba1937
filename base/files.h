// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Descriptors, mappings, and the small files of /proc and /sys.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"

namespace rdmatrace {

using Path = std::filesystem::path;

class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }
  // For interfaces that take only a path.
  Path path() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  int fd_;
};

class Mapping {
 public:
  Mapping(int fd, size_t size, size_t offset = 0, bool writable = false);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <typename T>
  T* as() const {
    return static_cast<T*>(address_);
  }

 private:
  void* address_;
  size_t size_;
};

Fd open_file(const Path& path, int flags, unsigned mode = 0);
std::optional<std::string> read_file(const Path& path);
// Trimmed; empty if it cannot be read.
std::string read_value(const Path& path);
// Sorted; empty if it cannot be read.
std::vector<Path> list_directory(const Path& path);
// The last part of what a symbolic link points to.
std::string link_name(const Path& path);
bool path_exists(const Path& path);
// False, with errno set, on failure.
bool write_all(int fd, std::span<const char> bytes);
std::string error_text(int error);
// The next step when a call has failed for lack of something.
std::string shortage_hint(int error);

size_t system_page_size();

}  // namespace rdmatrace
