// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/adapters/access_errors.h"

#include <algorithm>

namespace rdmatrace {

using namespace std::chrono_literals;

AccessErrors::AccessErrors(Feed& feed, Objects& objects, const Keys& keys, Watchdog& watchdog)
    : objects_(objects), keys_(keys), watchdog_(watchdog) {
  feed.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
    const QpPtr qp = e.async_event == kernel::kQpAccessError ? objects_.qp(e.qp) : nullptr;
    if (qp && !qp->life->terminate && qp->life->error_event->header.time == e.header.time)
      note_event(qp, time_of(e));
  });
  feed.on<event::FailedRequest>([this](const event::FailedRequest& e) { note_request(e); });
  feed.on<event::KeyStep>([this](const event::KeyStep& e) { note_step(e); });
}

void AccessErrors::note_event(const QpPtr& qp, Time time) {
  AccessError error{time, qp, qp->life, {}};
  if (qp->owner.pid != 0) {
    // An earlier PD may have had the same address.
    const auto pd = objects_.pd(qp->pd);
    error.changes =
        keys_.changes_since(*qp->device, qp->pd, std::max(time - 10s, pd ? pd->born : Time()));
    return happened(error);
  }
  await_steps(qp, time);
  // The key is not known yet, so all that this QP has used are looked up.
  if (watchdog_.is_heard(Lookup::Kind::key_history)) {
    Lookup lookup{Lookup::Kind::key_history, RT_AT_FAILURE};
    lookup.device = qp->device->facts.device;
    lookup.qp_num = qp->qp_num;
    for (const auto& [address, mr] : objects_.mrs()) {
      if (mr->device == qp->device && mr->pd == qp->pd) lookup.keys.push_back(mr->rkey);
    }
    watchdog_.request(std::move(lookup));
  }
  happened(error);
}

void AccessErrors::note_request(const event::FailedRequest& request) {
  constexpr size_t kMaxRequests = 4096;
  const QpPtr qp = objects_.qp(request.qp);
  if (!qp || !qp->life->first_error || qp->life->first_error->status != kernel::kRemoteAccess ||
      request.side != RT_SIDE_SEND || request.key == 0)
    return;
  if (requests_.size() == kMaxRequests) requests_.pop_front();
  requests_.push_back({request, qp, qp->life});
  const QpPtr responder = Objects::peer_of(*qp);
  if (!responder || responder->owner.pid != 0) return;
  await_steps(responder, time_of(request));
  watchdog_.request({Lookup::Kind::key_history,
                     RT_AT_FAILURE,
                     0,
                     {},
                     responder->device->facts.device,
                     {request.key}});
}

void AccessErrors::await_steps(const QpPtr& qp, Time now) {
  constexpr size_t kMaxWaiting = 16;
  if (std::any_of(waiting_.begin(), waiting_.end(),
                  [&](const Waiting& one) { return one.life == qp->life; }))
    return;
  if (waiting_.size() == kMaxWaiting) waiting_.pop_front();
  waiting_.push_back({now, qp->device->facts.device, qp->life});
}

// The answer to a look-up comes from no probe.
void AccessErrors::note_step(const event::KeyStep& step) {
  constexpr size_t kMaxOfOneQp = 8192;
  constexpr size_t kMaxKept = 500'000;
  if (Event(step.header).hook() != Hook::none) return;
  while (!waiting_.empty() && time_of(step) - waiting_.front().since > 10s) waiting_.pop_front();
  for (const Waiting& one : waiting_) {
    std::vector<event::KeyStep>& steps = one.life->key_steps;
    if (one.device != step.device || steps.size() == kMaxOfOneQp || steps_kept_ == kMaxKept)
      continue;
    steps.push_back(step);
    ++steps_kept_;
  }
}

}  // namespace rdmatrace
