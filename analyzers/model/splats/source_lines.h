// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/recording.h"
#include "logs/splats/splat.h"
#include "traces/events/source_query.h"

namespace rdmatrace {

// The files and lines of frames, as far as source events have told.
class SourceLines {
 public:
  SourceLines(Feed& feed, const Recording& recording);

  void want(const Splat& splat);
  // Each is asked for once.
  std::vector<SourceQuery> take_queries();
  void note(const event::Source& e);

  // With the functions that were inlined at each.
  Frames placed(const Frames& frames) const;
  // "qp->pd (struct ib_qp)"; empty if unknown.
  std::string member_read_at(const Frame& frame) const;

 private:
  using Key = std::tuple<std::string, std::string, uint64_t>;
  struct Place {
    Frames frames = {};  // the innermost first
    std::string member = {};
    std::string build_id = {};
    bool ambiguous = false;  // two builds of its module have been there
  };

  // Null if it is known, or has been asked for.
  SourceQuery* want(const Frame& frame);

  const Recording& recording_;
  std::map<std::string, std::string> build_ids_;
  std::map<Key, Place> places_;
  std::vector<SourceQuery> queries_;
};

}  // namespace rdmatrace
