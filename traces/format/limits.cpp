// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/limits.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "traces/events/objects.h"

namespace rdmatrace {
namespace {

// Our own pages, without those of mapped files; 0 without /proc.
size_t private_memory() {
  size_t size = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

}  // namespace

LimitGuard::LimitGuard(std::string name, ReadLimits limits)
    : name_(std::move(name)),
      limits_(limits),
      lifted_(std::getenv("RDMATRACE_NO_LIMITS") != nullptr),  // NOLINT(*-mt-unsafe): none is set
      memory_before_(private_memory()) {}

void LimitGuard::admit(Event event) {
  constexpr size_t kWeighEvery = size_t{256} << 10;
  if (lifted_) return;
  if (event.bytes().size() > kMaxEventSize) {
    refuse(fmt::format("has an event of more than {} KiB", kMaxEventSize >> 10));
  }
  count_objects(event);
  bytes_unweighed_ += event.bytes().size();
  if (bytes_unweighed_ < kWeighEvery) return;
  bytes_unweighed_ = 0;
  if (private_memory() > memory_before_ + limits_.memory) {
    refuse(fmt::format("takes more than {} MiB of memory to read", limits_.memory >> 20));
  }
}

void LimitGuard::count_objects(Event event) {
  if (const auto* gone = event.as<event::Gone>()) {
    live_.erase(gone->object);
  } else if (const auto* cut = event.as<event::Cut>()) {
    // Deaths were left out, and the survivors are restated next.
    if (cut->reason != RT_CUT_SIZE) live_.clear();
  } else if (const auto object = described_object(event)) {
    live_.insert(*object);
    if (live_.size() > limits_.live_objects)
      refuse(fmt::format("has more than {} live objects", limits_.live_objects));
  }
}

void LimitGuard::refuse(const std::string& what) const {
  throw Error(name_ + " " + what,
              "if you trust the file and have the memory, set RDMATRACE_NO_LIMITS=1");
}

}  // namespace rdmatrace
