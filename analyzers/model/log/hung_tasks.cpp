// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/log/hung_tasks.h"

#include <algorithm>

#include "analyzers/model/log/episodes.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

// By the function's name, since it may be built in.
bool starts_like(std::string_view frame, std::string_view starts) {
  frame.remove_prefix(std::min(frame.find_first_not_of('_'), frame.size()));
  const auto all = split(starts, " ");
  return std::any_of(all.begin(), all.end(),
                     [&](std::string_view start) { return frame.starts_with(start); });
}

std::string other_prefixes() {
  std::string all = "cma_ ucma_ iw_cm cm_destroy rtrs_";
  for (const Driver* driver : all_drivers()) all.append(" ").append(driver->function_prefixes);
  for (const Protocol* protocol : all_protocols())
    all.append(" ").append(protocol->function_prefixes);
  return all;
}

}  // namespace

std::string HungTask::rdma_function() const {
  static const std::array<std::string, 3> tiers{"ib_drain_qp", "ib_ rdma_", other_prefixes()};
  for (const std::string& starts : tiers) {
    for (const std::string& frame : stack.frames) {
      if (starts_like(frame, starts)) return frame.substr(0, frame.find('+'));
    }
  }
  return "";
}

bool HungTask::has_returned(const Feed& feed) const {
  const auto thread = feed.threads().find(stack.thread);
  return call != 0 && (thread == feed.threads().end() ||
                       std::none_of(thread->second.begin(), thread->second.end(),
                                    [&](const Call& open) { return open.header().call == call; }));
}

HungTasks::HungTasks(Model& model) {
  model.log.heard.listen([this, &model](const LogLine& line) {
    if (line.kind == Message::Kind::hung_task) return start(model.feed, line);
    if (reading_) go_on(line);
  });
}

void HungTasks::start(const Feed& feed, const LogLine& line) {
  // Others make way first, and then the middle: the first tells most, and the last is still true.
  constexpr size_t kMaxTasks = 4096;
  if (!tasks_.empty() && tasks_.back().rdma_function().empty()) tasks_.pop_back();
  if (tasks_.size() == kMaxTasks) tasks_.erase(tasks_.end() - 64);
  // In "NAME:PID" the name may hold colons too.
  const std::string task = line.value("task");
  const size_t colon = std::min(task.rfind(':'), task.size());
  const auto thread =
      parse_number<uint32_t>(std::string_view(task).substr(std::min(colon + 1, task.size())))
          .value_or(0);
  const auto calls = feed.threads().find(thread);
  const bool traced = calls != feed.threads().end() && !calls->second.empty();
  tasks_.push_back({line,
                    {line.time, thread, RT_AT_HUNG_TASK, task.substr(0, colon)},
                    traced ? calls->second.back().header().call : 0});
  reading_ = true;
  traces_ = 0;
}

void HungTasks::go_on(const LogLine& line) {
  constexpr size_t kMaxFrames = 64;
  HungTask& task = tasks_.back();
  const std::optional<Interval> gap = interval(task.line, line);
  traces_ += line.kind == Message::Kind::call_trace ? 1 : 0;
  reading_ = line.kind != Message::Kind::oops && traces_ <= 1 &&
             task.stack.frames.size() < kMaxFrames &&
             !(gap && gap->at_least() > std::chrono::seconds(5));
  if (reading_ && line.kind == Message::Kind::frame)
    task.stack.frames.emplace_back(trim(line.text));
}

}  // namespace rdmatrace
