// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/splats/splat.h"

#include <algorithm>

#include "base/strings.h"
#include "logs/splats/reader.h"

namespace rdmatrace {

std::string Splat::value(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

std::optional<uint64_t> Splat::address(const std::string& name) const {
  return parse_address(value(name));
}

uint32_t Splat::thread() const { return parse_number<uint32_t>(value("thread")).value_or(0); }

const Splat::Stack* Splat::stack(std::string_view role) const {
  const auto found = std::find_if(other_stacks.begin(), other_stacks.end(), [&](const Stack& one) {
    return one.role == role && !one.frames.empty();
  });
  return found == other_stacks.end() ? nullptr : &*found;
}

const Splat::Lock* Splat::lock(Lock::Role role) const {
  const auto found =
      std::find_if(locks.begin(), locks.end(), [&](const Lock& one) { return one.role == role; });
  return found == locks.end() ? nullptr : &*found;
}

bool Splat::is_blocked_task() const {
  if (sort != Sort::headless || has_place || frames.empty()) return false;
  const Frames top(frames.begin(), frames.begin() + std::min<ptrdiff_t>(std::ssize(frames), 3));
  return has("from_proc") || find_frame(top, "schedule switch_to io_schedule wait_for_") != nullptr;
}

std::string Splat::register_name(unsigned number) const {
  if (!has("register_prefix")) return std::string(kAmd64Registers.at(number % 16));
  return value("register_prefix") + std::to_string(number);
}

}  // namespace rdmatrace
