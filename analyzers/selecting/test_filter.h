// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analyzers/model/model.h"

namespace rdmatrace {

// Picks the events of a test's runs: what happens during them, and the late teardown of what they
// made, but not that of other tests. It takes two passes, since a call shows only later whose it
// is.
class TestFilter {
 public:
  explicit TestFilter(std::string selector);

  // Both passes take all events of the trace, in order; end_study() comes between them.
  void study(Event event);
  void end_study();
  bool selects(Event event);

  const Model& model() const { return model_; }
  const TestRuns& runs() const { return model_.tests; }
  // Whether a selected run or its late teardown lasts through that time.
  bool covers(Time from, Time to) const;

 private:
  struct Window {
    Time begin;
    Time end;  // the latest of this window and all before it
  };

  std::optional<size_t> owner(Event event);
  void note_owner(const Call& call, Time born);
  void extend(std::optional<size_t> run, Time until);
  void extend_by_root(const Call& root);
  void extend_by_open_calls();
  std::optional<size_t> owner_of_root(const Call& root) const;
  Time end_of(size_t run) const;

  std::string selector_;
  Model model_;
  // Outermost calls that belong to another run than the one in which they began.
  std::unordered_map<uint32_t, size_t> strays_;
  std::map<size_t, Time> last_words_;
  // QPs, by address and birth, that a run made for a controller that is older than it.
  std::set<std::pair<Address, Time>> borrowed_;

  std::vector<bool> chosen_;  // by run
  std::unordered_set<uint64_t> chosen_sequences_;
  std::vector<Window> windows_;  // of the chosen runs, in their order

  Feed second_pass_;
  std::unordered_map<Address, size_t> qps_;
};

}  // namespace rdmatrace
