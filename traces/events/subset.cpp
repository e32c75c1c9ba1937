// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/subset.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "traces/events/live_state.h"
#include "traces/events/objects.h"
#include "traces/events/schema.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

class Windows {
 public:
  explicit Windows(std::vector<std::pair<Time, Time>> windows) {
    std::sort(windows.begin(), windows.end());
    for (const auto& window : windows) {
      if (merged_.empty() || window.first > merged_.back().second) merged_.push_back(window);
      merged_.back().second = std::max(merged_.back().second, window.second);
    }
  }

  bool contain(Time time) const {
    const auto window = std::partition_point(merged_.begin(), merged_.end(),
                                             [&](const auto& w) { return w.second < time; });
    return window != merged_.end() && window->first <= time;
  }

 private:
  std::vector<std::pair<Time, Time>> merged_;
};

// At most one open call of each thread, or of each CPU's interrupts.
class OuterCalls {
 public:
  struct Open {
    uint32_t call;
    uint64_t place;
    uint64_t last_stack;
  };

  Open* around(Event event) {
    const auto found = open_.find(context_of(event));
    return found == open_.end() ? nullptr : &found->second;
  }
  void open(Event entry, uint64_t place) {
    open_.try_emplace(context_of(entry), Open{entry.header().call, place, place});
  }
  void close_if_ended_by(Event event) {
    // Returns may be among what is missing, and such calls would never end.
    if (const auto* loss = event.as<event::Loss>();
        loss != nullptr && loss->probe == 0 && loss->cause >= RT_LOSS_OUTPUT_STALLED) {
      open_.clear();
    }
    if (!event.has(RT_RETURN) && event.type() != RT_EVENT_unreturned) return;
    const Open* open = around(event);
    if (open != nullptr && open->call == event.header().call) open_.erase(context_of(event));
  }
  std::unordered_map<uint64_t, Open>& all() { return open_; }

 private:
  std::unordered_map<uint64_t, Open> open_;
};

// By their places in the stream.
struct NeededEvents {
  std::vector<bool> single;
  std::vector<bool> with_its_call;
};

// The first pass. Whether an event is needed shows only later, when its object or call lives on.
NeededEvents find_needed_events(const Replay& events, const Windows& windows) {
  NeededEvents needed;
  LiveState state;
  OuterCalls calls;
  std::map<std::tuple<uint16_t, uint32_t, uint32_t>, uint64_t> last_totals;
  const auto pick_state = [&] { state.each_place([&](uint64_t at) { needed.single[at] = true; }); };
  const auto pick_open_calls = [&] {
    for (const auto& [context, open] : calls.all()) {
      needed.with_its_call[open.place] = needed.single[open.last_stack] = true;
    }
  };

  bool was_inside = false;
  events([&](Event event) {
    const uint64_t place = needed.single.size();
    const bool inside = windows.contain(event.time());
    if (inside && !was_inside) {
      pick_state();
      pick_open_calls();
    }
    was_inside = inside;
    needed.single.push_back(place == 0);
    needed.with_its_call.push_back(inside);
    if (event.has(RT_ENTRY)) calls.open(event, place);
    calls.close_if_ended_by(event);
    state.observe(event);
    if (const auto* stack = event.as<event::Stack>()) {
      const auto open = calls.all().find(stack->thread);
      if (open != calls.all().end()) open->second.last_stack = place;
    } else if (const auto* loss = event.as<event::Loss>()) {
      // The first tells from when on a check is in doubt.
      needed.single[place] =
          last_totals.insert_or_assign({event.type(), loss->probe, loss->cause}, place).second;
    } else if (const auto* hits = event.as<event::Hits>()) {
      last_totals[{event.type(), hits->probe, 0}] = place;
    }
  });
  pick_state();
  for (const auto& [what, place] : last_totals) needed.single[place] = true;
  return needed;
}

// What an object that is older than the recording looked like at its start.
bool is_first_inspection(Event event) {
  const std::vector<Field>& fields = find_schema(event.type())->fields;
  return subject_of(event) != 0 &&
         std::any_of(fields.begin(), fields.end(), [&](const Field& field) {
           return field.meaning == Meaning::occasion && field.integer(event) == RT_AT_START;
         });
}

// The second pass.
class SubsetFilter {
 public:
  SubsetFilter(const SubsetRules& rules, const Windows& windows, NeededEvents needed,
               const EventSink& sink)
      : rules_(rules), windows_(windows), needed_(std::move(needed)), sink_(sink) {}

  void take(Event event) {
    const uint64_t place = next_place_++;
    if (event.type() == RT_EVENT_cut) return;
    if (event.has(RT_ENTRY) && (needed_.with_its_call[place] || continues_history(event))) {
      calls_.open(event, place);
    }
    const bool in_full = calls_.around(event) != nullptr || windows_.contain(event.time());
    calls_.close_if_ended_by(event);
    if (const auto* loss = event.as<event::Loss>()) {
      take_loss(*loss, in_full || needed_.single[place]);
    } else if (in_full) {
      if (rules_.routine_io || !is_routine_io(event)) pass(event);
    } else if (needed_.single[place] || is_needed_alone(event)) {
      pass_alone(event);
    }
  }

 private:
  // Half a history would leave an object in a state that it has long left.
  bool continues_history(Event entry) const {
    if (entry.hook() == Hook::cm_destroy_id) return known_.contains(subject_of(entry));
    if (is_session_work(entry.hook())) return asked_.contains(subject_of(entry));
    const uint16_t type = entry.type();
    return rules_.histories &&
           (type == RT_EVENT_modify_qp || type == RT_EVENT_rereg_mr || type == RT_EVENT_cm_call ||
            type == RT_EVENT_cm_event) &&
           known_.contains(subject_of(entry));
  }

  bool is_needed_alone(Event event) const {
    if (const auto* gone = event.as<event::Gone>()) return known_.contains(gone->object);
    if (!rules_.histories) return false;
    if (is_first_inspection(event)) return known_.contains(subject_of(event));
    return as_test_marker(event) || event.type() == RT_EVENT_test_result;
  }

  void take_loss(event::Loss loss, bool passes) {
    event::Loss& sum = unpassed_losses_[{loss.probe, loss.cause}];
    loss.count += sum.count;
    if (sum.header.size != 0) loss.since_ns = sum.since_ns;
    sum = passes ? event::Loss{} : loss;
    if (passes) sink_(Event(loss.header));
  }

  // Without the calls around its birth, an object is one that was found. A process's MR needs none.
  void pass_alone(Event event) {
    OwnedEvent copy(event);
    copy.header().flags &= ~(RT_ENTRY | RT_RETURN);
    copy.header().call = 0;
    const auto* mr = event.as<event::Mr>();
    if (is_resource(event.type()) && (mr == nullptr || mr->pid == 0))
      copy.header().flags |= RT_EXISTING;
    pass(copy.view());
  }

  void pass(Event event) {
    if (const auto object = described_object(event)) known_.insert(*object);
    if (const auto channel = described_channel(event)) known_.insert(channel->cm_id);
    switch (event.type()) {
      case RT_EVENT_cm_call:
      case RT_EVENT_cm_event: known_.insert(subject_of(event)); break;
      case RT_EVENT_gone:
        known_.erase(subject_of(event));
        asked_.erase(subject_of(event));
        break;
      case RT_EVENT_ctrl_state:
        // A change that is no step of a longer call asks for work, which is timed from here.
        if (const auto* open = calls_.around(event);
            open != nullptr && open->call == event.header().call) {
          asked_.insert(subject_of(event));
        } else {
          asked_.erase(subject_of(event));
        }
        break;
      default: break;
    }
    if (event.hook() == Hook::cm_destroy_id && event.has(RT_ENTRY)) known_.erase(subject_of(event));
    sink_(event);
  }

  const SubsetRules& rules_;
  const Windows& windows_;
  NeededEvents needed_;
  const EventSink& sink_;
  uint64_t next_place_ = 0;
  OuterCalls calls_;                   // that pass
  std::unordered_set<Address> known_;  // live objects and cm ids that have passed
  std::unordered_set<Address> asked_;  // controllers
  std::map<std::pair<uint32_t, uint32_t>, event::Loss> unpassed_losses_;
};

}  // namespace

bool is_routine_io(Event event) {
  if (event.has(RT_ENTRY) || event.has(RT_RETURN) || event.has(RT_URGENT)) return false;
  if (const auto* mapping = event.as<event::Mapping>()) return mapping->result >= 0;
  if (const auto* post = event.as<event::Post>()) return post->result == 0;
  if (const auto* completion = event.as<event::Completion>()) return completion->status == 0;
  return false;
}

void select_subset(const Replay& events, SubsetRules rules, const EventSink& sink) {
  const Windows windows(std::move(rules.windows));
  SubsetFilter filter(rules, windows, find_needed_events(events, windows), sink);
  events([&](Event event) { filter.take(event); });
}

}  // namespace rdmatrace
