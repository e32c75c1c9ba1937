// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the calls of a run returned, and where another run first departs from that.
//
// Two runs never make their calls in the same order or number. So calls are not matched one by one,
// but by site: the function, and the outermost traced call that it was made under.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzers/model/model.h"

namespace rdmatrace {

// Empty outside any test.
std::string test_name_at(const Model& model, Time time);

struct CallDifference {
  std::string test;  // empty outside any test, and if the runs have none in common
  std::string function;
  std::vector<std::string> callers;  // innermost first
  std::string subject;
  Duration at{};        // since the bad recording began
  uint64_t number = 0;  // among the calls of its site, from 1
  int result = 0;
  // How often the site gave each result. Empty for the good run if it made no such call.
  std::map<int, uint64_t> good = {};
  std::map<int, uint64_t> bad = {};
  bool failures_only = false;  // its successes are not recorded
};

class CallResults {
 public:
  // The good run must have been read before the bad one starts.
  CallResults(Model& model, const CallResults* good);
  CallResults(const CallResults&) = delete;
  CallResults& operator=(const CallResults&) = delete;

  // For the bad run. Without `test`, over all of both recordings.
  std::optional<CallDifference> first_difference(const std::optional<std::string>& test) const;

 private:
  struct Site {
    Hook hook;
    Hook outermost;
    auto operator<=>(const Site&) const = default;
  };
  struct Outcome {
    uint64_t count = 0;
    CallDifference first;
  };
  struct Calls {
    uint64_t count = 0;
    std::map<int, Outcome> by_result;
    // By a result of the good run: our call with the number at which it first came there.
    std::map<int, CallDifference> counterparts;
  };
  using Table = std::map<Site, Calls>;
  using Scope = std::optional<std::string>;
  using Describe = std::function<CallDifference()>;

  void add(Site site, Time begin, int result, const Describe& describe);
  void add_to(const Scope& scope, Site site, int result, const Describe& describe);
  const Table& table(const Scope& scope) const;
  std::map<int, uint64_t> results_at(const Scope& scope, Site site) const;
  bool watches(Hook hook) const;
  CallDifference describe(uint32_t function, const Call* caller, const QpPtr& qp,
                          const ChannelPtr& channel) const;

  const Model& model_;
  const CallResults* good_;
  std::map<Scope, Table> tables_;
};

}  // namespace rdmatrace
