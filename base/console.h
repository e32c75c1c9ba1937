// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Stdout and stderr.
#pragma once

#include <string_view>

#include "base/error.h"

namespace rdmatrace {

bool wants_colour(int fd);
void write_stdout(std::string_view text);
void write_stderr(std::string_view text);
void print_error(const Error& error);

}  // namespace rdmatrace
