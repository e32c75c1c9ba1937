// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <set>

#include "analyzers/model/model.h"

namespace rdmatrace {

// Picks the events in the life of the QPs with one number, or of the MRs with one key.
// It takes two passes: a QP's life begins with calls that do not know its number yet.
class LifeFilter {
 public:
  LifeFilter(std::optional<uint32_t> qp_num, std::optional<uint32_t> rkey)
      : qp_num_(qp_num), rkey_(rkey) {}

  // Both take all events of the trace, in order.
  void study(Event event);
  bool selects(Event event);

 private:
  bool is_about_it(Event event);
  bool names_key(Event event) const;
  bool names_followed(Event event) const;

  std::optional<uint32_t> qp_num_;
  std::optional<uint32_t> rkey_;
  Model model_;
  std::set<Address> followed_;

  std::map<Address, uint32_t> registrations_;
  std::set<uint32_t> calls_;
  std::vector<bool> chosen_;
  size_t next_ = 0;
};

}  // namespace rdmatrace
