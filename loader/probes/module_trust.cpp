// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/module_trust.h"

namespace rdmatrace {

uint32_t ModuleTrust::reserve_id() {
  const std::lock_guard lock(mutex_);
  published_.emplace_back();
  return published_.size() - 1;
}

void ModuleTrust::publish(uint32_t id, Origin origin) {
  const std::lock_guard lock(mutex_);
  published_.at(id) = std::make_shared<const Origin>(std::move(origin));
}

bool ModuleTrust::matches(const Origin& origin) const {
  const auto found = loaded_.find(origin.module);
  return found == loaded_.end() || found->second == origin.build_id;
}

void ModuleTrust::module_loaded(const std::string& module, const std::string& build_id) {
  loaded_[module] = build_id;
  for (Known& known : known_) known.trusted = known.origin && matches(*known.origin);
}

const Origin* ModuleTrust::trusted(uint32_t id) {
  if (id >= known_.size() || !known_[id].origin) {
    const std::lock_guard lock(mutex_);
    if (id >= published_.size() || !published_[id]) return nullptr;
    known_.resize(published_.size());
    known_[id] = {published_[id], matches(*published_[id])};
  }
  return known_[id].trusted ? known_[id].origin.get() : nullptr;
}

}  // namespace rdmatrace
