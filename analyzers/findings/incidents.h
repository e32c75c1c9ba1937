// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <list>

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// Decides which incidents stay when there are too many. It goes by what they would be reported as,
// so that a fault that is new always finds room, however many others came before it.
class IncidentRoom {
 public:
  static constexpr size_t kLimit = 2000;
  // The newest always stay, since later events may still change what they mean.
  static constexpr size_t kRecent = 256;

 protected:
  // An incident that stands for later ones like it.
  struct Repeats {
    uint64_t count = 0;
    Time last{};
  };
  using Trial = std::function<void(Conclusion&)>;

  explicit IncidentRoom(const Model& model) : model_(model) {}

  // Each takes what would tell of one incident. `admit` is false if that need not be kept.
  void note_kept(const Trial& trial, Repeats& repeats);
  bool admit(const Trial& trial, Repeats& repeats);
  static void add_repeats(Conclusion& conclusion, size_t first, const Repeats& repeats);
  void say_if_overrun(Conclusion& conclusion) const;

 private:
  // The signature, whether it is recovered, and the test.
  using Sort = std::tuple<std::string, bool, std::optional<size_t>>;
  struct Example {
    Repeats* repeats;
    int64_t weight;
  };

  std::optional<Finding> try_out(const Trial& trial) const;
  Sort sort_of(const Finding& finding) const;

  const Model& model_;
  std::map<Sort, Example> examples_;
  size_t admitted_ = 0;
  uint64_t overrun_ = 0;
};

// What a check holds on to until the report is due.
template <typename T>
class Incidents : public IncidentRoom {
 public:
  struct Kept : T {
    Repeats repeats = {};
  };
  // Adds the finding of one incident, or none.
  using Explain = std::function<void(Conclusion&, const T&)>;

  Incidents(const Model& model, Explain explain)
      : IncidentRoom(model), explain_(std::move(explain)) {}
  Incidents(const Incidents&) = delete;
  Incidents& operator=(const Incidents&) = delete;

  void add(T incident) {
    kept_.push_back({std::move(incident)});
    if (++added_ == kLimit + 1) oldest_recent_ = std::prev(kept_.end());
    if (added_ <= kLimit + kRecent) return;
    if (added_ == kLimit + kRecent + 1) {
      for (auto old = kept_.begin(); old != oldest_recent_; ++old)
        note_kept(trial_of(*old), old->repeats);
    }
    const auto leaving = oldest_recent_++;
    if (!admit(trial_of(*leaving), leaving->repeats)) kept_.erase(leaving);
  }

  // The oldest first.
  const std::list<Kept>& kept() const { return kept_; }
  std::list<Kept>& kept() { return kept_; }

  void conclude(Conclusion& conclusion) const { conclude(conclusion, explain_); }
  void conclude(Conclusion& conclusion, const Explain& explain) const {
    say_if_overrun(conclusion);
    for (const Kept& incident : kept_) {
      const size_t first = conclusion.size();
      explain(conclusion, incident);
      add_repeats(conclusion, first, incident.repeats);
    }
  }

 private:
  Trial trial_of(const T& incident) const {
    return [this, &incident](Conclusion& conclusion) { explain_(conclusion, incident); };
  }

  Explain explain_;
  std::list<Kept> kept_;
  typename std::list<Kept>::iterator oldest_recent_;
  uint64_t added_ = 0;
};

}  // namespace rdmatrace
