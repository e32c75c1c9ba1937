// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Events in user space: a view of one, a builder, and a buffer of many.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "bpf/events.h"
#include "traces/events/hooks.h"

namespace rdmatrace {

using Address = uint64_t;

template <typename T>
inline constexpr uint16_t kEventId = 0;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_EVENT_ALIAS(id, name, Name) \
  namespace event {                    \
  using Name = rt_##name##_event;      \
  }                                    \
  template <>                          \
  inline constexpr uint16_t kEventId<event::Name> = id;
RT_EVENTS(RT_EVENT_ALIAS)
#undef RT_EVENT_ALIAS
// NOLINTEND(bugprone-macro-parentheses)

constexpr size_t kMaxEventSize = 32768;

// The mask keeps sums and differences of a damaged trace's times from overflowing.
constexpr Time to_time(uint64_t nanoseconds) {
  return Time(static_cast<int64_t>(nanoseconds & ((uint64_t{1} << 60) - 1)));
}

template <size_t N>
std::string_view text_of(const char (&field)[N]) {  // NOLINT(modernize-avoid-c-arrays)
  return {field, strnlen(field, N)};
}

// A view: valid as long as the bytes behind it.
class Event {
 public:
  explicit Event(const rt_header& header) : header_(&header) {}

  const rt_header& header() const { return *header_; }
  uint16_t type() const { return header_->type; }
  Time time() const { return to_time(header_->time); }
  Hook hook() const { return to_hook(header_->hook); }
  bool has(rt_flag flag) const { return (header_->flags & flag) != 0; }
  std::span<const char> bytes() const {
    return {reinterpret_cast<const char*>(header_), header_->size};
  }

  template <typename T>
  const T* as() const {
    return type() == kEventId<T> ? reinterpret_cast<const T*>(header_) : nullptr;
  }

  std::string_view text(rt_text field) const {
    // Never a null pointer, which memcpy must not get even for no bytes.
    if (size_t{field.offset} + field.length > header_->size) return "";
    return {bytes().data() + field.offset, field.length};
  }

 private:
  const rt_header* header_;
};

template <typename T>
Time time_of(const T& event) {
  return to_time(event.header.time);
}

// Only for an event in place: a copy of the struct has no text behind it.
template <typename T>
std::string_view text_of(const T& event, rt_text field) {
  return Event(event.header).text(field);
}

// The thread on whose stack an event happened, or else the CPU that was interrupted.
inline uint64_t context_of(Event event) {
  return event.has(RT_INTERRUPT) ? uint64_t{1} << 32 | event.header().cpu : event.header().tid;
}

using EventSink = std::function<void(Event)>;

// Owns the bytes of one event.
class OwnedEvent {
 public:
  OwnedEvent(uint16_t type, size_t size);
  explicit OwnedEvent(Event event);

  void assign(Event event);

  rt_header& header() { return *reinterpret_cast<rt_header*>(words_.data()); }
  char* data() { return reinterpret_cast<char*>(words_.data()); }
  Event view() const { return Event(*reinterpret_cast<const rt_header*>(words_.data())); }
  // Text that does not fit in an event is cut. Earlier pointers into the event become invalid.
  rt_text append(std::string_view text);

 private:
  std::vector<uint64_t> words_;
};

template <typename T>
class Builder : public OwnedEvent {
 public:
  explicit Builder(Time time = {}) : OwnedEvent(kEventId<T>, sizeof(T)) {
    header().time = time.count();
  }

  T* operator->() { return reinterpret_cast<T*>(data()); }

  Builder& set(rt_text T::*field, std::string_view text) {
    const rt_text place = append(text);
    operator->()->*field = place;
    return *this;
  }
};

class EventBuffer {
 public:
  rt_header& append(Event event);
  bool empty() const { return words_.empty(); }
  void clear() { words_.clear(); }
  std::span<const char> bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint64_t)};
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (size_t at = 0; at < words_.size();) {
      const auto& header = *reinterpret_cast<const rt_header*>(&words_[at]);
      visit(Event(header));
      at += header.size / sizeof(uint64_t);
    }
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace rdmatrace
