// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>

#include "analyzers/analysis.h"
#include "analyzers/timeline/timeline_collector.h"

namespace rdmatrace::fuzz {

// Takes events through to every form of report, and aborts if one is unsound.
class Reports {
 public:
  enum class Form { text, json, top, page, dump };

  // If the forms take turns, the input picks its own.
  explicit Reports(std::string_view input);

  bool wants(Form form) const;
  Model& add_trace();
  // Returns the number of findings.
  int finish();

 private:
  size_t lot_;
  std::deque<TimelineCollector> collectors_;
  const Model* last_ = nullptr;
  Analysis analysis_{CheckOptions()};
};

// Set where the number of runs counts for more than the depth of each.
inline bool takes_turns = false;

void insist(bool holds, const char* what);
bool is_plain_ascii(std::string_view text);

}  // namespace rdmatrace::fuzz
