// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string_view>

#include "traces/events/event.h"

namespace rdmatrace {

// What blktests writes to the kernel log before each run of a test.
constexpr std::string_view kTestMarkerStart = "run blktests ";

struct TestMarker {
  std::string_view test;
  std::string_view date;
  uint64_t sequence;
};

inline std::optional<TestMarker> as_test_marker(Event event) {
  constexpr std::string_view kAt = " at ";
  const auto* log = event.as<event::Log>();
  std::string_view text = log == nullptr ? "" : event.text(log->text);
  if (!text.starts_with(kTestMarkerStart)) return std::nullopt;
  text.remove_prefix(kTestMarkerStart.size());
  const size_t at = text.find(kAt);
  if (at == 0 || at == std::string_view::npos) return std::nullopt;
  return TestMarker{text.substr(0, at), text.substr(at + kAt.size()), log->sequence};
}

}  // namespace rdmatrace
