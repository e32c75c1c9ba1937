// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/network/stalled_queues.h"

#include "analyzers/model/qp_health.h"

namespace rdmatrace {

constexpr Duration kLongerThanRetries = std::chrono::seconds(10);

StalledQueues::StalledQueues(Feed& feed, Objects& objects) {
  feed.on<event::Resend>([this, &objects](const event::Resend& e) {
    if (objects.qp(e.qp)) resends_[e.qp] = {time_of(e)};
  });
  feed.on<QueueContents>([this](const QueueContents& e) { note(e); });
  feed.on<event::Loss>([this](const event::Loss& e) {
    if (!is_skip(e.cause)) resends_.clear();
  });
  feed.on_gap([this](const event::Cut&) { resends_.clear(); });
  objects.on_qp_death([this](const QpPtr& qp) { resends_.erase(qp->address); });
}

Duration StalledQueues::time_for(const QueueContents& queues) const {
  const auto found = resends_.find(queues.qp);
  if (found == resends_.end() || !found->second.next) return {};
  const Duration stalled = time_of(queues) - time_of(*found->second.next);
  return stalled >= kLongerThanRetries ? stalled : Duration{};
}

void StalledQueues::note(const QueueContents& queues) {
  const auto found = resends_.find(queues.qp);
  if (found == resends_.end()) return;
  auto& [time, next] = found->second;
  if (!next && time_of(queues) - time < kLongerThanRetries) next = queues;
  if (!next || queues.state != kernel::kRts || queues.sq_unsent == 0 ||
      queues.sq_unsent != next->sq_unsent || queues.sq_used != next->sq_used)
    resends_.erase(found);
}

}  // namespace rdmatrace
