// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/life_filter.h"

#include <fmt/format.h>

namespace rdmatrace {

std::string LifeFilter::device_name(Address device) const {
  const auto name = device_names_.find(device);
  return name == device_names_.end() ? fmt::format("{:#x}", device) : name->second;
}

LifeFilter::Life LifeFilter::life_of_qp(Address device, uint32_t number) {
  if (number != qp_num_) return nullptr;
  const std::string& name = *qp_devices_.insert(device_name(device)).first;
  if (!qp_device_.empty() && qp_device_ != name) return nullptr;
  return &*lives_.insert(fmt::format("{}/{}", name, number)).first;
}

LifeFilter::Life LifeFilter::life_of_mr(const event::Mr& mr) {
  // A fast-registration MR has another low byte in its key for each I/O.
  if (!rkey_ || (mr.pid == 0 ? mr.rkey >> 8 != *rkey_ >> 8 : mr.rkey != *rkey_)) return nullptr;
  const std::string& name = *mr_devices_.insert(device_name(mr.device)).first;
  return &*lives_.insert(fmt::format("{}/{:#x}", name, *rkey_)).first;
}

LifeFilter::Life LifeFilter::life_of(Event event) {
  if (const auto* qp = event.as<event::Qp>()) {
    if (const Life life = life_of_qp(qp->device, qp->qp_num)) return followed_[qp->qp] = life;
    followed_.erase(qp->qp);
  } else if (const auto* step = event.as<event::KeyStep>()) {
    if (const Life life = life_of_qp(step->device, step->qp_num)) return life;
  } else if (const auto* mr = event.as<event::Mr>()) {
    if (const Life life = life_of_mr(*mr)) {
      if (const auto made = registrations_.find(mr->mr); made != registrations_.end())
        calls_.try_emplace(made->second, life);
      return followed_[mr->mr] = life;
    }
  }
  bool names_key = false;
  for (const Field& field : find_schema(event.type())->fields) {
    names_key |= rkey_ && field.meaning == Meaning::key && field.integer(event) == *rkey_;
    if (field.meaning != Meaning::address) continue;
    if (const auto found = followed_.find(field.integer(event)); found != followed_.end())
      return found->second;
  }
  return names_key ? &*lives_.emplace().first : nullptr;
}

void LifeFilter::study(Event event) {
  const uint32_t id = event.header().call;
  feed_.push(event);
  if (const auto* device = event.as<event::Device>())
    device_names_[device->device] = text_of(device->name);
  const auto* result = event.as<event::Result>();
  if (result != nullptr && event.hook() == Hook::op_reg_user_mr)
    registrations_[result->object] = id;

  const Life life = life_of(event);
  chosen_.push_back(life != nullptr);
  const Call* call = feed_.current();
  if (life != nullptr) {
    lives_of_chosen_.push_back(life);
    if (id != 0) calls_.try_emplace(id, life);
    // The calls that made it.
    if (call != nullptr && (event.type() == RT_EVENT_qp || event.type() == RT_EVENT_mr))
      calls_.try_emplace(call->header().call, life);
  }
  // The driver's part of the calls that act on it.
  if (event.has(RT_ENTRY) && call != nullptr && call->parent != nullptr &&
      (is_driver_op(call->hook) || call->hook == Hook::check_transition)) {
    if (const auto outer = calls_.find(call->parent->header().call); outer != calls_.end())
      calls_.try_emplace(id, outer->second);
  }
  // The address may be another object's next.
  if (const auto* gone = event.as<event::Gone>()) followed_.erase(gone->object);
}

const std::string* LifeFilter::select(Event event) {
  if (next_ < chosen_.size() && chosen_[next_++]) {
    const Life life = lives_of_chosen_.front();
    lives_of_chosen_.pop_front();
    return life;
  }
  const auto call = calls_.find(event.header().call);
  return call == calls_.end() ? nullptr : call->second;
}

}  // namespace rdmatrace
