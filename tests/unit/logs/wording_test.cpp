// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// wordings.txt has a made-up line for each row of the tables.
#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"

namespace rdmatrace::test {
namespace {

std::vector<Message> example_lines() {
  const std::string text = source_file("tests/unit/logs/wordings.txt");
  std::vector<Message> lines;
  for (const std::string_view line : split(text, "\n"))
    known_wordings().recognize(lines.emplace_back(Message{.text = std::string(line)}));
  return lines;
}

TEST(Wordings, EachRowHasALineThatNoEarlierRowTakes) {
  std::vector<std::string_view> patterns = known_wordings().patterns();
  for (const Message& line : example_lines()) {
    EXPECT_NE(line.kind, Message::Kind::other) << line.text;
    if (line.kind != Message::Kind::other) patterns.at(line.row) = "";
  }
  for (const std::string_view pattern : patterns)
    EXPECT_TRUE(pattern.empty()) << "no line for " << pattern;
}

TEST(Wordings, ANegativeNumberInHex) {
  Message line{.text = "scsi host4:   REJ reason 0xffffff98"};
  known_wordings().recognize(line);
  EXPECT_EQ(line.number("status"), -104);
}

TEST(Wordings, EachLineOfTroubleIsReportedByItself) {
  for (const Message& line : example_lines()) {
    // These two are only mentioned, unless more follows.
    if (line.kind < Message::Kind::first_trouble || line.kind == Message::Kind::hung_task ||
        line.kind == Message::Kind::leaks_counted)
      continue;
    EXPECT_FALSE(report_on("[    1.000000] " + line.text).findings.empty()) << line.text;
  }
}

}  // namespace
}  // namespace rdmatrace::test
