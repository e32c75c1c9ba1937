// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An adapter refuses a key without telling the kernel which. The responder gets an event; only the
// requester's send queue, which may be on another machine, has the key and the range.
#pragma once

#include <deque>

#include "analyzers/model/keys.h"
#include "analyzers/model/signal.h"
#include "analyzers/model/watchdog.h"

namespace rdmatrace {

// The responder's side.
struct AccessError {
  Time time;
  QpPtr qp;
  QpLifePtr life;
  std::vector<Keys::Change> changes;  // of a process's keys, shortly before

  // A software driver may raise the event beside its own refusal, which tells more.
  bool has_refusal() const { return life->nak && life->nak->syndrome == kernel::kNakAccess; }
};

// The requester's.
struct RefusedRequest {
  event::FailedRequest request;
  QpPtr qp;
  QpLifePtr life;
};

class AccessErrors {
 public:
  AccessErrors(Feed& feed, Objects& objects, const Keys& keys, Watchdog& watchdog);

  // The last few thousand, in the order of their times.
  const std::deque<RefusedRequest>& requests() const { return requests_; }

  Signal<AccessError> happened;

 private:
  void note_event(const QpPtr& qp, Time time);
  void note_request(const event::FailedRequest& request);
  void note_step(const event::KeyStep& step);
  void await_steps(const QpPtr& qp, Time now);

  struct Waiting {
    Time since;
    Address device;
    QpLifePtr life;
  };

  const Objects& objects_;
  const Keys& keys_;
  Watchdog& watchdog_;
  std::deque<RefusedRequest> requests_;
  std::deque<Waiting> waiting_;
  size_t steps_kept_ = 0;
};

}  // namespace rdmatrace
