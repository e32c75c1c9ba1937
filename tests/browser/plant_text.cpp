// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// plant_text TEXT < IN > OUT copies a trace with TEXT behind each of its strings, as far as it
// fits.
#include <iostream>

#include "traces/events/schema.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace {
namespace {

OwnedEvent planted(Event original, std::string_view text) {
  OwnedEvent event(original);
  for (const Field& field : find_schema(original.type())->fields) {
    const char* place = original.bytes().data() + field.offset;
    if (field.storage == Storage::chars) {
      const size_t used = strnlen(place, field.size);
      text.copy(event.data() + field.offset + used, field.size - used);
    } else if (field.storage == Storage::text) {
      rt_text where{};
      std::memcpy(&where, place, sizeof(where));
      where = event.append(std::string(original.text(where)).append(text));
      std::memcpy(event.data() + field.offset, &where, sizeof(where));
    }
  }
  return event;
}

void copy_trace(std::string_view text) {
  TraceReader reader(std::cin, "stdin");
  TraceWriter writer([](std::span<const char> bytes) {
    std::cout.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  });
  while (const std::optional<Event> event = reader.next()) {
    if (event->type() != RT_EVENT_schema) writer.write(planted(*event, text).view());
  }
  writer.flush();
}

}  // namespace
}  // namespace rdmatrace

int main(int count, char** words) try {
  if (count != 2) return 2;
  rdmatrace::copy_trace(words[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
