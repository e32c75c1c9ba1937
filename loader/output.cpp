// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "loader/accounting.h"
#include "traces/error.h"
#include "traces/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

Error write_error(const std::string& path, int error) {
  const std::string message =
      "cannot write " + (path == "-" ? "the trace to stdout" : path) + ": " + error_text(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    return {message,
            "free some space, or name another place with -o; what was written can be analyzed"};
  }
  if (error == EPIPE) return {message, "its reader has gone; what that received can be analyzed"};
  return {message, "name a writable file with -o"};
}

bool is_special_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

void give_to_sudo_user(const Fd& fd) {
  const auto id = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(*-mt-unsafe): nothing sets any
    return parse_number<unsigned>(value == nullptr ? "" : value);
  };
  if (const auto user = id("SUDO_UID")) {
    // A file system without owners is no reason to stop.
    [[maybe_unused]] const int result = fchown(fd.get(), *user, id("SUDO_GID").value_or(-1));
  }
}

Fd create_output(const std::string& path) {
  if (path == "-") return Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (is_special_file(path)) return open_file(path, O_WRONLY);
  if (rename(path.c_str(), (path + ".old").c_str()) != 0 && errno != ENOENT) return Fd();
  // It holds kernel addresses and keys. O_EXCL also refuses a link that somebody planted.
  Fd fd = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (fd) give_to_sudo_user(fd);
  return fd;
}

}  // namespace

void check_output_path(const std::string& path) {
  if (path == "-") {
    if (isatty(STDOUT_FILENO) == 0) return;
    throw Error("will not write a trace to a terminal", "redirect stdout, or name a file with -o");
  }
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw write_error(path, EISDIR);
  const Path folder = Path(path).has_parent_path() ? Path(path).parent_path() : ".";
  if (access((is_special_file(path) ? Path(path) : folder).c_str(), W_OK) != 0) {
    throw write_error(path, errno);
  }
}

Output::Output(std::string path) : path_(std::move(path)), fd_(create_output(path_)) {
  if (!fd_) throw write_error(path_, errno);
  writer_.emplace([this](std::span<const char> bytes) { write_bytes(bytes); });
}

void Output::write_bytes(std::span<const char> bytes) {
  if (!write_all(fd_.get(), bytes)) throw write_error(path_, errno);
}

// Pipes and some devices cannot be synced.
void Output::sync() {
  if (fdatasync(fd_.get()) != 0 && errno != EINVAL && errno != EROFS)
    throw write_error(path_, errno);
}

void Output::write(Event event, const EventSink& written) {
  constexpr size_t kMaxQueued = size_t{32} << 20;
  // These are few, and the rest of the trace cannot be read without them.
  const bool vital = event.type() == RT_EVENT_end || event.type() == RT_EVENT_symbol ||
                     event.type() == RT_EVENT_probe || event.type() == RT_EVENT_loss;
  if (!vital && queued_bytes_ > (dropped_ == 0 ? kMaxQueued : kMaxQueued / 2)) {
    if (dropped_++ == 0) dropped_since_ = event.time();
    return;
  }
  if (dropped_ != 0) {
    OwnedEvent loss =
        loss_event(RT_LOSS_OUTPUT_STALLED, Hook::none, std::exchange(dropped_, 0), dropped_since_);
    loss.header().time = event.header().time;
    batch_.append(loss.view());
    written(loss.view());
  }
  batch_.append(event);
  constexpr uint8_t kLogError = 3;
  const auto* log = event.as<event::Log>();
  urgent_ |= event.has(RT_URGENT) || (log != nullptr && log->level <= kLogError);
  written(event);
  if (batch_.bytes().size() > (size_t{1} << 20)) hand_over();
}

void Output::hand_over() {
  const auto batch = std::make_shared<const EventBuffer>(std::exchange(batch_, {}));
  queued_bytes_ += batch->bytes().size();
  worker_.submit([this, batch] {
    batch->for_each([&](Event event) { writer_->write(event); });
    writer_->flush();
    // A slow disk is better spent on catching up.
    if ((queued_bytes_ -= batch->bytes().size()) == 0) sync();
  });
  urgent_ = false;
  handed_over_ = monotonic_now();
}

void Output::pump() {
  worker_.backlog();
  if (!batch_.empty() && (urgent_ || monotonic_now() - handed_over_ >= 250ms)) hand_over();
}

void Output::flush() {
  hand_over();
  size_t left = SIZE_MAX;
  Time progressed{};
  while (const size_t backlog = worker_.backlog()) {
    if (std::exchange(left, backlog) != backlog) progressed = monotonic_now();
    if (monotonic_now() - progressed > 30s) {
      stuck_ = true;
      throw Error("writing " + path_ + " is stuck", "keep the trace off the device under test");
    }
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace rdmatrace
