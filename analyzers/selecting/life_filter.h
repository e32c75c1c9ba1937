// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <unordered_map>

#include "analyzers/model/feed.h"

namespace rdmatrace {

// Picks the events in the life of the QPs with one number, or of the MRs with one key.
// It takes two passes: a QP's life begins with calls that do not know its number yet.
class LifeFilter {
 public:
  // Each device numbers its QPs by itself. Without `qp_device`, those of all devices are meant.
  LifeFilter(std::optional<uint32_t> qp_num, std::optional<uint32_t> rkey,
             std::string qp_device = {})
      : qp_num_(qp_num), rkey_(rkey), qp_device_(std::move(qp_device)) {}

  // Both passes take all events of the trace, in order.
  void study(Event event);
  // Null if the event is not selected. Else whose life it is part of, as "DEVICE/NUMBER" or
  // "DEVICE/KEY"; empty if it names the key, but no MR.
  const std::string* select(Event event);

  // The devices that have a QP of that number, selected or not, and those with an MR of that key.
  const std::set<std::string>& qp_devices() const { return qp_devices_; }
  const std::set<std::string>& mr_devices() const { return mr_devices_; }

 private:
  using Life = const std::string*;  // into lives_

  Life life_of(Event event);
  Life life_of_qp(Address device, uint32_t number);
  Life life_of_mr(const event::Mr& mr);
  std::string device_name(Address device) const;

  std::optional<uint32_t> qp_num_;
  std::optional<uint32_t> rkey_;
  std::string qp_device_;
  Feed feed_;
  std::unordered_map<Address, std::string> device_names_;
  std::set<std::string> qp_devices_;
  std::set<std::string> mr_devices_;
  std::set<std::string> lives_;
  std::unordered_map<Address, Life> followed_;
  std::unordered_map<Address, uint32_t> registrations_;

  std::unordered_map<uint32_t, Life> calls_;
  std::vector<bool> chosen_;
  std::deque<Life> lives_of_chosen_;
  size_t next_ = 0;
};

}  // namespace rdmatrace
