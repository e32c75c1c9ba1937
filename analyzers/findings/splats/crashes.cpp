// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Faults of the CPU.
#include <fmt/format.h>

#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

struct Poison {
  uint64_t value;
  std::string_view name;
  std::string_view meaning;
};

// A member's offset is added to each, so the last bits do not count.
constexpr auto kPoisons = std::to_array<Poison>({
    {0xdead000000000000, "LIST_POISON", "a list entry that had been deleted"},
    {0x5deadbeef0000000, "LIST_POISON", "a list entry that had been deleted"},  // ppc64
    {0x6b6b6b6b6b6b6b6b, "POISON_FREE", "memory that had been freed"},
    {0x5a5a5a5a5a5a5a5a, "POISON_INUSE", "memory that had never been initialized"},
    {0xcccccccccccccccc, "SLUB_RED_ACTIVE", "the red zone beside an object"},
    {0xbbbbbbbbbbbbbbbb, "SLUB_RED_INACTIVE", "the red zone of a freed object"},
    {0xaaaaaaaaaaaaaaaa, "PAGE_POISON", "a page that had been freed"},
});

const Poison* poison_near(uint64_t address) {
  // arm64 shows an address without its top byte.
  const auto middle = [](uint64_t value) { return value << 8 >> 24; };
  const auto found = std::find_if(kPoisons.begin(), kPoisons.end(), [&](const Poison& poison) {
    return middle(poison.value) == middle(address);
  });
  return found == kPoisons.end() ? nullptr : &*found;
}

// "read", "wrote" or "accessed"
std::string_view deed_of(const Splat& splat) {
  const std::string access = splat.value("access");
  return access == "read" || access == "Read"     ? "read"
         : access == "write" || access == "Write" ? "wrote"
                                                  : "accessed";
}

// What is wrong with a helper's argument is its caller's doing.
std::string doer_text(const SplatStory& story) {
  const std::string helper = story.helper();
  return helper.empty() ? story.who() : fmt::format("{}, called by {},", helper, story.who());
}

Verdict explain_null(const SplatStory& story, Finding& finding, uint64_t offset) {
  const Splat& splat = story.splat;
  finding.facts["null_offset"] = offset;
  if (splat.has("instruction") || splat.value("access") == "instruction")
    return {"call of a NULL function pointer", "",
            fmt::format("{} called a function pointer that is NULL.", story.who())};
  const std::string member =
      splat.has_place ? story.model.sources.member_read_at(splat.frames.front()) : "";
  if (!member.empty()) finding.facts["member"] = member;
  if (story.culprit() == nullptr) return {"NULL pointer dereference", ""};
  return {"NULL pointer dereference", "",
          fmt::format("{} {} {} through a NULL pointer.", doer_text(story), deed_of(splat),
                      member.empty() ? "offset " + hex(offset)
                                     : fmt::format("{}, at offset {},", member, hex(offset)))};
}

Verdict explain_poison(const SplatStory& story, Finding& finding, const Poison& poison) {
  finding.facts["poison"] = poison.name;
  return {fmt::format("use of {}", poison.name), "",
          fmt::format("{} followed a pointer out of {}: its value is {}.", doer_text(story),
                      poison.meaning, poison.name)};
}

}  // namespace

std::optional<Verdict> explain_address(const SplatStory& story, Finding& finding,
                                       uint64_t address) {
  // mmap_min_addr keeps this much unmapped.
  constexpr uint64_t kNearNull = 65536;
  constexpr uint64_t kMaxErrno = 4095;
  if (address < kNearNull) return explain_null(story, finding, address);
  if (story.culprit() == nullptr) return std::nullopt;
  if (const Poison* poison = poison_near(address)) return explain_poison(story, finding, *poison);
  if (-address > kMaxErrno) return std::nullopt;
  return Verdict{"use of an error pointer", "",
                 fmt::format("{} used -{} as an address: an error code that nobody checked for, or "
                             "container_of() of NULL.",
                             doer_text(story), -address),
                 false};
}

Verdict explain_crash(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  if (splat.has("divided"))
    return {"division by zero", "", fmt::format("{} divided by zero.", story.who())};
  // Under KASAN, it is the look at the address's shadow that faults.
  const auto address = splat.has("meant") ? splat.address("meant") : splat.address("address");
  if (address) {
    finding.facts["address"] = hex(*address);
    if (auto verdict = explain_address(story, finding, *address)) return *verdict;
    finding.say(fmt::format("The bad address is {}.", hex(*address)));
  } else if (splat.has("null") || contains(splat.head().text, "NULL pointer")) {
    return {"NULL pointer dereference", ""};
  }
  for (const auto& [number, value] : splat.registers) {
    const Poison* poison = address ? nullptr : poison_near(value);
    if (poison == nullptr || story.culprit() == nullptr) continue;
    Verdict verdict = explain_poison(story, finding, *poison);
    verdict.certain = false;
    return verdict;
  }
  if (splat.has("instruction") && splat.has("unloaded"))
    return {"call into unmapped code", "",
            fmt::format("{} called code that is gone. The module {} had been unloaded, and may "
                        "have left a callback, a timer or a work item behind.",
                        story.who(), splat.value("unloaded")),
            false};
  return {address ? "access to a bad address" : "crash", ""};
}

}  // namespace rdmatrace
