// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/incidents.h"

namespace rdmatrace {

// Sessions that reconnect again and again. Each reconnect works, so none is a failure by itself.
class ReconnectStorms {
 public:
  explicit ReconnectStorms(Model& model);

  void conclude(Conclusion& conclusion) const { storms_.conclude(conclusion); }

 private:
  struct Run {
    SessionPtr session;
    Time begin;
    Time last;
    uint64_t reconnects = 0;
  };
  struct Storm {
    std::shared_ptr<const Run> run;
  };

  void note(const Operation& reconnect);
  static void explain(Conclusion& conclusion, const Storm& storm);

  const Model& model_;
  std::map<uint64_t, std::shared_ptr<Run>> runs_;  // by the session's serial
  Incidents<Storm> storms_;
};

}  // namespace rdmatrace
