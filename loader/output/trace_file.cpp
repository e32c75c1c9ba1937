// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/trace_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <istream>

#include "base/strings.h"
#include "traces/format/reader.h"
#include "traces/format/splice.h"

namespace rdmatrace {
namespace {

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  const std::string message =
      "cannot write " + (path == "-" ? "the trace to stdout" : path) + ": " + error_text(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    throw DiskFull(
        message,
        "free some space, or name another place with -o; what was written can be analyzed");
  }
  throw Error(message, error == EPIPE ? "its reader has gone; what that received can be analyzed"
                                      : "name a writable file with -o");
}

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// Without this, a crash can take the file's name with it.
void sync_name(const Path& path) {
  if (const Fd folder = open_file(folder_of(path), O_RDONLY | O_DIRECTORY)) fsync(folder.get());
}

void refuse_busy_trace(const std::string& path) {
  const Fd fd = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (fd && flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another recorder is writing " + path, "name another file with -o");
  }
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

// It holds kernel addresses and keys. O_EXCL also refuses a link that somebody planted.
Fd create_private(const std::string& path) {
  Fd fd = open_file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
  if (!fd) fail_to_write(path, errno);
  give_to_sudo_user(fd);
  flock(fd.get(), LOCK_EX | LOCK_NB);
  return fd;
}

Fd create_output(const std::string& path) {
  if (is_stream(path)) {
    Fd fd = path == "-" ? Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(path, O_WRONLY);
    if (!fd) fail_to_write(path, errno);
    return fd;
  }
  refuse_busy_trace(path);
  if (rename(path.c_str(), (path + ".old").c_str()) != 0 && errno != ENOENT) {
    fail_to_write(path, errno);
  }
  Fd fd = create_private(path);
  sync_name(path);
  return fd;
}

void read_back(const Fd& fd, const std::string& path, uint64_t offset, std::span<char> into) {
  while (!into.empty()) {
    const ssize_t got = pread(fd.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got <= 0) {
      throw Error("cannot read " + path + " back: " + (got < 0 ? error_text(errno) : "it shrank"),
                  "leave the file alone while it is recorded, and keep it on a sound disk");
    }
    into = into.subspan(got);
    offset += got;
  }
}

// The first bytes of a file, without moving its offset.
class FilePrefix : public std::streambuf {
 public:
  FilePrefix(const Fd& fd, const std::string& path, uint64_t end)
      : fd_(fd), path_(path), end_(end) {}

 private:
  int_type underflow() override {
    if (offset_ == end_) return traits_type::eof();
    buffer_.resize(std::min<uint64_t>(end_ - offset_, 65536));
    read_back(fd_, path_, offset_, buffer_);
    offset_ += buffer_.size();
    setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
    return traits_type::to_int_type(buffer_[0]);
  }

  const Fd& fd_;
  const std::string& path_;
  uint64_t end_;
  uint64_t offset_ = 0;
  std::vector<char> buffer_;
};

}  // namespace

bool is_stream(const std::string& path) {
  struct stat status {};
  return path == "-" || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

void check_output_path(const std::string& path) {
  if (path == "-") {
    if (isatty(STDOUT_FILENO) == 0) return;
    throw Error("will not write a trace to a terminal", "redirect stdout, or name a file with -o");
  }
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail_to_write(path, EISDIR);
  if (access((is_stream(path) ? Path(path) : folder_of(path)).c_str(), W_OK) != 0) {
    fail_to_write(path, errno);
  }
  if (!is_stream(path)) refuse_busy_trace(path);
}

Fd wait_for_reader(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && !std::filesystem::is_fifo(path, ignored)) return Fd();
  Fd fd = create_output(path);
  pollfd writable{fd.get(), POLLOUT, 0};
  poll(&writable, 1, -1);
  return fd;
}

TraceFile::TraceFile(const std::string& path) : TraceFile(path, create_output(path)) {}

TraceFile::TraceFile(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {
  write(file_header());
}

void TraceFile::write(std::span<const char> bytes) {
  if (!write_all(fd_.get(), bytes)) fail_to_write(path_, errno);
  size_ += bytes.size();
}

void TraceFile::append(std::span<const char> chunks) {
  constexpr uint64_t kLastWords = 256;
  constexpr uint64_t kBlock = 4096;
  const uint64_t needed = size_ + chunks.size() + kLastWords;
  if (needed > reserved_) {
    reserved_ = (needed / kBlock + 1) * kBlock;
    // Streams and some file systems cannot set room aside, and do without.
    if (fallocate(fd_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_),
                  static_cast<off_t>(reserved_ - size_)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT)) {
      fail_to_write(path_, errno);
    }
  }
  std::string numbered(chunks.begin(), chunks.end());
  uint64_t next = sequence_;
  renumber_chunks(numbered, next);
  write(numbered);
  sequence_ = next;
}

// Pipes and some devices cannot be synced.
void TraceFile::sync() const {
  if (fdatasync(fd_.get()) != 0 && errno != EINVAL && errno != EROFS) fail_to_write(path_, errno);
}

void TraceFile::end_on_full_disk(Time time) {
  Builder<event::End> end(time);
  end->reason = RT_END_DISK_FULL;
  end->status = -1;
  ChunkPacker packer;
  const ChunkInfo info{sequence_, false, std::endian::native == std::endian::big};
  if (write_all(fd_.get(), packer.pack(info, end.view().bytes()))) fdatasync(fd_.get());
}

void TraceFile::replay(uint64_t end, const EventSink& sink) const {
  FilePrefix prefix(fd_, path_, end);
  std::istream stream(&prefix);
  // Or the stream would swallow what the prefix throws.
  stream.exceptions(std::ios::badbit);
  TraceReader reader(stream, path_);
  while (const std::optional<Event> event = reader.next()) sink(*event);
}

void TraceFile::append_from(const TraceFile& other, uint64_t begin, uint64_t end) {
  std::vector<char> bytes;
  while (begin < end) {
    bytes.resize(std::min<uint64_t>(end - begin, kMaxChunkSize + (kMaxChunkSize >> 4)));
    read_back(other.fd_, other.path_, begin, bytes);
    uint64_t chunks = 0;
    bytes.resize(renumber_chunks(bytes, chunks));
    if (chunks == 0) {
      throw Error(other.path_ + " has changed under the recorder", "keep it on a sound disk");
    }
    append(bytes);
    begin += bytes.size();
  }
}

TraceFile TraceFile::make_successor() const {
  remove_successor();
  return {path_, create_private(successor_path())};
}

void TraceFile::replace_with(TraceFile successor) {
  successor.sync();
  if (rename(successor_path().c_str(), path_.c_str()) != 0) fail_to_write(path_, errno);
  *this = std::move(successor);
  sync_name(path_);
}

void TraceFile::remove_successor() const { unlink(successor_path().c_str()); }

}  // namespace rdmatrace
