// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/life_filter.h"

#include <algorithm>

namespace rdmatrace {

bool LifeFilter::names_key(Event event) const {
  const auto& fields = find_schema(event.type())->fields;
  return rkey_ && std::any_of(fields.begin(), fields.end(), [&](const Field& field) {
           return field.meaning == Meaning::key && field.integer(event) == *rkey_;
         });
}

bool LifeFilter::names_followed(Event event) const {
  const auto& fields = find_schema(event.type())->fields;
  return std::any_of(fields.begin(), fields.end(), [&](const Field& field) {
    return field.meaning == Meaning::address && followed_.contains(field.integer(event));
  });
}

bool LifeFilter::is_about_it(Event event) {
  if (const auto* qp = event.as<event::Qp>(); qp != nullptr && qp->qp_num == qp_num_)
    followed_.insert(qp->qp);
  if (const auto* step = event.as<event::KeyStep>(); step != nullptr && step->qp_num == qp_num_)
    return true;
  // A fast-registration MR has another low byte in its key for each I/O.
  const auto* mr = event.as<event::Mr>();
  if (mr != nullptr && rkey_ &&
      (mr->rkey == *rkey_ || (mr->pid == 0 && mr->rkey >> 8 == *rkey_ >> 8))) {
    followed_.insert(mr->mr);
    if (const auto made = registrations_.find(mr->mr); made != registrations_.end())
      calls_.insert(made->second);
  }
  return names_key(event) || names_followed(event);
}

void LifeFilter::study(Event event) {
  const uint32_t id = event.header().call;
  model_.push(event);
  const auto* result = event.as<event::Result>();
  if (result != nullptr && event.hook() == Hook::op_reg_user_mr)
    registrations_[result->object] = id;

  const bool chosen = is_about_it(event);
  chosen_.push_back(chosen);
  const Call* call = model_.feed.current();
  if (chosen && id != 0) calls_.insert(id);
  // The calls that made it, and the driver's part of those that act on it.
  if (chosen && (event.as<event::Qp>() != nullptr || event.as<event::Mr>() != nullptr) &&
      call != nullptr) {
    calls_.insert(call->header().call);
  }
  const bool part = event.has(RT_ENTRY) && call != nullptr && call->parent != nullptr &&
                    (is_driver_op(call->hook) || call->hook == Hook::check_transition);
  if (part && calls_.contains(call->parent->header().call)) calls_.insert(id);
  // The address may be another object's next.
  if (const auto* gone = event.as<event::Gone>()) followed_.erase(gone->object);
}

bool LifeFilter::selects(Event event) {
  const bool chosen = next_ < chosen_.size() && chosen_[next_++];
  return chosen || calls_.contains(event.header().call);
}

}  // namespace rdmatrace
