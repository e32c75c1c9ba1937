// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/strings.h"

namespace rdmatrace {

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

std::string shortage_hint(int error) {
  switch (error) {
    case EMFILE:
    case ENFILE: return "raise the limit of open files: ulimit -Hn 4096, or LimitNOFILE in a unit";
    case EAGAIN: return "raise the limit of processes or of locked memory; ulimit -a shows them";
    case ENOMEM: return "free some memory and try again";
    default: return "run `rdmatrace doctor`";
  }
}

Mapping::Mapping(int fd, size_t size, size_t offset, bool writable)
    : address_(mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
                    static_cast<off_t>(offset))),
      size_(size) {
  if (address_ == MAP_FAILED) {
    throw Error("cannot map kernel memory: " + error_text(errno), shortage_hint(errno));
  }
}

Mapping::~Mapping() { munmap(address_, size_); }

Fd open_file(const Path& path, int flags, unsigned mode) {
  return Fd(open(path.c_str(), flags | O_CLOEXEC, mode));
}

std::optional<std::string> read_file(const Path& path) {
  const Fd fd = open_file(path, O_RDONLY);
  if (!fd) return std::nullopt;
  std::string text;
  // The kernel's BTF is megabytes long, and growing to that would touch twice the memory.
  if (struct stat status{}; fstat(fd.get(), &status) == 0 && status.st_size > 65536)
    text.reserve(status.st_size);
  std::array<char, 32768> buffer;  // NOLINT(*-member-init): filled by read
  for (;;) {
    const ssize_t got = read(fd.get(), buffer.data(), buffer.size());
    if (got == 0) return text;
    if (got > 0) {
      text.append(buffer.data(), got);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

std::string read_value(const Path& path) { return std::string(trim(read_file(path).value_or(""))); }

std::vector<Path> list_directory(const Path& path) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::string link_name(const Path& path) {
  std::error_code error;
  return std::filesystem::read_symlink(path, error).filename();
}

bool path_exists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

bool write_all(int fd, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string error_text(int error) { return std::generic_category().message(error); }

size_t system_page_size() { return sysconf(_SC_PAGESIZE); }

}  // namespace rdmatrace
