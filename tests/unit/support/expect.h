// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What every test includes.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/value.h"

namespace rdmatrace {

// GoogleTest calls this to show a Value.
void PrintTo(const Value& value, std::ostream* out);

}  // namespace rdmatrace

namespace rdmatrace::test {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

// The message of the Error that `action` throws, then its hint; empty if it throws none.
std::string error_of(const std::function<void()>& action);

}  // namespace rdmatrace::test
