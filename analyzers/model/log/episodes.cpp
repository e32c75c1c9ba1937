// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/log/episodes.h"

#include <algorithm>

#include "analyzers/model/plugins.h"
#include "rdma/constants.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;
using End = Episode::End;

bool within(const Episode& episode, const LogLine& line, Duration limit) {
  const std::optional<Interval> gap = interval(*episode.lines.back(), line);
  return !gap || gap->at_least() <= limit;
}

bool is_flush(const LogLine& line) {
  return line.kind == Kind::completion && line.number("status") == kernel::kFlush;
}

bool fails_a_connect(const LogLine& line) {
  return is_any(line, {Kind::pool_failed, Kind::rejected, Kind::cm_failed, Kind::connect_refused,
                       Kind::connect_failed});
}

bool has_failed_connect(const Episode& episode) {
  return episode.has({Kind::pool_failed, Kind::rejected, Kind::cm_failed, Kind::connect_refused,
                      Kind::connect_failed});
}

// The peer of a QP that failed, or whose CQ overflowed, fails in its turn.
bool answers(const Episode& episode, const LogLine& line) {
  const int64_t status = line.number("status");
  const LogLine& last = *episode.lines.back();
  if (last.kind == Kind::completion && last.number("status") == status) return true;
  const bool local =
      last.kind == Kind::completion && last.number("status") < kernel::kRemoteInvalidRequest;
  if (last.kind == Kind::qp_event) return true;
  if (status == kernel::kRetriesExceeded) return local || last.kind == Kind::cq_full;
  if (status == kernel::kRemoteAccess) return episode.has({Kind::invalidation_failed});
  return status == kernel::kFlush || last.kind == Kind::invalidation_failed ||
         (local && (status == kernel::kRemoteInvalidRequest || status == kernel::kRemoteOperation));
}

// A line of a target or a driver goes on with the last such lines.
bool continues(const Episode& loose, const LogLine& line) {
  const LogLine& last = *loose.lines.back();
  const bool slow =
      line.kind == Kind::completion && line.number("status") == kernel::kRetriesExceeded;
  if (!within(loose, line, slow ? 1min : 2s)) return false;
  const bool setting_up = is_any(
      last, {Kind::pool_failed, Kind::post_failed, Kind::modify_failed, Kind::target_step_failed});
  switch (line.kind) {
    case Kind::completion: return answers(loose, line);
    case Kind::terminate: return is_any(last, {Kind::completion, Kind::invalidation_failed});
    case Kind::qp_event: return is_any(last, {Kind::qp_event, Kind::completion, Kind::cq_full});
    case Kind::target_step_failed:
    case Kind::target_failed: return setting_up;
    case Kind::modify_failed: return last.kind == Kind::post_failed || last.row == line.row;
    case Kind::target_refused:
      return setting_up || (last.kind == line.kind && last.row != line.row);
    case Kind::keep_alive_expired: return last.value("side") == "target" && last.kind != line.kind;
    default: return last.row == line.row && line.kind != Kind::pool_failed;
  }
}

// A session's line follows from those of a target or a driver on the same machine.
bool follows(const Episode& loose, const LogLine& line) {
  const LogLine& last = *loose.lines.back();
  if (loose.has({Kind::keep_alive_expired}))
    return is_any(line, {Kind::timeout, Kind::recovery, Kind::completion}) &&
           within(loose, line, 5min);
  if (line.kind == Kind::connect_refused)
    return last.kind == Kind::target_refused && within(loose, line, 2s);
  if (line.kind == Kind::rejected) {
    return line.number("status") != kernel::kNoListener && within(loose, line, 2s) &&
           loose.has({Kind::pool_failed, Kind::target_failed, Kind::target_step_failed,
                      Kind::target_refused});
  }
  if (!loose.has({Kind::completion, Kind::terminate, Kind::cq_full, Kind::post_failed,
                  Kind::invalidation_failed, Kind::qp_event}))
    return false;
  if (line.kind == Kind::timeout)
    return last.value("side") == "target" && within(loose, line, 2min);
  return is_any(line, {Kind::completion, Kind::recovery, Kind::post_failed}) &&
         within(loose, line, last.kind == Kind::cq_full ? 1min : 2s);
}

// A host announces its queues as mapped, and only then connects them.
bool connects_queues(const Episode& episode, const LogLine& line) {
  return episode.lines.back()->kind == Kind::queues_mapped && within(episode, line, 2min) &&
         (line.kind == Kind::connect_refused || line.kind == Kind::other_transport);
}

// A console often lacks the lines that end an episode, since they are no warnings.
bool belongs(const Episode& episode, const LogLine& line) {
  const bool asked = episode.has({Kind::reset, Kind::removing});
  const bool retrying = episode.has({Kind::reconnecting});
  if (!within(episode, line, asked || retrying ? 15min : 2min)) return false;
  if (is_any(line, {Kind::reset, Kind::removing})) return false;
  // A reset through sysfs is not announced, so its first reconnect looks like a connect.
  if (episode.end != End::open)
    return (episode.end == End::failed && line.kind == Kind::reconnecting) ||
           connects_queues(episode, line);
  if (episode.has({Kind::removing}))
    return is_any(line, {Kind::timeout, Kind::command_failed, Kind::completion, Kind::post_failed});
  if (line.kind == Kind::recovery) return !episode.has({Kind::recovery});
  if (asked || retrying) return true;
  if (episode.has({Kind::recovery}))
    return !is_trouble(line) || (!fails_a_connect(line) && within(episode, line, 2s));
  if (line.kind == Kind::connect_failed) return true;
  if (line.kind == Kind::other_transport) return true;
  if (has_failed_connect(episode)) return !is_trouble(line) && line.kind != Kind::creating_queues;
  return !fails_a_connect(line) || line.kind == Kind::connect_refused ||
         episode.lines.back()->kind == Kind::creating_queues;
}

class EpisodeFinder {
 public:
  void add(const LogLine& line) {
    if (!is_telling(line.kind) || is_of_adapter(line.kind) || line.kind >= Kind::first_of_splat ||
        line.kind == Kind::call_failed)
      return;
    if (!line.session().empty()) return add_owned(line.session(), line);
    add_loose(line);
  }

  std::deque<Episode> take() {
    std::erase_if(episodes_, [](const Episode& episode) { return episode.lines.empty(); });
    return std::move(episodes_);
  }

 private:
  void add_loose(const LogLine& line) {
    if (line.kind == Kind::test_start) {
      latest_of_.clear();
      latest_ = nullptr;
    }
    if (line.has("port_enabled") && latest_ != nullptr && latest_->end == End::open)
      latest_->target_came_back = true;
    if (is_any(line, {Kind::test_start, Kind::target_progress})) {
      loose_ = nullptr;
      return;
    }
    const bool open = latest_ != nullptr && latest_->end == End::open;
    const bool going_down = open && latest_->has({Kind::reset, Kind::removing, Kind::recovery});
    if (is_any(line, {Kind::io_error, Kind::target_dropped})) {
      Episode* episode = loose_ != nullptr ? loose_ : open ? latest_ : nullptr;
      if (episode != nullptr && within(*episode, line, 2s)) episode->add(line);
    } else if (loose_ != nullptr && continues(*loose_, line)) {
      loose_->add(line);
    } else if (line.kind == Kind::keep_alive_expired
                   ? open && (going_down || latest_->first_trouble() != nullptr) &&
                         within(*latest_, line, 2min)
                   : going_down && is_of_teardown(line) && within(*latest_, line, 5s)) {
      latest_->add(line);
      loose_ = nullptr;
    } else if (!is_flush(line)) {
      loose_ = &episodes_.emplace_back();
      loose_->add(line);
    }
  }

  void add_owned(const std::string& subject, const LogLine& line) {
    Episode*& episode = latest_of_[subject];
    if (episode != nullptr) note_end(*episode, line);
    if (episode == nullptr || !belongs(*episode, line)) {
      const auto queues = episode == nullptr ? std::nullopt : episode->queues;
      episode = &episodes_.emplace_back();
      episode->subject = subject;
      episode->queues = queues;
    }
    if (loose_ != nullptr && follows(*loose_, line)) {
      for (const LogLine* earlier : loose_->lines) episode->add(*earlier);
      loose_->lines.clear();
    }
    loose_ = nullptr;
    latest_ = episode;
    episode->add(line);
    const bool retrying = episode->has({Kind::reconnecting});
    if (line.kind == Kind::creating_queues) episode->queues = line.number("queues");
    if (is_any(line, {Kind::reconnecting, Kind::connect_refused})) episode->end = End::open;
    if (is_any(line, {Kind::reconnected, Kind::new_session}) ||
        (line.kind == Kind::queues_mapped && !retrying))
      episode->end = End::live;
    if (line.kind == Kind::connect_failed && !retrying) episode->end = End::failed;
  }

  static void note_end(Episode& episode, const LogLine& line) {
    if (line.kind != Kind::removing || episode.end != End::open) return;
    // The host announces each further attempt at once.
    const bool gave_up = episode.lines.back()->kind == Kind::reconnect_failed;
    episode.end = gave_up ? End::given_up : End::removed;
  }

  std::deque<Episode> episodes_;
  std::map<std::string, Episode*> latest_of_;
  Episode* latest_ = nullptr;
  Episode* loose_ = nullptr;  // of a target or a driver, with no other line since
};

}  // namespace

bool is_any(const LogLine& line, Kinds kinds) {
  return std::find(kinds.begin(), kinds.end(), line.kind) != kinds.end();
}

bool is_trouble(const LogLine& line) { return line.kind >= Kind::first_trouble && !is_flush(line); }

bool is_of_teardown(const LogLine& line) {
  return line.kind == Kind::terminate ||
         (line.kind == Kind::post_failed && line.value("side") == "target") ||
         (line.kind == Kind::completion &&
          (line.value("side") == "target" || line.number("status") == kernel::kRetriesExceeded));
}

std::optional<Interval> interval(const LogLine& from, const LogLine& to) {
  if (from.stamp().clock == LogClock::none || to.stamp().clock == LogClock::none)
    return std::nullopt;
  Duration error = std::max(from.stamp().resolution, to.stamp().resolution);
  if (from.stamp().stretch != to.stamp().stretch) error += from.stamp().blur + to.stamp().blur;
  return Interval{to.time - from.time, error};
}

void Episode::add(const LogLine& line) {
  lines.push_back(&line);
  if (!has({line.kind})) firsts_.push_back(&line);
  if (first_trouble_ == nullptr && is_trouble(line)) first_trouble_ = &line;
}

const LogLine* Episode::first(Kinds kinds) const {
  const LogLine* earliest = nullptr;
  for (const LogLine* line : firsts_) {
    if (is_any(*line, kinds) && (earliest == nullptr || line->time < earliest->time))
      earliest = line;
  }
  return earliest;
}

bool Episode::excuses(const LogLine& line) const {
  const LogLine* start = first({Kind::reset, Kind::removing, Kind::recovery, Kind::reconnecting});
  if (start == nullptr) return false;
  // No line tells of a port's removal, but one does when it is enabled again.
  if (target_came_back && end == End::live && is_of_teardown(line)) return true;
  return (start->kind == Kind::removing || end == End::live) && start->time <= line.time;
}

std::optional<LoggedTeardown> logged_teardown(const Episode& episode) {
  const auto own = std::find_if(episode.lines.begin(), episode.lines.end(),
                                [](const LogLine* line) { return !line->session().empty(); });
  const Protocol* protocol =
      own == episode.lines.end() ? nullptr : protocol_named((*own)->source());
  return protocol != nullptr && protocol->logged_teardown != nullptr
             ? protocol->logged_teardown(episode)
             : std::nullopt;
}

std::deque<Episode> find_episodes(const std::deque<LogLine>& lines) {
  EpisodeFinder finder;
  for (const LogLine& line : lines) finder.add(line);
  return finder.take();
}

}  // namespace rdmatrace
