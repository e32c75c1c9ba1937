// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Logs that are lists of fields: journalctl's json, export and verbose, and dmesg --json.
#pragma once

#include <string>

namespace rdmatrace {

// The export form writes a message of several lines behind its size, in binary.
void inline_binary_messages(std::string& text);
// Rewrites each of the kernel's records as a line with a stamp, and drops the other records.
void flatten_records(std::string& text);

}  // namespace rdmatrace
