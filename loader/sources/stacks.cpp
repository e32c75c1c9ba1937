// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/stacks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStillFor = 40ms;

struct ThreadStatus {
  std::string name;
  char state = 'X';
};

Path thread_file(uint32_t thread, std::string_view name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

// "TID (NAME) STATE ..."; a worker's name ends in +QUEUE while it runs an item.
ThreadStatus read_status(uint32_t thread) {
  const std::string stat = read_value(thread_file(thread, "stat"));
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (open == std::string::npos || close == std::string::npos || close + 2 >= stat.size())
    return {};
  return {stat.substr(open + 1, close - open - 1), stat[close + 2]};
}

bool warns_of_runnable_threads() {
  const std::string release = read_value("/proc/sys/kernel/osrelease");
  const auto parts = split(release, ".-");
  return parts.size() < 2 || std::pair(parse_number<int>(parts[0]).value_or(0),
                                       parse_number<int>(parts[1]).value_or(0)) < std::pair(6, 10);
}

bool mentions(std::string_view text, const std::vector<std::string>& words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return contains(text, word); });
}

OwnedEvent describe_thread(uint32_t thread, rt_occasion occasion, const ThreadStatus& status,
                           const std::string& frames) {
  Builder<event::Stack> stack;
  stack->thread = thread;
  stack->occasion = occasion;
  stack.set(&event::Stack::task, status.name)
      .set(&event::Stack::task_state, std::string(1, status.state))
      .set(&event::Stack::frames, frames);
  return stack;
}

}  // namespace

char thread_state(uint32_t thread) { return read_status(thread).state; }

StackSampler::StackSampler(const RecordingProfiles& profiles, Post post)
    : workqueues_{"+ib-comp", "+ib_", "+iw_", "+rdma"},
      frames_{"ib_", "rdma", "scsi", "blk", "bio", "dm_", "dio_"},
      post_(std::move(post)),
      only_sleepers_(warns_of_runnable_threads()) {
  for (const RecordingProfile& profile : profiles) {
    for (const std::string_view queue : profile.workqueues)
      workqueues_.push_back(fmt::format("+{}", queue));
    frames_.insert(frames_.end(), profile.frames.begin(), profile.frames.end());
  }
}

Duration StackSampler::watch(uint32_t thread) {
  if (sleeps_.size() > 4096) sleeps_.clear();
  const std::string status = read_value(thread_file(thread, "status"));
  const std::string switches =
      status.substr(std::min(status.find("voluntary_ctxt_switches"), status.size()));
  Sleep& sleep = sleeps_[thread];
  if (sleep.switches != switches || switches.empty() || contains(status, "State:\tR"))
    sleep = {switches, monotonic_now()};
  return monotonic_now() - sleep.since;
}

// Each line is "[<0>] FRAME".
std::string StackSampler::read_frames(uint32_t thread) {
  const Fd stack = open_file(thread_file(thread, "stack"), O_RDONLY);
  std::array<char, 8192> buffer{};
  // The last look comes as close to the reading as can be.
  if (only_sleepers_ && (watch(thread) < kStillFor || thread_state(thread) == 'R')) return "";
  const ssize_t size = read(stack.get(), buffer.data(), buffer.size());
  std::string frames;
  for (const std::string_view line :
       split({buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, "\n")) {
    frames.append(frames.empty() ? "" : "\n").append(line.substr(line.find(' ') + 1));
  }
  return frames;
}

void StackSampler::sample(uint32_t thread, rt_occasion occasion) {
  // A short sleep may end during the reading, so few of those are risked.
  if (only_sleepers_ && watch(thread) < 1s && thread_state(thread) != 'X') {
    if (monotonic_now() - last_short_sleep_ < 1s) return;
    if (watch(thread) < kStillFor) std::this_thread::sleep_for(kStillFor);
    if (watch(thread) >= kStillFor) last_short_sleep_ = monotonic_now();
  }
  const ThreadStatus status = read_status(thread);
  post_(describe_thread(thread, occasion, status, read_frames(thread)));
}

void StackSampler::sample_blocked_workers(rt_occasion occasion) {
  std::vector<uint32_t> threads;
  for (const Path& process : list_directory("/proc")) {
    if (!parse_number<uint32_t>(process.filename().string())) continue;
    for (const Path& task : list_directory(process / "task")) {
      const uint32_t thread = parse_number<uint32_t>(task.filename().string()).value_or(0);
      const ThreadStatus status = read_status(thread);
      if (status.state != 'D' && !mentions(status.name, workqueues_)) continue;
      threads.push_back(thread);
      if (only_sleepers_) watch(thread);
    }
  }
  if (only_sleepers_ && !threads.empty()) std::this_thread::sleep_for(250ms);
  int room = 128;
  for (const uint32_t thread : threads) {
    const ThreadStatus status = read_status(thread);
    const std::string frames = read_frames(thread);
    if (!mentions(status.name, workqueues_) && !mentions(frames, frames_)) continue;
    post_(describe_thread(thread, occasion, status, frames));
    if (--room == 0) return;
  }
}

}  // namespace rdmatrace
