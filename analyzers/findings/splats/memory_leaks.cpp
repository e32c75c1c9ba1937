// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/splats/memory_leaks.h"

#include <fmt/format.h>

#include "analyzers/findings/splats/story.h"
#include "base/text.h"

namespace rdmatrace {

MemoryLeaks::MemoryLeaks(Model& model) {
  model.splats.began.listen([this](const SeenSplatPtr& seen) {
    if (seen->splat->sort == Splat::Sort::leak) count(leaks_, std::exchange(last_, seen));
  });
  model.log.heard.listen(
      [this](const LogLine& line) { announced_ |= line.kind == Message::Kind::leaks_counted; });
}

void MemoryLeaks::count(ByPlace& all, const SeenSplatPtr& seen) {
  constexpr size_t kMaxPlaces = 1024;
  if (!seen) return;
  const std::string place = doer_of(seen->splat->frames);
  Leaked& leaked = all[all.size() < kMaxPlaces || all.contains(place) ? place : ""];
  const auto size = static_cast<uint64_t>(std::max<int64_t>(seen->line.number("size"), 0));
  leaked = {leaked.first ? leaked.first : seen, leaked.objects + 1, leaked.bytes + size,
            !leaked.first || leaked.size == size ? size : 0};
}

void MemoryLeaks::conclude(Conclusion& conclusion) const {
  ByPlace all = leaks_;
  count(all, last_);
  if (!all.empty()) conclusion.reads_log();
  if (announced_ && all.empty())
    conclusion.cannot_tell("kmemleak has found leaks; analyze /sys/kernel/debug/kmemleak too");
  for (const auto& [place, leaked] : all) explain(conclusion, place, leaked);
}

void MemoryLeaks::explain(Conclusion& conclusion, const std::string& place, const Leaked& leaked) {
  const SplatStory story(conclusion.model(), *leaked.first);
  Episode episode;
  episode.add(leaked.first->line);
  const std::string amount =
      leaked.size != 0 && leaked.objects > 1
          ? fmt::format("{} x {}", grouped(leaked.objects), counted(leaked.size, "byte"))
          : counted(leaked.bytes, "byte");
  Finding& finding =
      conclusion.add(fmt::format("{}{} leaked", amount, place.empty() ? "" : " from " + place),
                     scene_at(episode, leaked.first->line));
  finding.links.clear();
  finding.signature = "kmemleak " + place;
  finding.facts.update({{"how", "kmemleak"},
                        {"objects", leaked.objects},
                        {"bytes", leaked.bytes},
                        {"function", story.who()},
                        {"frames", story.frame_facts(story.frames)}});
  if (story.ours() == nullptr) {
    finding.severity = Severity::warning;
  } else {
    finding.facts["owner"] = owner_of(*story.ours()).name;
  }
  story.tell_how_reached(finding);
  story.show(finding, "Allocated in:", story.frames);
  story.tell_flaws(finding);
  if (!place.empty())
    finding.blame(
        fmt::format("no pointer is left to what {} allocated, and nobody freed it.", place));
  finding.advice = story.advice();
}

}  // namespace rdmatrace
