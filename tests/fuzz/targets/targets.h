// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What is fuzzed, alike for libFuzzer and for the seeded run among the unit tests.
#pragma once

#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace rdmatrace::fuzz {

using Random = std::mt19937_64;
using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Aborts if a report is unsound. Returns the number of findings, or -1 if the input was refused.
  int (*run)(std::string_view input);
  Inputs (*seeds)();
  // One change that keeps the input's structure.
  void (*mutate)(std::string& input, Random& random);
};

// Aborts if there is none of that name.
const Target& find_target(std::string_view name);

// An input is a whole trace file if it starts like one. Otherwise it is the events of one chunk,
// which get their schemas and checksums here. An event of type kNextTrace starts another trace.
constexpr uint16_t kNextTrace = 0xffff;
int run_trace(std::string_view input);
Inputs trace_seeds();
void mutate_trace(std::string& input, Random& random);
// The whole events at the start of `bytes`, then the rest if there is any.
std::vector<std::string_view> split_events(std::string_view bytes);

int run_log(std::string_view input);
Inputs log_seeds();
// Returns the number of traces and logs.
int run_files(std::string_view input);
Inputs file_seeds();
void mutate_bytes(std::string& input, Random& random);

// The contents of the files in a folder of the repository, by name.
Inputs files_in(const std::string& folder, std::string_view extension = "");

// No distributions: their results differ from library to library.
template <typename List>
auto& one_of(List& list, Random& random) {
  return list[random() % list.size()];
}

}  // namespace rdmatrace::fuzz
