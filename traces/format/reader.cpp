// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/reader.h"

#include <bit>
#include <utility>

#include "base/error.h"

namespace rdmatrace {

TraceReader::TraceReader(std::istream& input, std::string name, ReadLimits limits)
    : name_(std::move(name)),
      scanner_(input, name_),
      guard_(name_, limits),
      translations_(all_schemas().size() + 1) {}

const rt_header* TraceReader::advance() {
  if (held_ != nullptr) return std::exchange(held_, nullptr);
  while (position_ < chunk_.size() || load_chunk()) {
    const rt_header* header = decode_record();
    if (header == nullptr) continue;
    const Event event(*header);
    if (event.has(RT_RESTATED) && !wants_restated_) continue;
    guard_.admit(event);
    if (chunks_lost_ != 0) {
      held_ = header;
      return report_gap(event.time());
    }
    any_event_ = true;
    last_time_ = event.time();
    return header;
  }
  if (!any_event_) {
    throw Error(name_ + " is cut off or damaged before its first event",
                "record it again, or ask the sender for the whole file");
  }
  if (chunks_lost_ != 0) return report_gap(last_time_);
  return nullptr;
}

const rt_header* TraceReader::report_gap(Time until) {
  Builder<event::Loss> loss(until);
  loss->cause = RT_LOSS_DAMAGED;
  loss->count = std::exchange(chunks_lost_, 0);
  loss->since_ns = last_time_.count();
  any_event_ = true;
  last_time_ = until;
  return &gap_event_.emplace(std::move(loss)).header();
}

bool TraceReader::load_chunk() {
  do {
    const std::optional<ChunkInfo> info = scanner_.next(chunk_);
    position_ = 0;
    if (!info) {
      chunk_.clear();
      return false;
    }
    if (info->sequence != next_sequence_) {
      chunks_lost_ += info->sequence > next_sequence_ ? info->sequence - next_sequence_ : 1;
      state_lost_ = true;
    }
    next_sequence_ = info->sequence + 1;
    if (info->starts_segment) wants_restated_ = std::exchange(state_lost_, false);
    swap_ = info->big_endian != (std::endian::native == std::endian::big);
    chunk_time_ = 0;
  } while (chunk_.empty());
  return true;
}

const rt_header* TraceReader::decode_record() {
  const size_t left = (chunk_.size() - position_) * sizeof(uint64_t);
  auto* header =
      left >= sizeof(rt_header) ? reinterpret_cast<rt_header*>(&chunk_[position_]) : nullptr;
  if (header != nullptr && swap_) swap_bytes(*header);
  if (header == nullptr || header->size < sizeof(rt_header) || header->size > left ||
      header->size % sizeof(uint64_t) != 0) {
    position_ = chunk_.size();
    ++chunks_lost_;
    state_lost_ = true;
    return nullptr;
  }
  position_ += header->size / sizeof(uint64_t);
  // Each event's place follows from the one before, so the CPU cannot look ahead by itself.
  __builtin_prefetch(&chunk_[std::min(position_ + 128, chunk_.size() - 1)]);
  chunk_time_ += header->time;
  header->time = chunk_time_;

  const Event stored(*header);
  if (header->type == RT_EVENT_schema) {
    learn(stored);
    return nullptr;
  }
  if (header->type >= translations_.size()) return nullptr;
  const std::optional<Translation>& translation = translations_[header->type];
  if (!translation || header->size < translation->stored_size()) return nullptr;
  if (translation->is_identity()) return header;
  return &translated_.emplace(translation->apply(stored)).header();
}

// The schema event's own layout can never change.
void TraceReader::learn(Event stored) {
  if (stored.bytes().size() < sizeof(event::Schema)) return;
  const EventSchema& own = *find_schema(RT_EVENT_schema);
  static const OwnedEvent own_entry = describe(own);
  static const std::string_view own_fields =
      own_entry.view().text(own_entry.view().as<event::Schema>()->fields);
  static const Translation same_order(own, own_fields, own.size, false);
  static const Translation other_order(own, own_fields, own.size, true);
  const OwnedEvent native = (swap_ ? other_order : same_order).apply(stored);
  const event::Schema& entry = *native.view().as<event::Schema>();
  if (const EventSchema* schema = find_schema(entry.event)) {
    translations_[entry.event].emplace(*schema, text_of(entry, entry.fields), entry.bytes, swap_);
  }
}

}  // namespace rdmatrace
