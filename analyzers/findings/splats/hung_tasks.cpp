// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/splats/hung_tasks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/waits.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

struct BlockedTask {
  SplatStory story;
  Waiting waiting = waiting_of(story);
  bool told = false;

  const Splat& splat() const { return story.splat; }
  bool is_in_rdma() const { return first_frame(story.frames, CodeOwner::Part::rdma) != nullptr; }
  std::string name() const {
    return splat().has("task") ? fmt::format("{}:{}", splat().value("task"), splat().thread())
                               : "a task";
  }
};

// A verb, where there is one: its callers only wait for it, and the rest is its driver's. Empty if
// the stack does not lead into RDMA.
std::string stuck_function(const SplatStory& story, bool names_rdma) {
  for (const std::string_view verbs : {"ib_drain_qp", "ib_ rdma_"}) {
    if (const Frame* verb = find_frame(story.frames, verbs)) return verb->function;
  }
  const Frame* own = names_rdma ? story.ours() : first_frame(story.frames, CodeOwner::Part::rdma);
  return own == nullptr ? "" : own->function;
}

// Beside the probes, a module that also serves TCP is known to be at work on RDMA or not.
bool may_be_over_rdma(const Model& model, bool names_rdma) {
  return model.recording.is_log() ? names_rdma : !model.activity.consumers().empty();
}

bool has_returned(const SeenSplat& seen, const Feed& feed) {
  const uint32_t tid = seen.splat->thread();
  const auto innermost = std::find_if(seen.open_calls.rbegin(), seen.open_calls.rend(),
                                      [&](const auto& call) { return call.thread == tid; });
  if (innermost == seen.open_calls.rend()) return false;
  const auto thread = feed.threads().find(tid);
  return thread == feed.threads().end() ||
         std::none_of(thread->second.begin(), thread->second.end(),
                      [&](const Call& open) { return open.header().call == innermost->id; });
}

enum class Edge { none, possible, shown };

Edge waits_on(const BlockedTask& waiter, const BlockedTask& other) {
  const Waiting& wants = waiter.waiting;
  if (&waiter == &other) return Edge::none;
  if ((wants.sort == Waiting::For::rtnl && other.waiting.holds_rtnl) ||
      other.waiting.held_locks.contains(wants.lock) ||
      (wants.lock_owner != 0 && wants.lock_owner == other.splat().thread()))
    return Edge::shown;
  if (wants.sort != Waiting::For::work || !other.splat().has("work")) return Edge::none;
  return wants.workqueue.empty()                               ? Edge::possible
         : wants.workqueue == other.splat().value("workqueue") ? Edge::shown
                                                               : Edge::none;
}

// Tasks that the watchdog has named in one round.
class Round {
 public:
  Round(Conclusion& conclusion, std::span<BlockedTask> tasks, bool over_rdma)
      : conclusion_(conclusion), tasks_(tasks), over_rdma_(over_rdma) {}

  void explain(const std::set<int64_t>& told) {
    const bool any_in_rdma =
        std::any_of(tasks_.begin(), tasks_.end(), std::mem_fn(&BlockedTask::is_in_rdma));
    for (BlockedTask& task : tasks_) {
      const std::string function = stuck_function(task.story, over_rdma_);
      const bool ended = has_returned(task.story.seen, conclusion_.model().feed);
      if (function.empty() || task.told ||
          (task.story.seen.line.beside_probes && !ended && told.contains(task.splat().thread())))
        continue;
      std::vector<BlockedTask*> circle{&task};
      if (!ended && close_circle(circle, false)) {
        tell_deadlock(add(task, function, ended), circle);
      } else if (task.is_in_rdma() || !any_in_rdma) {
        tell_wait(add(task, function, ended), task, ended);
      }
    }
  }

 private:
  // Of several blocked work items, a module flushes its own.
  bool is_the_one_flushed(const BlockedTask& flusher, const BlockedTask& worker) const {
    const std::string module = flusher.story.culprit()->module;
    const auto is_own = [&](const BlockedTask& task) {
      return !module.empty() && task.splat().value("work_module") == module;
    };
    return std::none_of(tasks_.begin(), tasks_.end(), [&](const BlockedTask& other) {
      return &other != &flusher && other.splat().has("work") &&
             (is_own(other) || !is_own(worker)) &&
             other.splat().value("work") != worker.splat().value("work");
    });
  }

  // A flush names no queue, so one such guess is allowed where the other waits are certain.
  bool close_circle(std::vector<BlockedTask*>& path, bool guessed) {
    constexpr size_t kLongest = 3;
    for (BlockedTask& next : tasks_) {
      const Edge edge = waits_on(*path.back(), next);
      if (edge == Edge::none || next.told ||
          (edge == Edge::possible && (guessed || !is_the_one_flushed(*path.back(), next))))
        continue;
      if (&next == path.front()) return true;
      if (path.size() == kLongest || std::find(path.begin(), path.end(), &next) != path.end())
        continue;
      path.push_back(&next);
      if (close_circle(path, guessed || edge == Edge::possible)) return true;
      path.pop_back();
    }
    return false;
  }

  Finding& add(const BlockedTask& task, const std::string& function, bool ended) {
    const LogLine& line = task.story.seen.line;
    const Splat& splat = task.splat();
    Episode episode;
    episode.add(line);
    const int64_t age = splat.sort == Splat::Sort::hung ? line.number("seconds") : 0;
    Finding& finding =
        conclusion_.add(age == 0 ? fmt::format("{} waits in {}", task.name(), function)
                                 : fmt::format("{} {} after more than {} s", function,
                                               ended ? "returned only" : "has not returned", age),
                        scene_at(episode, line));
    finding.signature = function;
    finding.weight = age;
    finding.links.push_back(thread_link(splat.thread()));
    // Somebody has asked for that stack, and the probes would have seen a call that is stuck.
    finding.recovered = ended || (age == 0 && line.beside_probes);
    if (age == 0) finding.severity = Severity::warning;
    if (age == 0) finding.evidence.clear();
    // Most such tasks wait for a call that the probes have seen.
    if (line.beside_probes) finding.depth = Depth::aftermath;
    Stack stack;
    for (const Frame& frame : task.story.frames) stack.frames.push_back(frame.text());
    finding.facts.update({{"function", function},
                          {"seconds", age},
                          {"tid", splat.thread()},
                          {"task", splat.value("task")},
                          {"asleep_in", sleeping_place(stack)},
                          {"stack", stack.frames},
                          {"frames", task.story.frame_facts(task.story.frames)}});
    if (!task.waiting.text.empty()) {
      finding.facts["waits_for"] = task.waiting.text;
      finding.as_consequence = finding.title + ": it waits for " + task.waiting.text;
    }
    task.story.tell_how_reached(finding);
    task.story.show(finding, splat.has("task") ? task.name() + " was blocked in:" : "The stack:",
                    task.story.frames);
    return finding;
  }

  void tell_deadlock(Finding& finding, const std::vector<BlockedTask*>& circle) {
    std::vector<std::string> names;
    std::vector<std::string> steps;
    for (size_t i = 0; i < circle.size(); ++i) {
      BlockedTask& task = *circle[i];
      const BlockedTask& next = *circle[(i + 1) % circle.size()];
      task.told = true;
      names.push_back(task.name());
      const bool for_work = task.waiting.sort == Waiting::For::work;
      steps.push_back(fmt::format(
          "{}, in {}, waits for {}, {}", task.name(), task.story.who(),
          for_work ? "the workqueue " + next.splat().value("workqueue") : task.waiting.text,
          for_work ? fmt::format("on which {} runs", next.splat().value("work"))
                   : fmt::format("which {} holds", next.name())));
      if (i == 0) continue;
      task.story.show(finding, task.name() + " was blocked in:", task.story.frames);
      finding.evidence.push_back(conclusion_.sides().front().label + task.story.seen.line.quoted());
      finding.stands_for.emplace(finding.kind, stuck_function(task.story, over_rdma_));
    }
    finding.title =
        fmt::format("{} wait for each other, in {}", fmt::join(names, " and "), finding.signature);
    finding.as_consequence.clear();
    // It speaks for the tasks that only queue up behind it.
    ++finding.weight;
    finding.facts["deadlock"] = names;
    tell_bystanders(finding, circle);
    finding.blame(fmt::format("a deadlock. {}.", fmt::join(steps, "; ")), false);
    finding.advice = circle[0]->story.advice({&circle[1]->story.frames});
  }

  // Those in the layers above most often wait for the one in RDMA.
  void tell_bystanders(Finding& finding, std::span<BlockedTask* const> told = {}) const {
    constexpr size_t kNamed = 4;
    std::set<std::string> names;
    for (const BlockedTask& task : tasks_) {
      if (!task.is_in_rdma() && task.story.ours() != nullptr && names.size() < kNamed &&
          std::find(told.begin(), told.end(), &task) == told.end())
        names.insert(task.name() + task.story.in_where());
    }
    if (!names.empty()) finding.say(fmt::format("Blocked too: {}.", fmt::join(names, ", ")));
  }

  void tell_wait(Finding& finding, const BlockedTask& task, bool ended) const {
    const Waiting& waiting = task.waiting;
    const auto holder = std::find_if(tasks_.begin(), tasks_.end(), [&](const BlockedTask& other) {
      return waits_on(task, other) == Edge::shown;
    });
    task.story.tell_flaws(finding);
    if (task.is_in_rdma()) tell_bystanders(finding);
    if (task.splat().sort != Splat::Sort::hung) {
      finding.say("For how long is not known.");
    } else if (!ended) {
      finding.say("The log does not tell whether it returned later.");
    }
    finding.advice =
        "`echo w >/proc/sysrq-trigger` logs the other blocked tasks; then " + task.story.advice();
    if (holder != tasks_.end()) {
      finding.blame(fmt::format("it waits for {}, and {} holds that up: it is blocked in {}.",
                                waiting.text, holder->name(), doer_of(holder->story.frames)),
                    false);
      finding.advice = task.story.advice({&holder->story.frames});
    } else if (waiting.is_specific) {
      finding.blame(fmt::format("{} waits for {}.", task.story.who(), waiting.text), false);
    } else if (!waiting.text.empty()) {
      finding.say(fmt::format("It waits for {}.", waiting.text));
    }
  }

  Conclusion& conclusion_;
  std::span<BlockedTask> tasks_;
  bool over_rdma_;
};

}  // namespace

void explain_blocked_tasks(Conclusion& conclusion, const std::set<int64_t>& told) {
  constexpr size_t kMaxInRound = 64;
  const Model& model = conclusion.model();
  const bool over_rdma = may_be_over_rdma(model, conclusion.names_rdma());
  std::vector<BlockedTask> round;
  const auto finish = [&] {
    Round(conclusion, round, over_rdma).explain(told);
    round.clear();
  };
  for (const SeenSplatPtr& seen : model.splats.blocked_tasks()) {
    if (round.size() == kMaxInRound ||
        (!round.empty() && seen->line.time - round.back().story.seen.line.time > 10s))
      finish();
    round.push_back({SplatStory(model, *seen)});
  }
  finish();
}

std::string other_hung_tasks(const Model& model) {
  constexpr size_t kNamed = 6;
  const std::vector<SeenSplatPtr> tasks = model.splats.blocked_tasks();
  if (tasks.empty()) return "";
  const bool over_rdma = may_be_over_rdma(model, log_names_rdma(model));
  std::set<std::string> all;
  for (const SeenSplatPtr& seen : tasks) {
    const SplatStory story(model, *seen);
    if (story.splat.sort == Splat::Sort::hung && stuck_function(story, over_rdma).empty())
      all.insert(story.splat.value("task") + story.in_where());
  }
  if (all.empty()) return "";
  const auto end = std::next(all.begin(), static_cast<ptrdiff_t>(std::min(all.size(), kNamed)));
  return fmt::format("Hung, with no RDMA code on the stack: {}{}.",
                     fmt::join(all.begin(), end, ", "),
                     end == all.end() ? "" : fmt::format(" and {} more", all.size() - kNamed));
}

}  // namespace rdmatrace
