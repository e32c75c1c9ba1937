// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// KASAN, KFENCE, KCSAN and UBSAN.
#include <fmt/format.h>

#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

// Shows that stack. Returns who did it; empty if the report lacks it.
std::string tell_deed(const SplatStory& story, Finding& finding, const std::string& role,
                      std::string_view heading) {
  const Splat::Stack* stack = story.splat.stack(role);
  if (stack == nullptr) return "";
  std::string doer = doer_of(stack->frames);
  story.show(finding, fmt::format("{} by task {}:", heading, stack->heading.value("thread")),
             stack->frames);
  finding.facts[role + "_by"] = doer;
  finding.facts[role + "_frames"] = story.frame_facts(stack->frames);
  return doer;
}

std::string object_text(const Splat& splat, const std::string& maker) {
  return (splat.has("size") ? fmt::format("an object of {} bytes", splat.value("size"))
                            : "an object") +
         (maker.empty() ? "" : fmt::format(" that {} had made", maker));
}

std::string bounds_text(const Splat& splat, const std::string& misuse, const std::string& maker) {
  if (misuse.starts_with("stack")) return "outside a variable on the stack";
  if (misuse.starts_with("global")) return "outside a global variable";
  const auto address = splat.address("address");
  const auto object = splat.address("object");
  // The two may differ in a tag, or have been garbled in a mail.
  constexpr uint64_t kFarthest = 1 << 24;
  return (address && object && *address - *object < kFarthest
              ? fmt::format("at offset {}, past the end of ", *address - *object)
              : "outside ") +
         object_text(splat, maker);
}

}  // namespace

Verdict explain_misused_memory(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  const std::string misuse = splat.value("misuse");
  finding.facts.update({{"tool", splat.value("tool")}, {"misuse", misuse}});
  const auto address = splat.address("address");
  if (address) finding.facts["address"] = hex(*address);
  const std::string maker = tell_deed(story, finding, "allocated", "Allocated");
  const bool bounds = contains(misuse, "out-of-bounds");
  // The slot's earlier user is named too, and has nothing to do with an overrun.
  const std::string freer = bounds ? "" : tell_deed(story, finding, "freed", "Freed");
  const Splat::Stack* freed = bounds ? nullptr : splat.stack("freed");
  const std::string advice = story.advice({freed == nullptr ? nullptr : &freed->frames});
  const std::string user = story.frames.empty() ? story.who() : doer_of(story.frames);
  const std::string after =
      freer.empty() ? "after it was freed" : fmt::format("after {} had freed it", freer);
  if (contains(misuse, "use-after-free"))
    return {"use after free",
            "",
            fmt::format("{} used {}, {}.", user, object_text(splat, maker), after),
            true,
            "",
            advice};
  if (contains(misuse, "double-free"))
    return {"double free",
            "",
            fmt::format("{} freed {} again, {}.", user, object_text(splat, maker), after),
            true,
            "",
            advice};
  if (bounds) {
    const std::string access = splat.value("access");
    const auto bytes = parse_number<uint64_t>(splat.value("bytes"));
    return {
        "access out of bounds", "",
        fmt::format("{} {}{} {}.", user, access == "Write" || access == "write" ? "wrote" : "read",
                    bytes ? " " + counted(*bytes, "byte") : "", bounds_text(splat, misuse, maker))};
  }
  if (contains(misuse, "invalid"))
    return {"invalid free", "", fmt::format("{} freed a pointer that no allocation gave.", user)};
  if (auto verdict = address ? explain_address(story, finding, *address) : std::nullopt)
    return *verdict;
  return {misuse, ""};
}

Verdict explain_race(const SplatStory& story, Finding& finding) {
  std::vector<std::string> sides;
  for (const Splat::Stack& stack : story.splat.other_stacks) {
    if (stack.role != "access" || stack.frames.empty()) continue;
    story.show(finding, std::string(trim(stack.heading.text)), stack.frames);
    sides.push_back(
        fmt::format("a {} in {}", stack.heading.value("access"), doer_of(stack.frames)));
  }
  if (sides.size() < 2) return {"data race", ""};
  return {"data race", "",
          fmt::format("{} and {} met at one address, with no lock in common.", sides[0], sides[1])};
}

Verdict explain_undefined(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  const std::string misuse = splat.has("misuse") ? splat.value("misuse") : "undefined behaviour";
  finding.facts.update({{"tool", "UBSAN"}, {"misuse", misuse}});
  if (!splat.has("source")) return {misuse, ""};
  const std::string_view what = splat.quotes.size() > 1 ? trim(splat.quotes[1].text) : misuse;
  return {misuse, "", fmt::format("at {}, {}.", splat.value("source"), what)};
}

}  // namespace rdmatrace
