// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/stacks.h"

#include <fmt/format.h>

#include <algorithm>

#include "traces/strings.h"

namespace rdmatrace {
namespace {

struct ThreadStatus {
  std::string name;
  char state = 'X';
};

// "TID (NAME) STATE ..."; a worker's name ends in +QUEUE while it runs an item.
ThreadStatus read_status(uint32_t thread) {
  const std::string stat = read_value(fmt::format("/proc/{0}/task/{0}/stat", thread));
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (open == std::string::npos || close == std::string::npos || close + 2 >= stat.size())
    return {};
  return {stat.substr(open + 1, close - open - 1), stat[close + 2]};
}

// Each line is "[<0>] FRAME".
std::string read_frames(uint32_t thread) {
  const std::string text = read_value(fmt::format("/proc/{0}/task/{0}/stack", thread));
  std::string frames;
  for (const std::string_view line : split(text, "\n")) {
    frames.append(frames.empty() ? "" : "\n").append(line.substr(line.find(' ') + 1));
  }
  return frames;
}

bool mentions(std::string_view text, std::string_view words) {
  const auto parts = split(words, " ");
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return contains(text, part); });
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

OwnedEvent stack_event(uint32_t thread, rt_occasion occasion) {
  const ThreadStatus status = read_status(thread);
  return describe_thread(thread, occasion, status, read_frames(thread));
}

void post_blocked_workers(rt_occasion occasion, const Post& post) {
  int room = 128;
  for (const Path& process : list_directory("/proc")) {
    if (!parse_number<uint32_t>(process.filename().string())) continue;
    for (const Path& task : list_directory(process / "task")) {
      const uint32_t thread = parse_number<uint32_t>(task.filename().string()).value_or(0);
      const ThreadStatus status = read_status(thread);
      const bool worker = mentions(status.name, "+ib-comp +ib_ +iw_ +rdma +rxe +nvme +srp");
      if (status.state != 'D' && !worker) continue;
      const std::string frames = read_frames(thread);
      if (!worker && !mentions(frames, "ib_ rdma rxe siw nvme srp iser scsi blk bio dm_ dio_")) {
        continue;
      }
      post(describe_thread(thread, occasion, status, frames));
      if (--room == 0) return;
    }
  }
}

}  // namespace rdmatrace
