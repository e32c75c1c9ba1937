// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/fuzz/targets/targets.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "tests/fuzz/targets/reports.h"

namespace rdmatrace::fuzz {

const Target& find_target(std::string_view name) {
  static constexpr std::array kTargets{Target{"trace", run_trace, trace_seeds, mutate_trace},
                                       Target{"log", run_log, log_seeds, mutate_bytes},
                                       Target{"files", run_files, file_seeds, mutate_bytes}};
  const auto* found = std::find_if(kTargets.begin(), kTargets.end(),
                                   [&](const Target& target) { return target.name == name; });
  insist(found != kTargets.end(), "the targets are trace, log and files");
  return *found;
}

Inputs files_in(const std::string& folder, std::string_view extension) {
  std::error_code absent;
  const std::set<std::filesystem::path> paths(
      std::filesystem::directory_iterator(SOURCE_DIR "/" + folder, absent), {});
  Inputs contents;
  for (const std::filesystem::path& path : paths) {
    if (!path.string().ends_with(extension)) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    contents.push_back(bytes.str());
  }
  return contents;
}

void mutate_bytes(std::string& input, Random& random) {
  static constexpr std::array kPieces{"\n",         "\r\n",    "> ",
                                      "=\n",        "\033[1m", "\xff\xfe",
                                      "</script>",  "-1",      "99999999999999999999",
                                      "2147483648", " ",       "[",
                                      "]",          ":"};
  const size_t at = random() % (input.size() + 1);
  const size_t length = random() % 2 == 0 ? random() % 4 : random() % 200;
  switch (random() % 4) {
    case 0: input.erase(at, length); break;
    case 1: input.insert(at, input.substr(random() % (input.size() + 1), length)); break;
    case 2: input.insert(at, one_of(kPieces, random)); break;
    default: input.replace(at, 1, 1, static_cast<char>(random()));
  }
}

}  // namespace rdmatrace::fuzz
