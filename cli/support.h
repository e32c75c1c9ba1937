// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What several commands need.
#pragma once

#include <string>

#include "analyzers/options.h"
#include "base/error.h"
#include "traces/events/event.h"

namespace rdmatrace {

struct Report;

// `git bisect run` skips a commit on 125.
constexpr int kRecordFailed = 125;
constexpr int kCannotAnalyze = 2;

// "500ms", "1.5s", "2m", "1h"; a bare number is seconds.
Duration parse_duration(const std::string& text);
// "4096", "64K", "8M", "1G"
uint64_t parse_size(const std::string& text);

std::shared_ptr<const Baseline> read_baseline(const std::string& path);

bool wants_colour(int fd);
void write_stdout(std::string_view text);
void write_stderr(std::string_view text);
void print_error(const Error& error);

// Throws if a required check, or every check, could not run.
void insist_on_checks(const Report& report, const CheckOptions& options);

}  // namespace rdmatrace
