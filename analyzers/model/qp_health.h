// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel skips a probe that hits while another runs on that CPU, as when a completion interrupt
// comes in one. Under I/O that happens all the time. But an error leaves an RC QP in ERR until it
// is reset, so whatever shows that a QP was not in ERR later proves that a skip hid no error of it.
// A probe that --light leaves out counts as skipped throughout.
#pragma once

#include "analyzers/model/objects.h"
#include "analyzers/model/recording.h"

namespace rdmatrace {

class QpHealth {
 public:
  enum class Whose { kernel, processes, any };
  // A failed completion does not tell whether a key was refused or an invalidation failed.
  enum class Error { any, of_key };

  QpHealth(Feed& feed, const Recording& recording, Objects& objects);

  // Whether no skip of that probe can have hidden an error.
  bool is_cleared(Hook hook, Whose whose, Error error) const;

  // The same for every probe, but without what may still clear the QPs that are alive.
  bool is_past_cleared() const;
  // A QP that was sound was found in ERR at the stop, with no reason seen. The skips of the last
  // moment may not have been counted.
  bool ends_in_unseen_error() const { return unseen_error_; }

 private:
  struct Watch {
    QpPtr qp;
    QpLifePtr life;
    Time healthy_until;
    std::optional<Time> dropped = {};  // by its driver, unasked
    bool healthy_at_end = false;
  };
  // A time in which a QP may have failed unseen.
  struct Doubt {
    Time from;
    Time to;
    bool of_process = false;
    bool error_seen = false;
    // Nothing happened unless this probe was skipped too.
    Hook witness = Hook::none;
    bool logs_errors = false;  // its owner would have logged a failed completion
  };

  Watch* watch_of(Address qp);
  void saw_healthy(Address qp, Time time);
  void note_dropped(const event::QpDropped& event);
  void note_loss(const event::Loss& loss);
  void close(Address qp);
  std::optional<Doubt> doubt_of(const Watch& watch) const;
  bool was_skipped(Hook hook, const Doubt& doubt) const;
  bool is_log_whole() const;
  bool may_hide_error(Hook hook, const Doubt& doubt) const;

  Feed& feed_;
  const Recording& recording_;
  std::unordered_map<Address, Watch> open_;
  std::vector<Doubt> closed_;
  bool unseen_error_ = false;
  std::map<Hook, std::vector<std::pair<Time, Time>>> skips_;  // apart, and in order
};

constexpr bool is_skip(uint32_t cause) {
  return cause == RT_LOSS_RECURSION || cause == RT_LOSS_MISSED_RETURN;
}

}  // namespace rdmatrace
