// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/log/kernel_log.h"

#include <algorithm>

#include "analyzers/model/adapters/firmware_commands.h"
#include "analyzers/model/log/episodes.h"
#include "analyzers/model/model.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "rdma/completion_status.h"

namespace rdmatrace {

using namespace std::chrono_literals;

static bool is_refused_modify(const LogLine& line) {
  const Driver* driver = driver_named(line.source());
  return line.kind == Message::Kind::firmware_refused && driver != nullptr &&
         modifies_a_qp(command_of(*driver, line.number("opcode")));
}

LogLines::LogLines(Model& model) : model_(model) {
  model.feed.on<event::Log>([this](const event::Log& log) { add(log); });
  model.feed.on<event::Setting>([this](const event::Setting& setting) { note(setting); });
}

void LogLines::excuse_recovery(Address session, Time since) {
  for (auto line = kept_.rbegin(); line != kept_.rend() && line->time > since; ++line) {
    line->in_teardown |= line->kind == Message::Kind::recovery && line->known_session() &&
                         line->known_session()->address == session;
  }
}

// The reader of a log or a console says what the times of the next lines are worth.
void LogLines::note(const event::Setting& setting) {
  const std::string_view scope = text_of(setting, setting.scope);
  if (scope != "log" && scope != "console") return;
  from_text_ = true;
  const std::string_view key = text_of(setting, setting.key);
  const std::string_view value = text_of(setting, setting.value);
  const Duration time = to_time(parse_number<uint64_t>(value).value_or(0));
  if (key == "clock") {
    const auto clock = std::find(kLogClocks.begin(), kLogClocks.end() - 1, value);
    stamp_.clock = static_cast<LogClock>(clock - kLogClocks.begin());
  } else if (key == "resolution_ns") {
    stamp_.resolution = time;
  } else if (key == "blur_ns") {
    stamp_.blur = time;
    ++stamp_.stretch;
  }
}

void LogLines::add(const event::Log& log) {
  // Anybody with access can write to the log, but never as facility 0.
  if (log.facility != 0) return;
  LogLine line{{time_of(log), log.log_time_ns, std::string(text_of(log, log.text))}};
  line.level = log.level;
  line.own_sense().stamp = stamp_;
  known_wordings().recognize(line);
  // Some consumers log the routine events in the same words.
  if (line.has("event") && !kernel::is_qp_error(line.number("event")))
    line.kind = Message::Kind::other;
  if (line.has("status_text")) {
    const std::optional<int> status = status_named(line.value("status_text"));
    if (status) line.own_sense().values["status"] = std::to_string(*status);
    if (!status) line.kind = Message::Kind::other;
  }
  if (line.kind == Message::Kind::dump_row) return read_dump(line);
  line.beside_probes =
      !model_.recording.is_log() && line.time <= model_.recording.trace_end().value_or(Time::max());
  if (line.beside_probes && is_telling(line.kind)) place(line);
  if (!line.beside_probes && is_refused_modify(line)) line.kind = Message::Kind::modify_failed;
  heard(line);
  const bool known = from_text_ ? line.kind != Message::Kind::other : is_telling(line.kind);
  if (!known && !known_wordings().is_worth_quoting(line.text)) return;
  // A log's size has a limit of its own.
  if (!model_.recording.is_log()) make_room();
  if (!kept_.empty()) line.time = std::max(line.time, kept_.back().time);
  share_sense(line);
  kept_.push_back(std::move(line));
}

void LogLines::share_sense(LogLine& line) {
  constexpr size_t kMaxSenses = 65536;
  size_t hash = line.row;
  for (const auto& [name, value] : line.sense().values)
    hash = hash * 31 + std::hash<std::string>()(value);
  if (senses_.size() == kMaxSenses) senses_.clear();
  std::shared_ptr<Message::Sense>& known = senses_[hash];
  if (!known || *known != line.sense()) known = line.shared;
  line.shared = known;
}

// Any hex dump has such a row. It counts only behind a line that announces it, and completes that.
void LogLines::read_dump(const LogLine& row) {
  constexpr ptrdiff_t kMaxBetween = 4;
  if (!row.has("bytes")) return;
  const auto oldest = kept_.rbegin() + std::min(kMaxBetween, std::ssize(kept_));
  const auto head = std::find_if(kept_.rbegin(), oldest, [&](const LogLine& line) {
    return line.source() == row.source() && line.has("dumps");
  });
  const Driver* driver = driver_named(row.source());
  if (head == oldest || driver == nullptr || driver->read_dump == nullptr) return;
  head->own_sense().values.erase("dumps");
  driver->read_dump(row, *head);
  if (head->beside_probes && is_telling(head->kind)) place(*head);
}

void LogLines::place(LogLine& line) const {
  const auto about = std::make_shared<LogLine::Objects>();
  line.objects = about;
  if (line.has("qp"))
    about->qp = model_.objects.qp_numbered(line.value("device"), line.number("qp"));
  if (about->qp) about->life = about->qp->life;
  if (!line.session().empty()) about->session = model_.sessions.named(line.session());
  if (is_of_other_transport(line)) {
    line.kind = Message::Kind::other;
    return;
  }
  if (line.has("peer_id"))
    about->session = model_.sessions.known_to_target_as(line.number("peer_id"));
  line.in_teardown = is_in_teardown(line);
}

// TCP and Fibre Channel log the same words, but the probes know who uses RDMA.
bool LogLines::is_of_other_transport(const LogLine& line) const {
  const Recording& recording = model_.recording;
  const auto sees = [&](Hook hook) {
    const Recording::Probe* probe = recording.probe(hook);
    return probe != nullptr && probe->state != RT_PROBE_UNAVAILABLE &&
           !recording.lost_since(hook, {});
  };
  const Protocol* protocol = protocol_named(line.source());
  if (line.of_rdma || protocol == nullptr || !line.has("module")) return false;
  if (!line.session().empty() && (line.known_session() || sees(protocol->session_hook)))
    return !line.known_session();
  const auto& consumers = model_.activity.consumers();
  const auto use = consumers.find({0, line.value("module")});
  return sees(Hook::object_add) &&
         (use == consumers.end() ||
          (use->second.live_qps == 0 && line.time - use->second.last_qp_death > 5s));
}

bool LogLines::is_in_teardown(const LogLine& line) const {
  if (line.kind == Message::Kind::qp_event || is_of_adapter(line.kind)) return false;
  if (line.qp()) return was_taken_down(*line.qp(), *line.life(), line.time);
  if (line.known_session() && line.known_session()->deleted) return true;
  if (line.known_session() && line.kind != Message::Kind::keep_alive_expired) {
    const OperationPtr operation = line.known_session()->operation.lock();
    if (operation && operation->kind == Operation::Kind::reset && !operation->reconnecting_since)
      return true;
  }
  // Such a line names no connection, so any that was just closed may be its own.
  const bool of_closing = is_of_teardown(line) ||
                          (!line.known_session() &&
                           is_any(line, {Message::Kind::timeout, Message::Kind::post_failed,
                                         Message::Kind::completion, Message::Kind::call_failed}) &&
                           line.has("module"));
  if (of_closing &&
      model_.connections.closed_on_request_since(line.value("module"), line.time - 2s))
    return true;
  const bool of_broken_connection =
      of_closing || is_any(line, {Message::Kind::recovery, Message::Kind::keep_alive_expired,
                                  Message::Kind::target_dropped});
  return of_broken_connection && model_.operations.removal_since(line.time - 30s) &&
         model_.tests.at(line.time) == model_.tests.at(*model_.operations.last_removal());
}

// Of the older half, the episodes with some trouble in them stay, the oldest first.
void LogLines::make_room() {
  constexpr size_t kMaxKept = 50000;
  if (kept_.size() < kMaxKept) return;
  const Time middle = kept_[kMaxKept / 2].time;
  std::set<const LogLine*> wanted;
  const auto want = [&](std::span<const LogLine* const> lines) {
    if (wanted.size() + lines.size() > kMaxKept / 4) {
      forgot_trouble_ = true;
    } else {
      wanted.insert(lines.begin(), lines.end());
    }
  };
  for (const Episode& episode : find_episodes(kept_)) {
    const LogLine* trouble = episode.first_trouble();
    if (trouble != nullptr && trouble->time <= middle && !trouble->in_teardown &&
        !episode.excuses(*trouble))
      want(episode.lines);
  }
  std::deque<LogLine> rest;
  for (size_t i = 0; i < kept_.size(); ++i) {
    const LogLine* line = &kept_[i];
    if (i < kMaxKept / 2 && line->kind == Message::Kind::call_failed) want({&line, 1});
    if (i >= kMaxKept / 2 || wanted.contains(line)) rest.push_back(std::move(kept_[i]));
  }
  kept_ = std::move(rest);
}

void LogLines::visit(Time from, Time to, const std::function<bool(const LogLine&)>& visitor) const {
  auto line = std::partition_point(kept_.begin(), kept_.end(),
                                   [&](const LogLine& one) { return one.time < from; });
  for (; line != kept_.end() && line->time <= to; ++line) {
    if ((is_telling(line->kind) || known_wordings().is_worth_quoting(line->text)) &&
        !visitor(*line))
      return;
  }
}

}  // namespace rdmatrace
