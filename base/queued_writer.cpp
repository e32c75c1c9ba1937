// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/queued_writer.h"

#include <fcntl.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/files.h"

namespace rdmatrace {

struct QueuedWriter::State {
  Fd fd;
  size_t room = 0;
  GapNote gap_note;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> messages;  // the first is being written
  size_t bytes = 0;
  uint64_t dropped = 0;
  Time progressed{};
  bool closed = false;

  void push(std::string message) {
    if (messages.empty()) progressed = monotonic_now();
    bytes += message.size();
    messages.push_back(std::move(message));
  }

  void note_gap() {
    if (dropped != 0) push(gap_note(std::exchange(dropped, 0)));
  }

  void run() {
    // Small enough for a serial console to show progress.
    constexpr size_t kPiece = 1024;
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return closed || !messages.empty(); });
      if (closed) return;
      for (std::string_view rest = messages.front(); !rest.empty() && !closed;) {
        const std::string_view piece = rest.substr(0, kPiece);
        rest.remove_prefix(piece.size());
        lock.unlock();
        write_all(fd.get(), piece);
        lock.lock();
        progressed = monotonic_now();
      }
      bytes -= messages.front().size();
      messages.pop_front();
      if (messages.empty()) note_gap();
      changed.notify_all();
    }
  }
};

QueuedWriter::QueuedWriter(int fd, size_t room, GapNote gap_note)
    : state_(std::make_shared<State>()) {
  state_->fd = Fd(fcntl(fd, F_DUPFD_CLOEXEC, 3));
  state_->room = room;
  state_->gap_note = std::move(gap_note);
  std::thread([state = state_] { state->run(); }).detach();
}

QueuedWriter::~QueuedWriter() {
  const std::lock_guard lock(state_->mutex);
  state_->closed = true;
  state_->changed.notify_all();
}

void QueuedWriter::write(std::string_view message) {
  const std::lock_guard lock(state_->mutex);
  // Once dropping, it waits for real room, or a slow reader would get a note for each message.
  const size_t room = state_->dropped == 0 ? state_->room : state_->room / 2;
  if (!state_->messages.empty() && state_->bytes + message.size() > room) {
    ++state_->dropped;
    return;
  }
  state_->note_gap();
  state_->push(std::string(message));
  state_->changed.notify_all();
}

void QueuedWriter::lift_limit() {
  const std::lock_guard lock(state_->mutex);
  state_->room = SIZE_MAX;
}

bool QueuedWriter::flush(Duration patience) {
  std::unique_lock lock(state_->mutex);
  return state_->changed.wait_for(lock, patience, [&] { return state_->messages.empty(); });
}

Duration QueuedWriter::stalled_for() const {
  const std::lock_guard lock(state_->mutex);
  return state_->messages.empty() ? Duration() : monotonic_now() - state_->progressed;
}

}  // namespace rdmatrace
