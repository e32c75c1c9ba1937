// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <istream>

#include "analyzers/findings/phrases.h"
#include "base/files.h"

namespace rdmatrace {
namespace {

// Negative for a pipe. Going by the buffer leaves the stream's state alone.
int64_t seek_buffer(std::istream& stream, int64_t offset, std::ios::seekdir from) {
  return stream.rdbuf()->pubseekoff(offset, from, std::ios::in);
}

size_t terminal_columns(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

bool is_background_job(int fd) {
  const pid_t foreground = tcgetpgrp(fd);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

Progress::Progress(int fd, Duration delay)
    : fd_(fd), on_terminal_(isatty(fd) != 0), due_(monotonic_now() + delay) {}

Progress::~Progress() {
  if (shown_ != 0) write_all(fd_, "\r" + std::string(shown_, ' ') + "\r");
}

void Progress::start(const std::string& name) {
  name_ = printable(name);
  size_ = 0;
  events_ = 0;
}

void Progress::start(const std::string& name, std::istream& stream) {
  start(name);
  stream_ = &stream;
  const int64_t here = on_terminal_ ? seek_buffer(stream, 0, std::ios::cur) : -1;
  if (here < 0) return;
  size_ = seek_buffer(stream, 0, std::ios::end);
  seek_buffer(stream, here, std::ios::beg);
}

void Progress::update() {
  const Time now = monotonic_now();
  if (now < due_) return;
  due_ = now + std::chrono::milliseconds(200);
  if (is_background_job(fd_)) return;
  std::string share;
  if (size_ > 0) {
    // A trace may still be growing.
    const int64_t read = std::clamp<int64_t>(seek_buffer(*stream_, 0, std::ios::cur), 0, size_);
    share = fmt::format("{}%, ", read * 100 / size_);
  }
  show(fmt::format("Reading: {}{} of {}", share, counted(events_, "event"), name_));
}

// Without escape codes, which not every terminal knows. A line that wraps could not be erased.
void Progress::show(std::string line) {
  line.resize(std::min(std::max(line.size(), shown_), terminal_columns(fd_) - 1), ' ');
  shown_ = line.size();
  write_all(fd_, "\r" + line);
}

}  // namespace rdmatrace
