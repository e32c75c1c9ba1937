// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Changes events as events. Flipping bytes would mostly break their sizes, and end the chunk.
#include <algorithm>
#include <array>

#include "tests/fuzz/targets/targets.h"
#include "traces/events/schema.h"

namespace rdmatrace::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

OwnedEvent aligned_copy(std::string_view bytes) {
  OwnedEvent event(0, bytes.size());
  std::memcpy(event.data(), bytes.data(), bytes.size());
  return event;
}

// Mostly a value that another event has, since that is how events refer to each other.
uint64_t new_number(const Field& field, const Pieces& events, Random& random) {
  constexpr std::array<uint64_t, 10> kEdges{4096,       65536,          INT32_MAX, 0x80000000,
                                            UINT32_MAX, 1ULL << 59,     INT64_MAX, 1ULL << 63,
                                            UINT64_MAX, UINT64_MAX - 11};
  const uint64_t choice = random() % 4;
  for (int tries = 0; choice < 2 && tries < 30; ++tries) {
    const OwnedEvent other = aligned_copy(one_of(events, random));
    const EventSchema* schema = find_schema(other.view().type());
    if (schema == nullptr || schema->fields.empty() || other.view().bytes().size() < schema->size)
      continue;
    const Field& source = one_of(schema->fields, random);
    if (source.meaning == field.meaning && source.storage == field.storage)
      return source.integer(other.view());
  }
  return choice == 2 ? one_of(kEdges, random) : random() % (choice == 3 ? 3 : 20);
}

void change_field(OwnedEvent& event, const Field& field, const Pieces& events, Random& random) {
  if (field.storage == Storage::unsigned_integer || field.storage == Storage::signed_integer) {
    const uint64_t value = new_number(field, events, random);
    std::memcpy(event.data() + field.offset, &value, field.size);
    return;
  }
  std::string text = field.storage == Storage::bytes ? "" : std::string(field.string(event.view()));
  mutate_bytes(text, random);
  if (field.storage == Storage::text) {
    const rt_text place = event.append(text);
    std::memcpy(event.data() + field.offset, &place, sizeof(place));
  } else {
    text.resize(field.size);
    text.copy(event.data() + field.offset, field.size);
  }
}

void change_header(rt_header& header, const rt_header& other, Random& random) {
  switch (random() % 6) {
    case 0: header.time = random() >> random() % 64; break;
    case 1: header.hook = random() % (kHookCount + 1); break;
    case 2: header.flags ^= 1U << random() % 8; break;
    case 3: header.tid = other.tid; break;
    case 4: header.call = other.call; break;
    default: header.function = other.function;
  }
}

// Samples lack some kinds of event.
OwnedEvent invented_event(const rt_header& neighbour, const Pieces& events, Random& random) {
  const auto schemas = all_schemas();
  const EventSchema& schema = one_of(schemas, random);
  OwnedEvent event(schema.id, schema.size);
  event.header().tid = neighbour.tid;
  for (const Field& field : schema.fields) change_field(event, field, events, random);
  return event;
}

}  // namespace

std::vector<std::string_view> split_events(std::string_view bytes) {
  Pieces events;
  while (!bytes.empty()) {
    rt_header header{};
    std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof(header)));
    const bool whole =
        header.size >= sizeof(header) && header.size <= bytes.size() && header.size % 8 == 0;
    events.push_back(bytes.substr(0, whole ? header.size : bytes.size()));
    bytes.remove_prefix(events.back().size());
  }
  return events;
}

void mutate_trace(std::string& input, Random& random) {
  Pieces events = split_events(input);
  if (events.size() < 2 || input.starts_with("\x89RDMA")) return mutate_bytes(input, random);
  events.pop_back();  // It may be no event.
  // The first part only describes the machine.
  const size_t index = std::max(random() % events.size(), random() % events.size());
  const size_t at = events[index].data() - input.data();
  const std::string_view last =
      events[std::min(events.size() - 1, index + random() % (1U << random() % 7))];
  const size_t run = last.data() + last.size() - events[index].data();
  const size_t elsewhere = one_of(events, random).data() - input.data();
  OwnedEvent event = aligned_copy(events[index]);
  const EventSchema* schema = find_schema(event.view().type());
  const bool has_fields =
      schema != nullptr && !schema->fields.empty() && event.header().size >= schema->size;
  size_t replaced = events[index].size();
  switch (random() % 8) {
    case 0: input.erase(at, run); return;
    case 1: input.insert(elsewhere, input.substr(at, run)); return;
    case 2:
      event = invented_event(event.header(), events, random);
      replaced = 0;
      break;
    case 3:
      change_header(event.header(), aligned_copy(one_of(events, random)).header(), random);
      break;
    default:
      if (has_fields) change_field(event, one_of(schema->fields, random), events, random);
  }
  input.replace(at, replaced, event.data(), event.header().size);
}

}  // namespace rdmatrace::fuzz
