// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Made-up events, traces and folders for the unit tests.
#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/error.h"
#include "traces/events/event.h"
#include "traces/events/schema.h"

namespace rdmatrace::test {

using namespace std::chrono_literals;
using Events = std::vector<OwnedEvent>;
using Strings = std::vector<std::string>;

// Escape codes, invalid UTF-8, quotes, line ends, and a word too long for a line.
inline const std::string kHostile =
    "\033]0;title\a\033[2J\xff\xc3(\xc2\x9b\x7f\"\\\r\n\t{} " + std::string(100, 'x');

// Each is empty if all is well, and else the first line that is not.
std::string first_wide_line(std::string_view report);  // quoted log lines may be wide
std::string first_unprintable_line(std::string_view text);

// The message of the Error that `action` throws, then its hint; empty if it throws none.
std::string error_of(const std::function<void()>& action);

std::string write_trace(const Events& events, size_t events_per_chunk = SIZE_MAX,
                        size_t segment_size = SIZE_MAX);
Events read_trace(const std::string& bytes);

template <typename T>
std::vector<const T*> all_of_type(const Events& events) {
  std::vector<const T*> found;
  for (const OwnedEvent& event : events) {
    if (const T* typed = event.view().as<T>()) found.push_back(typed);
  }
  return found;
}

// The strings of an event all become `text`, and its integers whatever `number` gives.
OwnedEvent filled_event(const EventSchema& schema, std::string_view text,
                        const std::function<uint64_t(const Field&)>& number);

// Nonsense in random order, from so few values that events often refer to each other.
Events random_events(uint32_t seed, size_t count);

// A temporary folder, removed with this object.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  // Both make the folders on the way.
  std::string write(const std::string& name, std::string_view content) const;
  void link(const std::string& name, const std::string& target) const;

 private:
  std::filesystem::path path_;
};

// The events of a made-up machine, told one after the other, a microsecond apart.
class Story {
 public:
  static constexpr Address kDevice = 0xd000;
  static constexpr uint32_t kThread = 100;

  // Every probe is armed, but for `missing`.
  explicit Story(uint32_t page_size = 4096, Hook missing = Hook::none);

  const Events& events() const { return events_; }
  void wait(Duration time) { now_ += time; }
  void add(OwnedEvent event);
  // The function has the name of its hook. `leave` returns from the innermost call.
  void enter(Hook hook, OwnedEvent arguments);
  void enter(Hook hook, Address object = 0);
  void leave(int result = 0);
  void miss_return();

  void device(const std::string& name, bool rxe, uint32_t flags = 0);
  void qp(Address address, uint32_t qp_num);
  void mr(Address address, const std::string& owner = "nvme_rdma");
  void log(std::string_view text, uint8_t facility = 0);
  void stack(std::string_view frames, std::string_view state = "D");
  void loss(rt_loss_cause cause, Hook hook);
  void end() { add(Builder<event::End>()); }

 private:
  void close(OwnedEvent event, uint16_t flags);

  Events events_;
  std::vector<rt_header> open_;
  uint32_t last_call_ = 0;
  Time now_ = 10s;
};

}  // namespace rdmatrace::test
