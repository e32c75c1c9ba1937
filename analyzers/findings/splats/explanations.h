// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Each sort of splat has its own explanation. They give a finding its title and its cause, and add
// to its signature and its facts.
#pragma once

#include "analyzers/findings/splats/story.h"

namespace rdmatrace {

struct Verdict {
  std::string name;   // of the sort of fault; it starts the signature
  std::string title;  // empty for "NAME in FUNCTION"
  std::string cause = {};
  bool certain = true;
  std::string mark = {};  // tells apart two faults in one function
  std::string advice = {};
};

// crashes.cpp
Verdict explain_crash(const SplatStory& story, Finding& finding);
// What a bad address tells by its value; nothing if it is just bad.
std::optional<Verdict> explain_address(const SplatStory& story, Finding& finding, uint64_t address);

// sanitizers.cpp
Verdict explain_misused_memory(const SplatStory& story, Finding& finding);
Verdict explain_race(const SplatStory& story, Finding& finding);
Verdict explain_undefined(const SplatStory& story, Finding& finding);

// locking.cpp
Verdict explain_locking(const SplatStory& story, Finding& finding);
Verdict explain_sleeping(const SplatStory& story, Finding& finding);
Verdict explain_stall(const SplatStory& story, Finding& finding);

// warnings.cpp
Verdict explain_warning(const SplatStory& story, Finding& finding);

// object_life.cpp: what the trace knows of the objects at the splat's addresses.
void tell_object_life(const SplatStory& story, Finding& finding, Verdict& verdict);

}  // namespace rdmatrace
