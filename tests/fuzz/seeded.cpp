// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs a target without libFuzzer: the inputs that once broke it, then the same mutants each time.
//   fuzz_seeded TARGET ROUNDS       each round has one mutant of each seed
//   fuzz_seeded TARGET --seeds DIR  writes libFuzzer's seeds there
#include <fstream>
#include <iostream>

#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that is a failure
  using namespace rdmatrace::fuzz;
  const Inputs words(argv + 1, argv + argc);
  const Target& target = find_target(words.at(0));
  takes_turns = words.at(1) == "--seeds";
  const Inputs seeds = target.seeds();
  if (takes_turns) {
    for (size_t i = 0; i < seeds.size(); ++i) {
      std::ofstream(words.at(2) + "/seed-" + std::to_string(i), std::ios::binary) << seeds[i];
    }
    return 0;
  }

  for (const std::string& input : files_in("tests/fuzz/found/" + words[0])) target.run(input);
  size_t mutants = 0;
  size_t with_findings = 0;
  for (int round = 0; round < std::stoi(words[1]); ++round) {
    for (std::string input : seeds) {
      Random random(++mutants);
      const uint64_t most = 1 + input.size() / 64;  // or nothing is left of a short seed
      for (auto changes = std::min<uint64_t>(2U << random() % 6, most); changes > 0; --changes)
        target.mutate(input, random);
      if (target.run(input) > 0) ++with_findings;
    }
  }
  std::cout << with_findings << " of " << mutants << " mutants had findings\n";
  // Otherwise the inputs no longer get as far as the checks.
  return with_findings * 5 > mutants ? 0 : 1;
}
