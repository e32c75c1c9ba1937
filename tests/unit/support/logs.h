// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the checks on kernel logs.
#pragma once

#include "analyzers/analysis.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {

// Made up: a host's log and a target's.
inline const std::string kLongReset =
    "[  100.000000] nvme nvme3: resetting controller\n"
    "[  172.000000] nvme nvme3: I/O 2 QID 0 timeout\n"
    "[  172.000000] nvme nvme3: Property Set error: 881, offset 0x14\n"
    "[  172.100000] nvme nvme3: creating 48 I/O queues.\n"
    "[  176.000000] nvme nvme3: mapped 48/0/0 default/read/poll queues.\n";
inline const std::string kExpiry =
    "[  130.000000] nvmet: ctrl 1 keep-alive timer (5 seconds) expired!\n";

// The files are named a, b and so on.
Report report_of(const Strings& contents);

Report report_on(const std::string& content);
std::string text_on(const std::string& content);

// All but the times.
std::string gist_of(const Report& report);

// The report as one line, and the same of a log whose lines get stamps first.
std::string prose_on(const std::string& content);
std::string stamped(std::string_view lines);

// The lines give one finding, of that kind, whose text has `part`.
void expect_in_log(const std::string& lines, const std::string& kind, std::string_view part);

}  // namespace rdmatrace::test
