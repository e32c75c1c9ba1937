// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/reader_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"

namespace rdmatrace {
namespace {

// A packet is "SCOPE\nKEY\nVALUE", or one byte for the end of a round.
constexpr size_t kMaxValuePacket = 8192;

[[noreturn]] void serve_as_reader(int channel, const std::function<void(const ValueSink&)>& read,
                                  bool repeats) {
  dup2(channel, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  prctl(PR_SET_NAME, "rdmatrace-read");
  char start = 0;
  // Its working directory would keep a file system from being unmounted.
  if (chdir("/") != 0) _exit(1);
  try {
    do {
      if (recv(STDIN_FILENO, &start, 1, 0) != 1) _exit(1);
      read([](const std::string& scope, const std::string& key, const std::string& value) {
        const std::string packet = scope + '\n' + key + '\n' + value;
        const size_t size = std::min(packet.size(), kMaxValuePacket);
        if (send(STDIN_FILENO, packet.data(), size, MSG_NOSIGNAL) < 0) _exit(1);
      });
    } while (repeats && send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) == 1);
  } catch (...) {
    _exit(1);  // Unwinding any further would run the recorder's destructors.
  }
  _exit(0);
}

}  // namespace

ReaderProcess::ReaderProcess(const std::function<void(const ValueSink&)>& read, Rounds rounds)
    : rounds_(rounds) {
  std::array<int, 2> ends{-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  channel_ = Fd(ends[0]);
  const Fd other_end(ends[1]);
  if (!paired || (pid_ = fork()) < 0)
    throw Error("cannot start a reader: " + error_text(errno), "");
  if (pid_ == 0) serve_as_reader(other_end.get(), read, rounds == Rounds::many);
}

ReaderProcess::~ReaderProcess() {
  if (!has_ended()) kill(pid_, SIGKILL);
}

bool ReaderProcess::has_ended() {
  ended_ = ended_ || waitpid(pid_, nullptr, WNOHANG) != 0;
  return ended_;
}

void ReaderProcess::receive(const ValueSink& sink) {
  std::string packet(kMaxValuePacket, '\0');
  const ssize_t got = recv(channel_.get(), packet.data(), packet.size(), 0);
  reading_ = got > 1;
  if (got == 1) return;
  if (got <= 0) {
    // Only its exit closes the other end, so this wait is short.
    int status = 0;
    finished_ = waitpid(pid_, &status, 0) == pid_ && status == 0;
    ended_ = true;
    channel_ = Fd();
    return;
  }
  packet.resize(got);
  const size_t key = packet.find('\n') + 1;
  const size_t value = packet.find('\n', key) + 1;
  sink(packet.substr(0, key - 1), packet.substr(key, value - key - 1), packet.substr(value));
}

void ReaderProcess::collect(std::span<ReaderProcess* const> readers, Patience patience,
                            const ValueSink& sink) {
  std::vector<pollfd> channels;
  for (ReaderProcess* reader : readers) {
    if (!std::exchange(reader->reading_, true)) send(reader->channel_.get(), "", 1, MSG_NOSIGNAL);
    channels.push_back({reader->channel_.get(), POLLIN, 0});
  }
  const Time deadline = monotonic_now() + patience.total;
  const auto is_open = [](const pollfd& channel) { return channel.fd >= 0; };
  while (std::any_of(channels.begin(), channels.end(), is_open)) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::min(patience.silence, deadline - monotonic_now()));
    if (wait.count() <= 0) break;
    if (poll(channels.data(), channels.size(), static_cast<int>(wait.count())) == 0) break;
    for (size_t i = 0; i < readers.size(); ++i) {
      if (std::exchange(channels[i].revents, 0) != 0) readers[i]->receive(sink);
      if (!readers[i]->reading_) channels[i].fd = -1;
    }
  }
  for (ReaderProcess* reader : readers) {
    if (reader->rounds_ == Rounds::one) reader->channel_ = Fd();
  }
}

}  // namespace rdmatrace
