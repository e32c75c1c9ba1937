// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using Match = SeenSplat::Match;

std::string name_of_life(const Life& life) {
  return life.name.empty() ? fmt::format("{} {}", life.noun[0] == 'i' ? "an" : "a", life.noun)
                           : life.name;
}

std::string name_of_match(const Match& match) {
  return (match.address == match.life.address ? "" : "the queue with ") + name_of_life(match.life);
}

// The sanitizer's own stack knows better than the outermost traced call.
std::string doer_of_deed(const SplatStory& story, const Life::Deed& deed, std::string_view role) {
  const Splat::Stack* stack = story.splat.stack(role);
  if (stack != nullptr && stack->heading.number("thread") == deed.thread) {
    for (auto frame = stack->frames.rbegin(); frame != stack->frames.rend(); ++frame) {
      if (!frame->guessed && owner_of(*frame).part == CodeOwner::Part::rdma)
        return std::string(frame->name());
    }
  }
  return deed.function == 0 ? "" : story.model.recording.symbol(deed.function).name;
}

void show_step(const SplatStory& story, Finding& finding, std::string_view what, Time time,
               const std::string& doer, uint32_t thread) {
  finding.facts["object"][what] = {
      {"seconds", seconds(time - story.model.start)}, {"function", doer}, {"tid", thread}};
  finding.details.push_back(
      {Detail::Style::frame,
       fmt::format("{:.3f} s  {} by {}", seconds(time - story.model.start), what,
                   doer.empty() ? fmt::format("tid {}", thread)
                                : fmt::format("{} (tid {})", doer, thread))});
}

void show_life(const SplatStory& story, Finding& finding, const Match& match) {
  const Life& life = match.life;
  const Splat& splat = story.splat;
  finding.facts["object"] = {{"sort", life.noun},
                             {"address", hex(life.address)},
                             {"name", life.name},
                             {"owner", life.whose},
                             {"alive", !life.death}};
  const std::string lead =
      match.by == Match::By::report ? "That memory holds"
      : match.by == Match::By::address
          ? fmt::format("The bad address is {} behind the start of",
                        counted(splat.address("address").value_or(0) - match.address, "byte"))
          : fmt::format("{} holds the address of", splat.register_name(match.register_number));
  finding.say(fmt::format("{} {}{}{}:", lead, name_of_match(match),
                          life.whose.empty() ? "" : ", of " + life.whose,
                          life.birth ? "" : ", which is older than the recording"));
  if (life.birth)
    show_step(story, finding, "created", life.birth->time,
              doer_of_deed(story, *life.birth, "allocated"), life.birth->thread);
  if (life.death)
    show_step(story, finding, "destroyed", life.death->time,
              doer_of_deed(story, *life.death, "freed"), life.death->thread);
  show_step(story, finding, match.by == Match::By::register_value ? "held" : "used",
            story.seen.line.time, story.who(), splat.thread());
  for (const Life::Deed* deed :
       {life.birth ? &*life.birth : nullptr, life.death ? &*life.death : nullptr}) {
    if (deed != nullptr) finding.spans.emplace_back(deed->time, deed->time);
  }
  for (const SeenSplat::OpenCall& call : story.seen.open_calls) {
    if (call.thread != splat.thread() && call.object == life.address)
      finding.say(fmt::format("Meanwhile tid {} was in {} for it.", call.thread,
                              story.model.recording.symbol(call.function).name));
  }
}

// The slot may have had another user since, of whom the trace knows nothing.
bool is_of_report(const Splat& splat, const Life& life) {
  const Splat::Stack* made = splat.stack("allocated");
  return made == nullptr || !life.birth || life.container != 0 ||
         made->heading.number("thread") == life.birth->thread;
}

}  // namespace

void tell_object_life(const SplatStory& story, Finding& finding, Verdict& verdict) {
  using namespace std::chrono_literals;
  const Time now = story.seen.line.time;
  const auto is_telling_match = [&](const Match& one) {
    if (one.by == Match::By::report) return is_of_report(story.splat, one.life);
    // Memory is soon used again.
    return !one.life.death ||
           (story.splat.sort != Splat::Sort::locking && now - one.life.death->time < 10s);
  };
  const auto& matches = story.seen.matches;
  const auto match = std::find_if(matches.begin(), matches.end(), is_telling_match);
  if (match == matches.end()) return;
  show_life(story, finding, *match);
  const std::optional<Life::Deed>& death = match->life.death;
  if (!death || death->time > now) return;
  const std::string delay = time_text(now - death->time);
  const std::string destroyer = doer_of_deed(story, *death, "freed");
  const std::string after =
      fmt::format("{} after {} had destroyed it", delay,
                  destroyer.empty() ? fmt::format("tid {}", death->thread) : destroyer);
  if (match->by == Match::By::report && contains(story.splat.value("misuse"), "free")) {
    verdict.title =
        fmt::format("{} of {},{}", verdict.name, name_of_match(*match), story.in_where());
    verdict.cause = fmt::format("{} used {} {}.", story.who(), name_of_match(*match), after);
  } else if (story.splat.sort == Splat::Sort::fault || verdict.name.starts_with("refcount")) {
    verdict.cause +=
        fmt::format("{}{} had the address of {} {}, so this may be a use after free.",
                    verdict.cause.empty() ? "" : " ", story.who(), name_of_match(*match), after);
    verdict.certain = false;
  }
}

}  // namespace rdmatrace
