// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <map>

#include "analyzers/model/objects.h"
#include "analyzers/model/range_index.h"

namespace rdmatrace {

// What became of memory keys.
class Keys {
 public:
  static constexpr size_t kMaxRetired = 65536;

  Keys(Feed& feed, Objects& objects);

  // The last dead user MR that had this key.
  MrPtr retired(const Device& device, uint32_t key) const;
  bool forgot_some() const { return forgot_some_; }
  // The newest live user MR of that PD, or else of any, that holds the whole range.
  MrPtr covering(const Device& device, Address pd, uint64_t iova, uint64_t length) const;
  struct Change {
    MrPtr mr;
    Time time;
    bool died;  // or else it was registered again, under the same key
  };
  // What became of the user MRs of that PD since then, the newest first.
  std::vector<Change> changes_since(const Device& device, Address pd, Time since) const;
  // The fast-registration steps that came with the present error, oldest first.
  const std::vector<event::KeyStep>& recent_steps() const { return steps_; }

 private:
  void retire(const MrPtr& mr);
  void apply_rereg(const Call& call);
  void note_revocation(const Call& call);
  void note_change(Change change);

  Objects& objects_;
  // Made when it is first asked for, which in most traces is never.
  mutable std::optional<RangeIndex> ranges_;
  std::map<std::pair<const Device*, uint32_t>, MrPtr> retired_;
  std::deque<MrPtr> retired_order_;
  bool forgot_some_ = false;
  std::deque<Change> changes_;
  // The driver knows an MR's rights before the core lists the MR.
  std::map<Address, uint32_t> granted_;
  std::map<uint32_t, std::vector<event::KeyStep>> sent_ahead_;  // by CPU
  std::vector<event::KeyStep> steps_;
};

}  // namespace rdmatrace
