// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the status of a failed work request means.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmatrace {

struct StatusMeaning {
  std::string_view name;  // as in the JSON report
  std::string_view cause;
  std::string_view advice;
};

// Null for a status that says nothing by itself.
const StatusMeaning* meaning_of_status(int64_t status);
// By the words of the kernel's ib_wc_status_msg(), with which the text starts.
std::optional<int> status_named(std::string_view text);
bool is_answer_of_peer(int64_t status);

// What an iWARP peer complains of in a TERMINATE.
std::string terminate_text(int64_t layer, int64_t type, int64_t code);
// Null unless it is about a receive.
const StatusMeaning* meaning_of_terminate(int64_t layer, int64_t type, int64_t code);

}  // namespace rdmatrace
