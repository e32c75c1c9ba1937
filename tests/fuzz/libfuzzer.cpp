// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libFuzzer's entry points. RDMATRACE_FUZZ_TARGET names the target; scripts/fuzz sets it.
#include <cstdlib>

#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"

namespace {

const rdmatrace::fuzz::Target& chosen_target() {
  const char* name = std::getenv("RDMATRACE_FUZZ_TARGET");  // NOLINT(*-mt-unsafe): none is set
  return rdmatrace::fuzz::find_target(name == nullptr ? "" : name);
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  rdmatrace::fuzz::takes_turns = true;
  chosen_target().run({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  rdmatrace::fuzz::Random random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string input(reinterpret_cast<const char*>(data), size);
  // A run costs far more than a change.
  for (uint64_t changes = 1U << random() % 6; changes > 0; --changes)
    chosen_target().mutate(input, random);
  return input.copy(reinterpret_cast<char*>(data), room);
}
