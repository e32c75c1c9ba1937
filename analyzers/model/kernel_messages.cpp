// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/kernel_messages.h"

#include <fmt/format.h>

#include <algorithm>

#include "traces/strings.h"

namespace rdmatrace {
namespace {

struct Wording {
  Message::Kind kind;
  // Must match from the start of the line. {name} captures; {} skips.
  std::string_view pattern;
};

using Kind = Message::Kind;
constexpr std::array<Wording, 19> kWordings{{
    {Kind::test_start, "run blktests {test} at "},
    {Kind::keep_alive_expired, "nvmet: ctrl {cntlid} keep-alive timer ({seconds} seconds) expired"},
    {Kind::bogus_invalidation, "nvme {controller}: Bogus remote invalidation for rkey {key}"},
    {Kind::hung_task, "INFO: task {task} blocked for more than "},
    {Kind::oops, "WARNING: CPU: {} PID: {thread} at {where}"},
    {Kind::oops, "WARNING: {where}, CPU#{}/{thread}"},
    {Kind::oops, "WARNING: {what}"},
    {Kind::oops, "BUG: {what}"},
    {Kind::oops, "watchdog: BUG: {what}"},
    {Kind::oops, "kernel BUG at {where}"},
    {Kind::oops, "Oops: {what}"},
    {Kind::oops, "Internal error: {what}"},
    {Kind::oops, "Unable to handle kernel {what}"},
    {Kind::oops, "general protection fault{}"},
    {Kind::oops, "UBSAN: {what}"},
    {Kind::oops, "Kernel panic - not syncing: {what}"},
    {Kind::oops, "INFO: trying to register non-static key"},
    {Kind::oops, "BUG {} ({}): {what}"},
    {Kind::oops_end, "---[ end "},
}};

bool match(std::string_view pattern, std::string_view text,
           std::map<std::string, std::string>& values) {
  for (;;) {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    if (!text.starts_with(literal)) return false;
    if (literal.size() == pattern.size()) return true;
    text.remove_prefix(literal.size());
    const size_t close = pattern.find('}');
    const std::string name(pattern.substr(literal.size() + 1, close - literal.size() - 1));
    pattern.remove_prefix(close + 1);
    const size_t end =
        pattern.empty() ? text.size() : text.find(pattern.substr(0, pattern.find('{')));
    if (end == std::string_view::npos) return false;
    if (!name.empty()) values[name] = text.substr(0, end);
    text.remove_prefix(end);
  }
}

bool is_about_rdma_or_storage(std::string_view text) {
  static const auto words = split(
      "nvme|rdma|rxe|siw|infiniband|ib_|iw_|mlx|cxgb|bnxt|srp|iser|"
      "scsi host|I/O error|MR pool|QP",
      "|");
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return contains(text, word); });
}

}  // namespace

std::string Message::quoted() const {
  return fmt::format("[{:5}.{:06}] {}", log_time_ns / 1'000'000'000, log_time_ns / 1000 % 1'000'000,
                     text);
}

std::string Message::value(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

void recognize(Message& message) {
  for (const Wording& wording : kWordings) {
    if (match(wording.pattern, message.text, message.values)) {
      message.kind = wording.kind;
      // In "NAME/PID" the name may hold slashes too.
      if (const auto thread = message.values.find("thread"); thread != message.values.end()) {
        thread->second.erase(0, thread->second.rfind('/') + 1);
      }
      return;
    }
    message.values.clear();
  }
}

KernelMessages::KernelMessages(Feed& feed) {
  feed.on<event::Log>([this](const event::Log& log) { add(log); });
}

void KernelMessages::add(const event::Log& log) {
  Message message{
      Kind::other, time_of(log), log.log_time_ns, log.level, std::string(text_of(log, log.text)),
      {}};
  recognize(message);
  
  // Anybody with access can write to the log, but never as facility 0.
  if (log.facility != 0) return;
  for (const Handler& handler : handlers_) handler(message);
  if (message.kind == Kind::other && !is_about_rdma_or_storage(message.text)) return;
  constexpr size_t kMaxKept = 50000;
  if (kept_.size() == kMaxKept) kept_.pop_front();
  if (!kept_.empty()) message.time = std::max(message.time, kept_.back().time);
  kept_.push_back(std::move(message));
}

std::vector<const Message*> KernelMessages::between(Time from, Time to) const {
  std::vector<const Message*> lines;
  auto line = std::partition_point(kept_.begin(), kept_.end(),
                                   [&](const Message& message) { return message.time < from; });
  for (; line != kept_.end() && line->time <= to; ++line) lines.push_back(&*line);
  return lines;
}



}  // namespace rdmatrace
