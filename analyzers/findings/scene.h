// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/log/episodes.h"

namespace rdmatrace {

// Where and when an incident happened, as far as a probe or a line of the log tells.
struct Scene {
  Time time{};
  QpPtr qp = {};
  QpLifePtr life = {};
  bool in_teardown = false;  // one that somebody had asked for
  // Both are null if a probe saw it.
  const LogLine* line = nullptr;
  const Episode* episode = nullptr;

  bool is_logged() const { return line != nullptr; }
  // Null if nothing tells.
  const Protocol* protocol() const;
  // The lines of its episode that are worded like its own.
  uint64_t count() const;
  // Some other trouble of its episode came first, and is the likelier cause.
  bool follows_trouble() const { return is_logged() && line != episode->first_trouble(); }
};

// `qp` may be null.
Scene scene_at(Time time, const QpPtr& qp);
Scene scene_at(const Episode& episode, const LogLine& line);

// "QP 17 on DEVICE of OWNER", or as much of that as is known.
std::string place_text(const Scene& scene);
// "ENOMEM (-12)", or a status in the protocol's words.
std::string result_text(const Protocol* protocol, int64_t result);

// " with ENOMEM (-12)"; empty for 0, which stands for a result that is not known.
std::string with_result(const Scene& scene, int64_t result);

// The count, the signature and the depth of a fault of which the log has one line and no more.
void describe_line(Finding& finding, const Scene& scene);
// Gives a finding what its lines tell: facts, links, quotes and the aftermath.
void describe_from_log(Finding& finding, const Scene& scene, const std::string& label);
// After folding: marks it, and adds the aftermath and the command that would settle it.
void complete_from_log(Finding& finding);

}  // namespace rdmatrace
