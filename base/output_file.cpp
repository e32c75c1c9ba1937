// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace rdmatrace {
namespace {

std::optional<struct stat> status_of_argument(const std::string& path, int stream) {
  struct stat status {};
  if ((path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status)) != 0)
    return std::nullopt;
  return status;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, unsigned mode,
                       const std::vector<std::string>& inputs, std::string flag)
    : name_(path == "-" ? "stdout" : path), flag_(std::move(flag)) {
  const auto existing = status_of_argument(path, STDOUT_FILENO);
  const bool regular = existing && S_ISREG(existing->st_mode);
  const auto is_it = [&](const std::optional<struct stat>& other) {
    return existing && other && other->st_dev == existing->st_dev &&
           other->st_ino == existing->st_ino;
  };
  const std::string rename_it = "choose another name with " + flag_;
  if (existing && S_ISDIR(existing->st_mode)) throw Error(name_ + " is a folder", rename_it);
  for (const std::string& input : inputs) {
    if (regular && is_it(status_of_argument(input, STDIN_FILENO)))
      throw Error(name_ + " is also an input", rename_it);
  }
  is_stdout_ = path == "-" || is_it(status_of_argument("-", STDOUT_FILENO));
  if (is_stdout_ || (existing && !regular)) {
    fd_ = is_stdout_ ? Fd(dup(STDOUT_FILENO)) : open_file(path, O_WRONLY);
    if (!fd_) fail();
    return;
  }
  // Through a symbolic link, and on the same file system.
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error)
    throw Error("cannot write " + name_ + ": " + error.message(),
                "choose another place with " + flag_);
  temporary_ =
      target_.parent_path() / fmt::format(".rdmatrace-{}-{}", getpid(), monotonic_now().count());
  // A file without a name goes by itself if we are killed. Not every file system has those.
  fd_ = open_file(target_.parent_path(), O_TMPFILE | O_WRONLY, mode);
  if (fd_ && path_exists(fd_.path())) return;
  fd_ = open_file(temporary_, O_CREAT | O_EXCL | O_WRONLY, mode);
  if (!fd_) fail();
  temporary_exists_ = true;
}

OutputFile::~OutputFile() {
  if (temporary_exists_) unlink(temporary_.c_str());
}

void OutputFile::fail() const {
  const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw Error(
      fmt::format("cannot write {}: {}", name_, error_text(errno)),
      (full ? "free some space, or choose another place with " : "choose another place with ") +
          flag_);
}

void OutputFile::refuse_terminal() const {
  if (isatty(fd_.get()) != 0) throw Error(name_ + " is a terminal", "name a file with " + flag_);
}

void OutputFile::write(std::span<const char> bytes) {
  if (!write_all(fd_.get(), bytes)) fail();
}

void OutputFile::commit() {
  if (target_.empty()) return;
  if (fsync(fd_.get()) != 0) fail();
  if (!temporary_exists_ &&
      linkat(AT_FDCWD, fd_.path().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  temporary_exists_ = true;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_exists_ = false;
}

}  // namespace rdmatrace
