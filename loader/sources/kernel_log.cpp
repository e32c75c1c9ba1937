// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/kernel_log.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/strings.h"
#include "loader/probes/accounting.h"
#include "loader/sources/settings.h"

namespace rdmatrace {
namespace {

// No system call reads the log's clock, and writing a line to find out would show in dmesg.
// But perf stamps its records with it, and makes one whenever a thread sets its name.
std::optional<Duration> measure_log_offset() {
  perf_event_attr attributes{};
  attributes.size = sizeof(attributes);
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.comm = 1;
  const Fd event(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return std::nullopt;
  const Mapping pages(event.get(), 2 * system_page_size());
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());

  std::optional<Duration> best;
  Duration narrowest = Duration::max();
  for (int tries = 0; tries < 4; ++tries) {
    const Time before = monotonic_now();
    prctl(PR_SET_NAME, name.data());
    const Time after = monotonic_now();
    const uint64_t head =
        __atomic_load_n(&pages.as<perf_event_mmap_page>()->data_head, __ATOMIC_ACQUIRE);
    if (head == 0 || head > system_page_size() || after - before >= narrowest) continue;
    narrowest = after - before;
    const uint64_t stamp = pages.as<uint64_t>()[(system_page_size() + head) / sizeof(uint64_t) - 1];
    best = before + narrowest / 2 - to_time(stamp);
  }
  return best;
}

}  // namespace

// "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT", then lines of properties.
std::optional<OwnedEvent> parse_kmsg_record(const RecordingProfiles& profiles,
                                            std::string_view record) {
  const size_t semicolon = record.find(';');
  const auto fields = split(record.substr(0, semicolon), ",");
  if (semicolon == std::string_view::npos || fields.size() < 3) return std::nullopt;
  const auto priority = parse_number<unsigned>(fields[0]);
  const auto sequence = parse_number<uint64_t>(fields[1]);
  const auto microseconds = parse_number<uint64_t>(fields[2]);
  if (!priority || !sequence || !microseconds) return std::nullopt;
  const std::string_view text = record.substr(semicolon + 1);
  Builder<event::Log> log;
  log->log_time_ns = *microseconds * 1000;
  log->sequence = *sequence;
  log->level = *priority % 8;
  log->facility = *priority / 8;
  log.set(&event::Log::text, without_secrets(profiles, unescape(text.substr(0, text.find('\n')))));
  return log;
}

KernelLog::KernelLog(const RecordingProfiles& profiles)
    : profiles_(profiles),
      kmsg_(open_file("/dev/kmsg", O_RDONLY | O_NONBLOCK)),
      last_line_(monotonic_now()) {
  if (!kmsg_) {
    throw Error("cannot read the kernel log: /dev/kmsg: " + error_text(errno),
                "in a container, pass it in with --device /dev/kmsg");
  }
  lseek(kmsg_.get(), 0, SEEK_END);
}

OwnedEvent KernelLog::compare_clocks() {
  offset_ = measure_log_offset().value_or(offset_);
  const Time now = monotonic_now();
  Builder<event::Clock> clock(now);
  clock->log_time_ns = (now - offset_).count();
  clock->wall_time_us = std::chrono::duration_cast<std::chrono::microseconds>(
                            std::chrono::system_clock::now().time_since_epoch())
                            .count();
  return clock;
}

void KernelLog::drain(const EventSink& sink) {
  constexpr int kLinesPerDrain = 10000;
  std::array<char, 8192> buffer;  // NOLINT(*-member-init): filled by read
  for (int lines = 0; lines < kLinesPerDrain; ++lines) {
    const ssize_t size = read(kmsg_.get(), buffer.data(), buffer.size());
    const bool overrun = size < 0 && errno == EPIPE;
    if (size <= 0 && !overrun) return;
    const auto lost = [&](uint64_t count, Time until) {
      OwnedEvent loss = loss_event(RT_LOSS_LOG_OVERRUN, Hook::none, count, last_line_);
      loss.header().time = until.count();
      sink(loss.view());
    };
    if (overrun && !next_sequence_) lost(0, monotonic_now());
    std::optional<OwnedEvent> line =
        overrun ? std::nullopt
                : parse_kmsg_record(profiles_, {buffer.data(), static_cast<size_t>(size)});
    if (!line) continue;
    const event::Log& log = *line->view().as<event::Log>();
    const Time time =
        std::min(std::max(to_time(log.log_time_ns) + offset_, last_line_), monotonic_now());
    if (next_sequence_ && log.sequence > *next_sequence_)
      lost(log.sequence - *next_sequence_, time);
    next_sequence_ = log.sequence + 1;
    last_line_ = time;
    line->header().time = time.count();
    sink(line->view());
  }
}

}  // namespace rdmatrace
