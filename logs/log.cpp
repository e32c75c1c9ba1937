// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/log.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "logs/entries.h"
#include "logs/text.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

bool is_stamped(const Entry& entry) {
  return entry.prefix.clock != LogClock::none && entry.prefix.form == Prefix::Form::absolute;
}

// As from `journalctl -r` or tac.
void put_oldest_first(std::deque<Entry>& entries) {
  size_t forward = 0;
  size_t back = 0;
  for (size_t i = 1; i < entries.size(); ++i) {
    if (!is_stamped(entries[i - 1]) || !is_stamped(entries[i])) continue;
    forward += entries[i].prefix.time > entries[i - 1].prefix.time ? 1 : 0;
    back += entries[i].prefix.time < entries[i - 1].prefix.time ? 1 : 0;
  }
  if (back > 1 && back > 10 * forward) std::reverse(entries.begin(), entries.end());
}

// A thread holds the same log in the report, and again in each reply.
void drop_requoted(std::deque<Entry>& entries) {
  if (std::all_of(entries.begin(), entries.end(),
                  [&](const Entry& entry) { return entry.depth == entries.front().depth; }))
    return;
  std::map<std::pair<Duration, std::string_view>, size_t> depths;
  for (Entry& entry : entries) {
    constexpr size_t kNeverWrapped = 20;
    if (!is_stamped(entry)) continue;
    const auto first = depths.try_emplace(
        {entry.prefix.time, entry.prefix.text.substr(0, kNeverWrapped)}, entry.depth);
    entry.prefix.foreign = first.first->second != entry.depth;
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.prefix.foreign; });
}

// Gives each machine and each boot a log of its own.
class Separator {
 public:
  void add(const Entry& entry) {
    const Prefix& prefix = entry.prefix;
    if (entry.after_heading) open_.clear();
    const Key key{prefix.clock, prefix.host};
    auto found = open_.find(key);
    Duration time = prefix.time;
    if (found != open_.end()) {
      Open& open = found->second;
      // New Year's night, in a form without years.
      if (!prefix.has_year && open.last - (time + open.years) > 24h * 300 &&
          open.years < kYear * 99)
        open.years += kYear;
      time = prefix.form == Prefix::Form::step ? std::min(open.last + time, kYear * 250)
                                               : time + (prefix.has_year ? 0s : open.years);
      // CPUs may log slightly out of order.
      const Duration slack = prefix.form == Prefix::Form::minute ? 1min : 1s;
      if (time + slack < open.last || entry.prefix.text.starts_with("Linux version ")) {
        open_.erase(found);
        found = open_.end();
        time = prefix.time;
      }
    }
    if (found == open_.end()) {
      found = open_.emplace(key, Open{logs_.size()}).first;
      logs_.push_back({prefix.clock, {}, {}, std::string(prefix.host)});
    }
    found->second.last = time;
    TextLog& log = logs_[found->second.log];
    log.resolution = std::max(log.resolution, prefix.resolution);
    log.lines.push_back({time,
                         prefix.form == Prefix::Form::minute ? std::optional(0ns) : std::nullopt,
                         prefix.level, entry.kind, prefix.text});
  }

  std::vector<TextLog> take() { return std::move(logs_); }

 private:
  static constexpr Duration kYear = 24h * 366;
  using Key = std::pair<LogClock, std::string_view>;
  struct Open {
    size_t log;
    Duration last{};
    Duration years{};
  };

  std::map<Key, Open> open_;
  std::vector<TextLog> logs_;
};

// `dmesg -H` does not tell the second at which a minute's lines begin: they go in its middle.
void place_minutes(std::deque<TextLog::Line>& lines) {
  const auto starts = [](const TextLog::Line& line) { return line.blur.has_value(); };
  const auto shift = [](auto from, auto to, Duration by) {
    std::for_each(from, to, [&](TextLog::Line& line) { line.time += by; });
  };
  auto first = std::find_if(lines.begin(), lines.end(), starts);
  if (first != lines.begin() && first != lines.end()) {
    // An excerpt may start with steps, which follow no minute at all.
    shift(lines.begin(), first, std::max(first->time - std::prev(first)->time, 0ns));
    lines.front().blur = 24h;
  }
  while (first != lines.end()) {
    const auto end = std::find_if(first + 1, lines.end(), starts);
    first->blur = std::max<Duration>(1min - (std::prev(end)->time - first->time), 0s) / 2;
    shift(first, end, *first->blur);
    first = end;
  }
}

// People repeat the line that they mean, with its time or without.
void drop_excerpts(std::vector<TextLog>& logs) {
  if (logs.size() < 2) return;
  std::vector<std::tuple<Duration, Message::Kind, uint32_t>> stamps;  // with the size of the log
  std::vector<std::string_view> stamped_texts;
  for (const TextLog& log : logs) {
    for (const TextLog::Line& line : log.lines) {
      if (log.clock == LogClock::none || line.kind == Message::Kind::other) continue;
      stamps.emplace_back(line.time, line.kind, log.lines.size());
      stamped_texts.push_back(line.text);
    }
  }
  std::sort(stamps.begin(), stamps.end());
  std::sort(stamped_texts.begin(), stamped_texts.end());
  const auto is_in_longer = [&](const TextLog::Line& line, const TextLog& log) {
    const auto next = std::upper_bound(stamps.begin(), stamps.end(),
                                       std::tuple(line.time, line.kind, log.lines.size()));
    return next != stamps.end() && get<0>(*next) == line.time && get<1>(*next) == line.kind;
  };
  const auto is_stamped_somewhere = [&](std::string_view text) {
    const auto next = std::lower_bound(stamped_texts.begin(), stamped_texts.end(), text);
    return (next != stamped_texts.end() && next->starts_with(text)) ||
           (next != stamped_texts.begin() && text.starts_with(*std::prev(next)));
  };
  std::erase_if(logs, [&](const TextLog& log) {
    return log.is_known() &&
           std::all_of(log.lines.begin(), log.lines.end(), [&](const TextLog::Line& line) {
             return (!is_telling(line.kind) && line.kind != Message::Kind::frame) ||
                    (log.clock == LogClock::none ? is_stamped_somewhere(line.text)
                                                 : is_in_longer(line, log));
           });
  });
}

}  // namespace

bool TextLog::is_known() const {
  // A stack tells something even without its headline.
  constexpr size_t kStack = 3;
  size_t frames = 0;
  return std::any_of(lines.begin(), lines.end(), [&](const Line& line) {
    frames = is_of_stack(line.kind) ? frames + 1 : line.text.empty() ? 0 : frames;
    return frames == kStack || is_telling(line.kind);
  });
}

std::string TextLog::release() const {
  for (const Line& line : lines) {
    if (line.kind != Message::Kind::release) continue;
    Message message;
    message.text = line.text;
    static const Wordings core;
    core.recognize(message);
    const std::string words = message.value("release");
    if (words.empty()) continue;
    return words.substr(words.rfind(' ') + 1);
  }
  return "";
}

std::vector<TextLog> read_logs(std::string text, const std::string& name,
                               const Wordings& wordings) {
  const auto kept = std::make_shared<LogText>(LogText{plain_text(std::move(text), name)});
  std::deque<Entry> entries = find_entries(*kept, wordings);
  put_oldest_first(entries);
  drop_requoted(entries);
  Separator separator;
  for (; !entries.empty(); entries.pop_front()) separator.add(entries.front());
  std::vector<TextLog> logs = separator.take();
  for (TextLog& log : logs) {
    log.texts = {kept};
    place_minutes(log.lines);
  }
  drop_excerpts(logs);
  const bool many = logs.size() > kMaxLogsInFile;
  std::erase_if(logs, [&](const TextLog& log) {
    return (many || log.clock == LogClock::none) && !log.is_known();
  });
  if (logs.size() > kMaxLogsInFile) {
    throw Error(fmt::format("{} holds more than {} logs, each with a clock of its own", name,
                            kMaxLogsInFile),
                "cut out the boots that matter; if its lines were sorted, ask for the original");
  }
  return logs;
}

}  // namespace rdmatrace
