// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/conclusion.h"

#include <algorithm>

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Lines of the same moment may be about somebody else.
bool concerns(const Finding& finding, const LogLine& line, bool own_trace) {
  const Value& facts = finding.facts;
  if (line.has("qp") && facts.contains("qp_num"))
    return own_trace && line.number("qp") == facts["qp_num"].integer();
  if (line.has("cq")) return finding.kind == "cq-overflow";
  if (own_trace && facts["pid"].integer() != 0)
    return line.kind == Message::Kind::call_failed && !line.has("module");
  return !own_trace || line.session().empty() || finding.link_of(Link::To::session) == nullptr ||
         !facts.contains("controller") || line.session() == facts["controller"].text();
}

bool is_about(const Finding& finding, const LogLine& line) {
  const auto has_link = [&](Link link) {
    return std::find(finding.links.begin(), finding.links.end(), link) != finding.links.end();
  };
  if (line.life() && finding.link_of(Link::To::qp) != nullptr)
    return has_link({Link::To::qp, line.life()->serial});
  if (line.known_session() && finding.link_of(Link::To::session) != nullptr)
    return has_link({Link::To::session, line.known_session()->serial});
  // A module's line is never about a process.
  return !line.has("module") || finding.facts["pid"].integer() == 0;
}

}  // namespace

bool log_names_rdma(const Model& model) {
  const std::deque<LogLine>& lines = model.log.all();
  const auto names_it = [](const LogLine& line) {
    return line.of_rdma || contains(line.text, "rdma");
  };
  return !model.recording.is_log() || std::any_of(lines.begin(), lines.end(), names_it);
}

LogReading read_log(const Model& model) {
  return {find_episodes(model.log.all()), log_names_rdma(model)};
}

Conclusion::Conclusion(std::string kind, const CheckOptions& options, std::vector<Side> sides,
                       const LogReading& log)
    : Coverage(sides.front().model, options),
      kind_(std::move(kind)),
      options_(options),
      sides_(std::move(sides)),
      log_(log) {
  if (model().recording.unkept().contains(kind_))
    cannot_tell("--max-size left no room for a finding");
}

bool Conclusion::sees_peer(const Connection* connection) const {
  return sides_.size() > 1 || (connection != nullptr && connection->paired);
}

Finding& Conclusion::add(std::string title, Time begin, Time end, std::optional<Time> born) {
  fold_last_of_log();
  Finding& finding = findings_.emplace_back();
  finding.kind = kind_;
  finding.signature = title;
  finding.title = std::move(title);
  finding.begin = begin;
  finding.end = end;
  finding.born = born.value_or(begin);
  if (born) finding.spans.emplace_back(*born, *born);
  return finding;
}

Finding& Conclusion::add(std::string title, const Scene& scene) {
  Finding& finding = add(std::move(title), scene.time, scene.time,
                         scene.qp ? std::optional(origin_of(*scene.qp)) : std::nullopt);
  finding.recovered = scene.in_teardown;
  if (scene.qp) {
    link_to(finding, *scene.qp, *scene.life);
    add_qp_facts(finding.facts, *scene.qp);
  }
  if (!scene.is_logged()) return finding;
  last_is_logged_ = true;
  describe_from_log(finding, scene, sides_.front().label);
  if (const LogLine* other = scene.episode->first({Message::Kind::other_transport}))
    finding.say(fmt::format("This is {}, and not RDMA.", other->value("transport")));
  else if (!log_.names_rdma && scene.line->kind < Message::Kind::first_of_splat &&
           is_telling(scene.line->kind) && !is_of_adapter(scene.line->kind))
    finding.say("No line says that this is RDMA; other transports log the same.");
  return finding;
}

// A log can repeat one fault a million times. Past a limit, only what is new stays apart.
void Conclusion::fold_last_of_log() {
  constexpr size_t kLimit = 2000;
  if (!std::exchange(last_is_logged_, false)) return;
  const Finding& last = findings_.back();
  const auto [first, added] = first_logged_.try_emplace(
      {last.signature, last.recovered, model().tests.at(last.begin)}, findings_.size() - 1);
  if (logged_ < (added ? 2 * kLimit : kLimit)) {
    ++logged_;
    return;
  }
  if (added) {
    cannot_tell(fmt::format("the log has more than {} different incidents", kLimit));
    first_logged_.erase(first);
  } else {
    findings_[first->second].count += last.count;
  }
  findings_.pop_back();
}

void Conclusion::count_unseen(Hook hook) {
  if (!findings_.empty()) findings_.back().count += model().recording.suppressed(hook);
}

void Conclusion::quote_log(Finding& finding, Duration after) const {
  constexpr unsigned kWarning = 4;
  constexpr int kLinesPerSide = 6;
  // It has the lines of its episode.
  if (finding.source != Finding::Source::probes) return;
  for (const Side& side : sides_) {
    const Duration slack = 20ms + side.uncertainty;
    int room = kLinesPerSide;
    side.model.log.visit(finding.begin + side.shift - slack,
                         finding.end + side.shift + slack + after, [&](const LogLine& line) {
                           if (line.level <= kWarning &&
                               (line.kind == Message::Kind::other || is_telling(line.kind)) &&
                               concerns(finding, line, &side == &sides_.front())) {
                             finding.evidence.push_back(side.label + line.quoted());
                             --room;
                           }
                           return room != 0;
                         });
  }
}

const std::deque<Episode>& Conclusion::episodes() {
  reads_log_ = true;
  return log_.episodes;
}

// A driver logs within the call, and a consumer when its worker gets to it.
bool Conclusion::is_told(const LogLine& line) {
  if (!told_) {
    told_.emplace();
    for (size_t i = 0; i < findings_.size(); ++i) {
      if (findings_[i].source == Finding::Source::probes)
        told_->push_back({findings_[i].begin, findings_[i].end, i});
    }
    std::sort(told_->begin(), told_->end(),
              [](const Told& a, const Told& b) { return a.begin < b.begin; });
    for (size_t i = 1; i < told_->size(); ++i)
      (*told_)[i].latest_end = std::max((*told_)[i].latest_end, (*told_)[i - 1].latest_end);
  }
  const Time earliest = line.time - 2s;
  auto told = std::partition_point(told_->begin(), told_->end(),
                                   [&](const Told& one) { return one.begin <= line.time + 1s; });
  while (told != told_->begin() && (--told)->latest_end >= earliest) {
    const Finding& finding = findings_[told->finding];
    if (finding.end >= earliest && is_about(finding, line)) return true;
  }
  return false;
}

std::vector<Scene> Conclusion::only_logged(Message::Kind kind) {
  std::vector<Scene> scenes;
  for (const Episode& episode : episodes()) {
    const LogLine* line = episode.first({kind});
    if (line != nullptr && !is_told(*line)) scenes.push_back(scene_at(episode, *line));
  }
  return scenes;
}

bool Conclusion::was_logged(Message::Kind kind, Time time) const {
  bool found = false;
  model().log.visit(time - 100ms, time + 1s, [&](const LogLine& line) {
    found = line.kind == kind;
    return !found;
  });
  return found;
}

std::vector<Finding> Conclusion::take_findings() {
  fold_last_of_log();
  return std::move(findings_);
}

std::string Conclusion::reason_not_checked() const {
  if (!model().recording.is_log()) return doubt();
  return reads_log_ ? "a log cannot rule it out" : "a log does not show it";
}

}  // namespace rdmatrace
