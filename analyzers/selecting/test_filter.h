// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/model.h"

namespace rdmatrace {

// Picks the events of a test's runs: what happens during them, and the late teardown of what they
// made, but not that of other tests. It takes two passes, since a call shows only later whose it
// is.
class TestFilter {
 public:
  explicit TestFilter(std::string selector);

  // Both take all events of the trace, in order.
  void study(Event event);
  bool selects(Event event);

  const TestRuns& runs() const { return model_.tests; }
  // Whether a selected run or its late teardown lasts through that time.
  bool covers(Time from, Time to) const;

 private:
  std::optional<size_t> owner(Event event);
  bool is_chosen_sequence(uint64_t sequence) const;
  void note_owner(const Call& call, Time born);
  void extend(std::optional<size_t> run, Time until);
  std::optional<size_t> owner_of_root(uint32_t call, Time begin) const;
  bool is_chosen(std::optional<size_t> run) const;
  Time end_of(size_t run) const;

  std::string selector_;
  Model model_;
  // Outermost calls that belong to another run than the one in which they began.
  std::unordered_map<uint32_t, size_t> strays_;
  std::map<size_t, Time> last_words_;
  // QPs, by address and birth, that a run made for a controller that is older than it.
  std::set<std::pair<Address, Time>> borrowed_;

  struct Root {
    uint32_t call;
    std::optional<size_t> run;
  };
  std::unordered_map<uint64_t, Root> roots_;  // by thread
  std::unordered_map<Address, size_t> qps_;
  mutable std::optional<std::vector<std::pair<Time, Time>>> chosen_;
};

}  // namespace rdmatrace
