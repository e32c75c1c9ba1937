// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/log/kernel_log.h"
#include "analyzers/model/recording.h"
#include "analyzers/model/splats/lives.h"
#include "analyzers/model/splats/source_lines.h"
#include "logs/splats/reader.h"

namespace rdmatrace {

// A splat, with what the probes knew when it came. Its later lines go on to fill it in.
struct SeenSplat {
  struct OpenCall {
    Time begin;
    uint32_t thread;
    uint32_t function;
    uint32_t id;
    Address object;
    Address qp;
  };
  // An object that one of its addresses leads to.
  struct Match {
    enum class By { report, address, register_value };
    Life life;
    By by;
    Address address;  // the object's, or that of its queue
    unsigned register_number = 0;
  };

  SplatPtr splat;
  LogLine line;                                               // its first
  std::vector<OpenCall> open_calls;                           // of each thread the outermost first
  std::map<uint32_t, std::shared_ptr<Operation>> operations;  // by thread
  std::vector<Match> matches;                                 // the most telling first
};
using SeenSplatPtr = std::shared_ptr<const SeenSplat>;

class Splats {
 public:
  Splats(Feed& feed, const Recording& recording, LogLines& log, const Lives& lives,
         SourceLines& sources);

  // The kernel's complaints, and stacks that may be a part of one.
  Signal<SeenSplatPtr> began;
  // Tasks that the watchdog names, and other sleeping ones.
  std::vector<SeenSplatPtr> blocked_tasks() const;
  // Where lockdep lists the locks of all tasks.
  std::vector<Splat::Lock> locks_of(uint32_t thread, Time time) const;

 private:
  void read(const LogLine& line);
  void begin(const SplatPtr& splat, const LogLine& line);
  void match_addresses();

  const Feed& feed_;
  const Recording& recording_;
  const Lives& lives_;
  SourceLines& sources_;
  SplatReader reader_;
  std::shared_ptr<SeenSplat> open_;
  std::deque<SeenSplatPtr> sleepers_;
};

}  // namespace rdmatrace
