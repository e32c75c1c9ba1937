// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/samples.h"

#include <fstream>
#include <sstream>

#include "analyzers/model/plugins.h"

namespace rdmatrace::test {

std::string source_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(SOURCE_DIR "/" + path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string log_sample(const std::string& name) { return source_file("logs/samples/" + name); }

std::string dmesg_of(const std::string& trace) {
  std::string text;
  const Events events = read_trace(source_file("traces/samples/" + trace + ".bin"));
  for (const event::Log* log : all_of_type<event::Log>(events)) {
    text += Message{{}, log->log_time_ns, std::string(text_of(*log, log->text))}.quoted() + "\n";
  }
  return text;
}

Events unended_sample(const std::string& name) {
  Events events = read_trace(source_file("traces/samples/" + name + ".bin"));
  events.pop_back();  // the end event
  return events;
}

}  // namespace rdmatrace::test
