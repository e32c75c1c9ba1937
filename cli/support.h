// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What several commands need.
#pragma once

#include <string>

#include "analyzers/file_note.h"
#include "analyzers/options.h"
#include "base/error.h"
#include "traces/events/event.h"

namespace rdmatrace {

struct Report;

// `git bisect run` skips a commit on 125.
constexpr int kRecordFailed = 125;
constexpr int kCannotAnalyze = 2;

std::shared_ptr<const Baseline> read_baseline(const std::string& path);

// For a report without findings: throws if a file that may hold some could not be read.
void insist_on_files(std::span<const FileNote> files);
// Throws if a required check, or every check, could not run.
void insist_on_checks(const Report& report, const CheckOptions& options);

}  // namespace rdmatrace
