// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/overlap.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;
using Lines = std::deque<TextLog::Line>;

// So that the work for each pair of logs that share nothing stays small.
constexpr size_t kSamples = 32;

bool is_earlier(const TextLog::Line& a, const TextLog::Line& b) { return a.time < b.time; }
bool counts(const TextLog::Line& line) { return is_telling(line.kind) || is_of_stack(line.kind); }
bool has_own_stamps(const TextLog& log) {
  return log.clock == LogClock::boot && log.resolution == Duration();
}

// CPUs log slightly out of order, so a search by time looks around.
const TextLog::Line* line_at(const Lines& lines, const TextLog::Line& wanted) {
  constexpr ptrdiff_t kAround = 16;
  size_t low = 0;
  for (size_t high = lines.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (is_earlier(lines[middle], wanted)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const auto near = lines.begin() + static_cast<ptrdiff_t>(low);
  const auto end = near + std::min(kAround, lines.end() - near);
  const TextLog::Line* best = nullptr;
  for (auto line = near - std::min(kAround, near - lines.begin()); line != end; ++line) {
    if (line->time == wanted.time && (best == nullptr || line->text == wanted.text)) best = &*line;
  }
  return best;
}

// Two boots can log one text in the same microsecond, but not most.
bool agree_by_stamps(const TextLog& log, const TextLog& part) {
  const Duration from = std::max<Duration>(log.lines.front().time, 1us);
  const auto first = std::find_if(part.lines.begin(), part.lines.end(),
                                  [&](const auto& line) { return line.time >= from; });
  const auto end = std::find_if(
      first, part.lines.end(), [&](const auto& line) { return line.time > log.lines.back().time; });
  const ptrdiff_t samples = std::min<ptrdiff_t>(kSamples, end - first);
  ptrdiff_t shared = 0;
  for (ptrdiff_t i = 0; i < samples; ++i) {
    constexpr size_t kNeverWrapped = 20;
    const TextLog::Line& line = first[i * (end - first) / samples];
    const TextLog::Line* same = line_at(log.lines, line);
    if (same != nullptr && same->text.starts_with(line.text.substr(0, kNeverWrapped))) ++shared;
  }
  return 2 * shared > samples;
}

// Compares a log with those that have another clock, or a coarse one.
class TextIndex {
 public:
  struct Overlap {
    Duration offset;   // add it to the other's times
    size_t first = 0;  // of the other's lines
    size_t end = 0;
    size_t shared = 0;
  };

  explicit TextIndex(const TextLog& log) : log_(log) {
    places_.reserve(log.lines.size());
    for (const TextLog::Line& line : log.lines) places_.emplace_back(hash_of(line), places_.size());
    std::sort(places_.begin(), places_.end());
  }

  bool has_in_order(const TextLog& other) const {
    size_t next = 0;
    return std::all_of(other.lines.begin(), other.lines.end(), [&](const TextLog::Line& line) {
      if (!counts(line)) return true;
      const auto place =
          std::lower_bound(places_.begin(), places_.end(), Place(hash_of(line), next));
      if (place == places_.end() || place->first != hash_of(line)) return false;
      next = place->second + 1;
      return true;
    });
  }

  // While both logs run, this one has all that counts of the other, at the same distances.
  std::optional<Overlap> covers(const TextLog& other) const {
    const TextLog::Line* rarest = nullptr;
    std::span<const Place> places;
    const size_t samples = std::min(kSamples, other.lines.size());
    for (size_t i = 0; i < samples; ++i) {
      const auto& line =
          other.lines[i * (other.lines.size() - 1) / std::max<size_t>(samples - 1, 1)];
      const std::span<const Place> found = places_of(line);
      if (!found.empty() && (places.empty() || found.size() < places.size()))
        std::tie(rarest, places) = std::pair(&line, found);
    }
    std::optional<Overlap> best;
    for (const Place& place : places.last(std::min(places.size(), 8 * kSamples))) {
      const auto overlap = covers_at(other, *rarest, log_.lines[place.second].time - rarest->time);
      if (overlap && (!best || overlap->shared > best->shared)) best = overlap;
      if (best && best->shared == other.lines.size()) break;
    }
    return best;
  }

 private:
  using Place = std::pair<size_t, size_t>;

  static size_t hash_of(const TextLog::Line& line) {
    return std::hash<std::string_view>()(line.text);
  }

  std::span<const Place> places_of(const TextLog::Line& line) const {
    const auto [first, end] =
        std::equal_range(places_.begin(), places_.end(), Place(hash_of(line), 0),
                         [](const Place& a, const Place& b) { return a.first < b.first; });
    return {first, end};
  }

  std::optional<Overlap> covers_at(const TextLog& other, const TextLog::Line& anchor,
                                   Duration offset) const {
    constexpr size_t kConvincing = 3;
    constexpr Duration kZones = 15min;
    const bool by_minutes = log_.lines.front().blur || other.lines.front().blur;
    const Duration slack = by_minutes ? 1min : 2s;
    const Duration apart = std::chrono::abs(offset);
    if (log_.clock == other.clock &&
        (log_.clock == LogClock::boot ? apart : (apart + slack) % kZones - slack) > slack)
      return std::nullopt;
    Overlap overlap{offset};
    for (size_t i = 0; i < other.lines.size(); ++i) {
      const TextLog::Line& line = other.lines[i];
      // The kernel's clock drifts against the wall's.
      const Duration error = slack + std::chrono::abs(line.time - anchor.time) / 5000;
      const Duration time = line.time + offset;
      const std::span<const Place> places = places_of(line);
      const auto place = std::partition_point(places.begin(), places.end(), [&](const Place& one) {
        return log_.lines[one.second].time < time - error;
      });
      if (place != places.end() && log_.lines[place->second].time <= time + error) {
        if (overlap.shared++ == 0) overlap.first = i;
        overlap.end = i + 1;
      } else if (counts(line)) {
        const bool begun = overlap.shared != 0 || time > log_.lines.front().time + error;
        if (begun && time < log_.lines.back().time - error) return std::nullopt;
        // Near the end of this log, it is the first of those that go on behind it.
        if (begun) break;
      }
    }
    if (overlap.shared < std::min(kConvincing, other.lines.size())) return std::nullopt;
    return overlap;
  }

  const TextLog& log_;
  std::vector<Place> places_;
};

bool adds_nothing(const TextLog& other, const TextIndex::Overlap& overlap) {
  const auto begin = other.lines.begin();
  return std::none_of(begin, begin + static_cast<ptrdiff_t>(overlap.first), counts) &&
         std::none_of(begin + static_cast<ptrdiff_t>(overlap.end), other.lines.end(), counts);
}

void extend(TextLog& log, const TextLog& other, const TextIndex::Overlap& overlap) {
  const auto moved = [&](size_t i) {
    TextLog::Line line = other.lines[i];
    line.time += overlap.offset;
    return line;
  };
  for (size_t i = overlap.first; i > 0; --i) log.lines.push_front(moved(i - 1));
  for (size_t i = overlap.end; i < other.lines.size(); ++i) log.lines.push_back(moved(i));
  log.resolution = std::max({log.resolution, other.resolution, Duration(1s)});
  log.texts.insert(log.texts.end(), other.texts.begin(), other.texts.end());
}

class Joiner {
 public:
  explicit Joiner(std::span<TextLog* const> logs)
      : logs_(logs), indexes_(logs.size()), known_(logs.size()), homes_(logs.size()) {
    std::iota(homes_.begin(), homes_.end(), 0);
    for (size_t i = 0; i < logs.size(); ++i) known_[i] = logs[i]->is_known();
  }

  std::vector<size_t> join() {
    std::vector<size_t> order = homes_;
    const auto rank = [&](size_t i) {
      return std::tuple(logs_[i]->clock, logs_[i]->resolution, -std::ssize(logs_[i]->lines));
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return rank(a) < rank(b); });
    // A log that has grown may reach others.
    for (bool grown = true; std::exchange(grown, false);) {
      for (auto better = order.begin(); better != order.end(); ++better) {
        for (auto worse = better + 1; worse != order.end() && homes_[*better] == *better; ++worse)
          grown |= homes_[*worse] == *worse && join(*better, *worse);
      }
    }
    for (size_t& home : homes_) {
      while (homes_[home] != home) home = homes_[home];
    }
    return homes_;
  }

 private:
  const TextIndex& index(size_t i) {
    return indexes_[i] ? *indexes_[i] : indexes_[i].emplace(*logs_[i]);
  }

  bool move(size_t from, size_t to, bool changed) {
    if (logs_[to]->host.empty()) logs_[to]->host = logs_[from]->host;
    known_[to] = known_[to] || known_[from];
    if (changed) indexes_[to].reset();
    indexes_[from].reset();
    *logs_[from] = {};
    homes_[from] = to;
    return true;
  }

  // The better clock is kept, unless only the log with the other can hold all lines.
  bool join(size_t better, size_t worse) {
    TextLog& first = *logs_[better];
    TextLog& second = *logs_[worse];
    if (has_own_stamps(first) && has_own_stamps(second)) {
      if (!agree_by_stamps(first, second) && !agree_by_stamps(second, first)) return false;
      join_by_stamps(first, second);
      return move(worse, better, true);
    }
    if (!known_[better] || !known_[worse] ||
        (!first.host.empty() && !second.host.empty() && first.host != second.host))
      return false;
    if (second.clock == LogClock::none)
      return index(better).has_in_order(second) && move(worse, better, false);
    if (const auto overlap = index(better).covers(second);
        overlap && adds_nothing(second, *overlap))
      return move(worse, better, false);
    const auto overlap = index(worse).covers(first);
    if (!overlap) return false;
    if (!adds_nothing(first, *overlap)) extend(second, first, *overlap);
    return move(better, worse, true);
  }

  std::span<TextLog* const> logs_;
  std::vector<std::optional<TextIndex>> indexes_;
  std::vector<bool> known_;
  std::vector<size_t> homes_;
};

}  // namespace

void join_by_stamps(TextLog& log, const TextLog& other) {
  Lines added;
  std::copy_if(other.lines.begin(), other.lines.end(), std::back_inserter(added),
               [&](const TextLog::Line& line) { return line_at(log.lines, line) == nullptr; });
  if (added.empty()) return;
  // Not std::merge, which insists on order.
  Lines all;
  while (!log.lines.empty() || !added.empty()) {
    const bool own =
        added.empty() || (!log.lines.empty() && !is_earlier(added.front(), log.lines.front()));
    Lines& from = own ? log.lines : added;
    all.push_back(from.front());
    from.pop_front();
  }
  log.lines = std::move(all);
  log.texts.insert(log.texts.end(), other.texts.begin(), other.texts.end());
}

std::vector<size_t> join_overlapping(std::span<TextLog* const> logs) { return Joiner(logs).join(); }

}  // namespace rdmatrace
