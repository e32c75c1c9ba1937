// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The real recordings and logs of the repository.
#pragma once

#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

std::string source_file(const std::string& path);
std::string log_sample(const std::string& name);

// The kernel log inside a sample trace, as dmesg prints it.
std::string dmesg_of(const std::string& trace);

Events unended_sample(const std::string& name);

}  // namespace rdmatrace::test
