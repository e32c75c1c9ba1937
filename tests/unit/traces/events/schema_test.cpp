// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fstream>
#include <set>

#include "base/files.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "traces/events/schema.h"

namespace rdmatrace::test {
namespace {

TEST(TracesSchema, IdsAreDenseAndFieldsLieWithinTheirEvent) {
  uint16_t id = 0;
  for (const EventSchema& schema : all_schemas()) {
    SCOPED_TRACE(schema.name);
    EXPECT_EQ(schema.id, ++id);
    EXPECT_EQ(schema.size % 8, 0);
    size_t end = sizeof(rt_header);
    for (const Field& field : schema.fields) {
      EXPECT_GE(field.offset, end);
      end = field.offset + field.size;
    }
    EXPECT_LE(end, schema.size);
  }
  EXPECT_EQ(find_schema(0), nullptr);
  EXPECT_EQ(find_schema(id + 1), nullptr);
}

// A macro cannot list an enum's members, so they are read from the header.
void list_constants(Strings& lines) {
  const std::string source = read_file(SOURCE_DIR "/bpf/events.h").value();
  std::string code;
  for (const std::string_view line : split(source, "\n")) {
    code.append(line.substr(0, line.find("//"))).append("\n");
  }
  for (size_t at = 0; (at = code.find("\nenum ", at)) != std::string::npos;) {
    const size_t begin = code.find('{', at) + 1;
    at = code.find('}', begin);
    uint64_t value = 0;
    for (const auto member : split(std::string_view(code).substr(begin, at - begin), ",")) {
      const auto words = split(member, " =\n");
      if (words.empty()) continue;
      if (words.size() > 1) value = std::stoull(std::string(words[1]), nullptr, 0);
      lines.push_back("constant " + std::string(words[0]) + " " + std::to_string(value++));
    }
  }
}

Strings present_format() {
  Strings lines;
  for (const EventSchema& schema : all_schemas()) {
    const std::string name(schema.name);
    lines.push_back("event " + name + " " + std::to_string(schema.id));
    const OwnedEvent entry = describe(schema);
    const std::string_view fields = entry.view().text(entry.view().as<event::Schema>()->fields);
    for (const std::string_view field : split(fields, " ")) {
      lines.push_back("field " + name + " " + std::string(field));
    }
  }
  for (const HookInfo& hook : all_hooks()) {
    lines.push_back("hook " + std::string(hook.name) + " " + std::to_string(index_of(hook.hook)));
  }
  list_constants(lines);
  return lines;
}

// To pin what was appended, run this test with RDMATRACE_PIN_FORMAT=1. The diff must only add.
TEST(TracesFormat, WhatWasReleasedHasNotChanged) {
  const char* path = SOURCE_DIR "/tests/unit/traces/events/released_format.txt";
  const Strings present = present_format();
  if (std::getenv("RDMATRACE_PIN_FORMAT") != nullptr) {  // NOLINT(*-mt-unsafe): nothing sets any
    std::ofstream file(path);
    for (const std::string& line : present) file << line << '\n';
  }
  const std::string released = read_file(path).value_or("");
  ASSERT_NE(released, "");
  const std::set<std::string_view> known(present.begin(), present.end());
  for (const std::string_view line : split(released, "\n")) {
    EXPECT_TRUE(known.contains(line)) << "old traces rely on: " << line;
  }
}

}  // namespace
}  // namespace rdmatrace::test
