// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/live_state.h"

#include <algorithm>

#include "traces/events/objects.h"
#include "traces/events/schema.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {

void LiveState::observe(Event event) {
  ++observed_;
  const uint16_t type = event.type();
  if (type == RT_EVENT_environment || type == RT_EVENT_clock) {
    keep({type, 0}, event);
  } else if (described_object(event) || type == RT_EVENT_inventory) {
    keep({type, subject_of(event)}, event);
  } else if (const auto* symbol = event.as<event::Symbol>()) {
    keep({type, symbol->id}, event);
  } else if (const auto* setting = event.as<event::Setting>()) {
    keep({type, 0, std::string(event.text(setting->scope)).append(event.text(setting->key))},
         event);
  } else if (const auto* probe = event.as<event::Probe>()) {
    // What a probe has missed while it was unavailable stays missed.
    keep({type, probe->probe, probe->state == RT_PROBE_UNAVAILABLE ? "unavailable" : ""}, event);
  } else if (const auto* module = event.as<event::Module>()) {
    keep({type, 0, std::string(text_of(module->name))}, event);
  } else if (const auto* op = event.as<event::DriverOp>()) {
    // One from before its device's description would be restated before it too, and mean nothing.
    if (kept_.contains({RT_EVENT_device, op->device}))
      keep({type, op->device, std::to_string(op->probe)}, event);
  } else if (const auto* holder = event.as<event::Holder>()) {
    keep({type, holder->device, std::to_string(holder->pid)}, event);
  } else if (const auto channel = described_channel(event)) {
    if (channel->qp != 0) keep({type, channel->qp}, event);
  } else if (const auto* call = event.as<event::CmCall>()) {
    // On an adapter, nothing else tells the peer of a QP that is older than the recording.
    if (event.has(RT_EXISTING) && call->qp != 0) keep({type, call->qp}, event);
  } else if (const auto* path = event.as<event::QpPath>()) {
    // Three sources may each know a part.
    keep({type, path->qp, path->timeout != 0 ? "timers" : path->mtu != 0 ? "mtu" : ""}, event);
  } else if (const auto marker = as_test_marker(event)) {
    drop(type, 0);
    drop(RT_EVENT_test_result, 0);
    keep({type, 0}, event);
    test_ = marker->sequence;
  } else if (const auto* result = event.as<event::TestResult>()) {
    if (result->sequence == test_) keep({type, 0}, event);
  } else if (const auto* gone = event.as<event::Gone>()) {
    forget(*gone);
  }
}

// Leaked objects have no death of their own.
void LiveState::forget_objects_on(Address device) {
  std::vector<event::Gone> deaths;
  for (const auto& [key, kept] : kept_) {
    const Address address = key.subject;
    const auto note = [&](const auto* object, rt_object kind) {
      if (object != nullptr && object->device == device) {
        deaths.push_back({{}, address, device, 0, kind});
      }
    };
    note(kept.event.view().as<event::Pd>(), RT_OBJECT_PD);
    note(kept.event.view().as<event::Cq>(), RT_OBJECT_CQ);
    note(kept.event.view().as<event::Qp>(), RT_OBJECT_QP);
    note(kept.event.view().as<event::Mr>(), RT_OBJECT_MR);
  }
  for (const event::Gone& gone : deaths) forget(gone);
}

void LiveState::forget(const event::Gone& gone) {
  if (gone.kind == RT_OBJECT_DEVICE) forget_objects_on(gone.object);
  for (const uint16_t type : descriptions_of(gone.kind)) drop(type, gone.object);
}

void LiveState::keep(Key key, Event event) {
  const auto [place, added] =
      kept_.try_emplace(std::move(key), Kept{observed_ - 1, observed_ - 1, OwnedEvent(event)});
  if (!added) {
    bytes_ -= place->second.event.view().bytes().size();
    place->second.event = OwnedEvent(event);
    place->second.last = observed_ - 1;
  }
  bytes_ += event.bytes().size();
}

void LiveState::drop(uint16_t type, uint64_t subject) {
  auto place = kept_.lower_bound({type, subject});
  while (place != kept_.end() && place->first.type == type && place->first.subject == subject) {
    bytes_ -= place->second.event.view().bytes().size();
    place = kept_.erase(place);
  }
}

// The first event of each is needed too: others may refer to it before its latest has come.
void LiveState::each_place(const std::function<void(uint64_t)>& visit) const {
  for (const auto& [key, kept] : kept_) {
    visit(kept.first);
    visit(kept.last);
  }
}

void LiveState::replay(const EventSink& sink) const {
  std::vector<const Kept*> ordered;
  ordered.reserve(kept_.size());
  for (const auto& [key, kept] : kept_) ordered.push_back(&kept);
  std::sort(ordered.begin(), ordered.end(),
            [](const Kept* a, const Kept* b) { return a->first < b->first; });
  for (const Kept* kept : ordered) sink(kept->event.view());
}

}  // namespace rdmatrace
