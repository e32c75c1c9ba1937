// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/ranges.h>

#include "analyzers/model/plugins.h"
#include "base/files.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

std::string suppliers_of(Evidence what) {
  std::vector<std::string_view> names = drivers_with(what);
  for (const Protocol* protocol : all_protocols()) {
    for (const Consumer& consumer : protocol->consumers) {
      if (find_supply(consumer.supplies, what) != nullptr) names.push_back(consumer.module);
    }
  }
  return fmt::to_string(fmt::join(names, ", "));
}

TEST(Evidence, TheTableInTheManualIsThatOfTheCode) {
  constexpr std::string_view kHead = "| evidence | shown by |\n";
  Strings documented;
  for (const Path& page : list_directory(SOURCE_DIR "/docs/reference")) {
    const std::string text = read_file(page).value_or("");
    const size_t head = text.find(kHead);
    if (head == std::string::npos) continue;
    for (const std::string_view row :
         split(std::string_view(text).substr(head, text.find("\n\n", head) - head), "\n")) {
      if (row.starts_with("| `")) documented.emplace_back(trim(split(row, "|").at(1)));
    }
  }
  Strings declared;
  for (int what = 0; what <= static_cast<int>(Evidence::refused_posts); ++what)
    declared.push_back(suppliers_of(static_cast<Evidence>(what)));
  EXPECT_EQ(documented, declared);
}

}  // namespace

}  // namespace rdmatrace::test
