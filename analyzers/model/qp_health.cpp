// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/qp_health.h"

#include <algorithm>

#include "analyzers/model/plugins.h"

namespace rdmatrace {

using namespace std::chrono_literals;

QpHealth::QpHealth(Feed& feed, const Recording& recording, Objects& objects)
    : feed_(feed), recording_(recording) {
  feed.on<event::Qp>([this, &objects](const event::Qp& e) {
    const QpPtr qp = objects.qp(e.qp);
    if (const Watch* known = watch_of(e.qp); known != nullptr && known->qp == qp) return;
    close(e.qp);
    // The core polls its management QPs in a worker, and a driver minds its own.
    if (!serves_its_device(*qp)) open_.emplace(e.qp, Watch{qp, qp->life, qp->born});
  });
  objects.on_qp_death([this](const QpPtr& qp) { close(qp->address); });
  feed.on_return({Hook::modify_qp}, [this](Call& call) {
    const Watch* watch = call.qp ? watch_of(call.qp->address) : nullptr;
    if (watch == nullptr) return;
    // A reset ends the QP's life, and what comes during it is part of that.
    const bool reset = watch->life != call.qp->life;
    if (call.transition && call.transition->from != kernel::kErr &&
        supply_of(*call.qp->device, Evidence::true_states) != nullptr)
      saw_healthy(call.qp->address, reset ? feed_.now() : time_of(*call.transition));
    if (!reset) return;
    close(call.qp->address);
    open_.emplace(call.qp->address, Watch{call.qp, call.qp->life, call.end});
  });
  feed.on<QueueContents>([this](const QueueContents& e) {
    Watch* watch = e.occasion == RT_AT_END ? watch_of(e.qp) : nullptr;
    if (watch != nullptr)
      watch->healthy_at_end = e.state != kernel::kErr && watch->qp->type == kernel::kRc;
    if (e.state != kernel::kErr) return saw_healthy(e.qp, time_of(e));
    if (watch == nullptr || watch->life->first_error || watch->life->nak) return;
    const bool was_sound = !watch->qp->existing || watch->healthy_until > watch->qp->born;
    unseen_error_ |= was_sound && !was_taken_down(*watch->qp, *watch->life, time_of(e));
  });
  feed.on<event::QpCounts>(
      [this](const event::QpCounts& e) { saw_healthy(e.qp, to_time(e.good_post_ns)); });
  feed.on<event::QpDropped>([this](const event::QpDropped& e) { note_dropped(e); });
  feed.on<event::Loss>([this](const event::Loss& e) { note_loss(e); });
  feed.on<event::Cut>([this](const event::Cut& e) {
    // --max-size drops whole QPs, and with them all that would clear them.
    if (e.reason == RT_CUT_SIZE && e.qps_cleared != 0) {
      closed_.clear();
    } else if (e.reason == RT_CUT_SIZE) {
      for (const bool of_process : {false, true})
        closed_.push_back({to_time(e.since_ns), time_of(e), of_process});
    } else {
      while (!open_.empty()) close(open_.begin()->first);
    }
  });
}

QpHealth::Watch* QpHealth::watch_of(Address qp) {
  const auto found = open_.find(qp);
  return found == open_.end() ? nullptr : &found->second;
}

// The other types go on after an error.
void QpHealth::saw_healthy(Address qp, Time time) {
  Watch* watch = watch_of(qp);
  if (watch != nullptr && watch->qp->type == kernel::kRc)
    watch->healthy_until = std::max(watch->healthy_until, time);
}

void QpHealth::note_dropped(const event::QpDropped& event) {
  // A modify or a destroy has asked for it.
  const Call* call = feed_.current();
  if (call != nullptr && call->qp && call->qp->address == event.qp) return;
  if (Watch* watch = watch_of(event.qp)) {
    watch->dropped = watch->dropped.value_or(feed_.now());
  } else if (call == nullptr) {
    closed_.push_back({feed_.now(), feed_.now() + 1s});
  }
}

// Older recorders report a skip one reading after the interval in which it came.
void QpHealth::note_loss(const event::Loss& loss) {
  if (!is_skip(loss.cause)) return;
  const Time to = feed_.now();
  Time from = std::min(to_time(loss.since_ns), to);
  from -= 2s;
  auto& windows = skips_[to_hook(loss.probe)];
  for (; !windows.empty() && windows.back().second >= from; windows.pop_back())
    from = std::min(from, windows.back().first);
  windows.emplace_back(from, to);
}

void QpHealth::close(Address qp) {
  const auto closing = open_.extract(qp);
  const std::optional<Doubt> doubt = closing ? doubt_of(closing.mapped()) : std::nullopt;
  if (!doubt) return;
  constexpr size_t kMaxApart = 4096;
  const auto alike = std::find_if(closed_.rbegin(), closed_.rend(), [&](const Doubt& other) {
    return other.of_process == doubt->of_process && other.error_seen == doubt->error_seen &&
           other.witness == doubt->witness && other.logs_errors == doubt->logs_errors;
  });
  if (alike == closed_.rend() || (closed_.size() < kMaxApart && alike->to < doubt->from)) {
    closed_.push_back(*doubt);
  } else {
    alike->from = std::min(alike->from, doubt->from);
    alike->to = std::max(alike->to, doubt->to);
  }
}

// An error that comes after the teardown was asked for is part of it.
std::optional<QpHealth::Doubt> QpHealth::doubt_of(const Watch& watch) const {
  const Qp& qp = *watch.qp;
  const QpLife& life = *watch.life;
  Doubt doubt{watch.healthy_until, life.taken_down.value_or(feed_.now()), qp.owner.pid != 0,
              life.first_error.has_value()};
  const bool never_connected = qp.type == kernel::kRc && !qp.existing && life.dest_qp_num == 0 &&
                               !(qp.connection && qp.connection->requested) &&
                               !qp.device->is_iwarp();
  if (doubt.from >= doubt.to || life.nak || never_connected) return std::nullopt;
  if (watch.healthy_at_end && recording_.is_light()) return std::nullopt;
  if (const Supply* supply = supply_of(*qp.device, Evidence::dropped_qps)) {
    const Recording::Probe* probe = recording_.probe(supply->hooks[0]);
    Time asked = doubt.to;
    if (qp.connection && qp.connection->on_request)
      asked = std::min(asked, *qp.connection->taken_down);
    // The news of the closed connection can overtake the error, so only a request excuses it.
    const bool unasked =
        watch.dropped && (*watch.dropped <= asked || (qp.connection && !qp.connection->on_request));
    if (probe != nullptr && probe->state == RT_PROBE_ARMED && !unasked)
      doubt.witness = supply->hooks[0];
  } else if (supply_of(*qp.device, Evidence::hidden_errors) == nullptr && qp.owner.pid == 0) {
    // A session may keep quiet about errors until it is live, but then does not get that far.
    const SessionPtr session = qp.channel ? qp.channel->session : nullptr;
    const Supply* logged = supply_of(qp.owner.name, Evidence::failed_completions);
    doubt.logs_errors = logged != nullptr &&
                        (logged->source == Supply::log || !recording_.is_light()) &&
                        (!session || qp.existing || session->last_live > qp.born);
  }
  return doubt;
}

bool QpHealth::was_skipped(Hook hook, const Doubt& doubt) const {
  if (recording_.leaves_out(hook)) return true;
  const auto windows = skips_.find(hook);
  if (windows == skips_.end()) return false;
  const auto next =
      std::partition_point(windows->second.begin(), windows->second.end(),
                           [&](const auto& window) { return window.second <= doubt.from; });
  return next != windows->second.end() && next->first <= doubt.to;
}

bool QpHealth::is_log_whole() const {
  const Recording::Losses& losses = recording_.losses();
  return losses.empty() || losses.begin()->first.first != Hook::none;
}

bool QpHealth::may_hide_error(Hook hook, const Doubt& doubt) const {
  if (hook == Hook::op_poll_cq && doubt.logs_errors && is_log_whole()) return false;
  return (doubt.witness == Hook::none || recording_.lost_since(doubt.witness, doubt.from)) &&
         was_skipped(hook, doubt);
}

bool QpHealth::is_past_cleared() const {
  const auto hides = [&](const Doubt& doubt) {
    if (recording_.is_light()) return !doubt.error_seen && may_hide_error(Hook::op_poll_cq, doubt);
    return std::any_of(skips_.begin(), skips_.end(), [&](const auto& skips) {
      // An error that was seen needs no poll, and a process does not poll through the kernel.
      const bool needless =
          skips.first == Hook::op_post_send || skips.first == Hook::op_post_recv ||
          skips.first == Hook::op_post_srq_recv ||
          (skips.first == Hook::op_poll_cq && (doubt.error_seen || doubt.of_process));
      return !needless && may_hide_error(skips.first, doubt);
    });
  };
  return std::none_of(closed_.begin(), closed_.end(), hides) &&
         std::none_of(open_.begin(), open_.end(),
                      [](const auto& entry) { return entry.second.dropped.has_value(); });
}

bool QpHealth::is_cleared(Hook hook, Whose whose, Error error) const {
  const auto matters = [&](const Doubt& doubt) {
    if (whose != Whose::any && doubt.of_process != (whose == Whose::processes)) return false;
    if (doubt.error_seen && error == Error::any) return false;
    return may_hide_error(hook, doubt);
  };
  return (!skips_.contains(hook) && !recording_.leaves_out(hook)) ||
         (std::none_of(closed_.begin(), closed_.end(), matters) &&
          std::none_of(open_.begin(), open_.end(), [&](const auto& entry) {
            const std::optional<Doubt> doubt = doubt_of(entry.second);
            return doubt && matters(*doubt);
          }));
}

}  // namespace rdmatrace
