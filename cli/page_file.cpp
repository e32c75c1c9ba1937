// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/page_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "cli/support.h"
#include "loader/files.h"

namespace rdmatrace {
namespace {

// "-" stands for the descriptor.
bool names_file(const std::string& path, int fd, const struct stat& file) {
  struct stat named {};
  return (path == "-" ? fstat(fd, &named) : stat(path.c_str(), &named)) == 0 &&
         named.st_dev == file.st_dev && named.st_ino == file.st_ino;
}

bool holds_html(const std::string& path) {
  constexpr std::string_view kStart = "<!doctype html";
  std::string start(kStart.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kStart.size());
  return strncasecmp(start.c_str(), kStart.data(), kStart.size()) == 0;
}

Error page_write_error(const std::string& path) {
  const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  return {fmt::format("cannot write {}: {}", path, error_text(errno)),
          full ? "free some space, or give --html another place"
               : "give --html a name in a folder that you can write to"};
}

}  // namespace

PageFile::PageFile(std::string path, const std::vector<std::string>& inputs)
    : path_(std::move(path)), is_stdout_(path_ == "-") {
  const std::string another_name = "give the page a name of its own: --html report.html";
  struct stat old {};
  if ((is_stdout_ ? fstat(STDOUT_FILENO, &old) : stat(path_.c_str(), &old)) == 0) {
    if (S_ISDIR(old.st_mode)) throw Error(path_ + " is a folder", another_name);
    is_stream_ = !S_ISREG(old.st_mode);
    for (const std::string& input : inputs) {
      if (is_stream_ || !names_file(input, STDIN_FILENO, old)) continue;
      throw Error(fmt::format("--html {} would overwrite an input", path_), another_name);
    }
    is_stdout_ = names_file("-", STDOUT_FILENO, old);
    if (is_stdout_ || is_stream_) return;
    // `--html host.bin target.bin`: the page's name was forgotten.
    if (old.st_size != 0 && !holds_html(path_)) {
      throw Error(fmt::format("--html would overwrite {}, which is not HTML", path_), another_name);
    }
    path_ = std::filesystem::canonical(path_);
  }
  const Path folder = Path(path_).parent_path();
  if (!is_stdout_ && access(folder.empty() ? "." : folder.c_str(), W_OK) != 0) {
    throw page_write_error(path_);
  }
}

void PageFile::write(std::string_view page) const {
  if (is_stdout_) return write_stdout(page);
  if (is_stream_) {
    const Fd stream = open_file(path_, O_WRONLY);
    if (!stream || !write_all(stream.get(), page)) throw page_write_error(path_);
    return;
  }
  // Private like the trace, whose addresses and log it holds.
  std::string draft = Path(path_).parent_path() / ".rdmatrace.XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw page_write_error(path_);
  if (write_all(file.get(), page) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path_.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  throw page_write_error(path_);
}

}  // namespace rdmatrace
