// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/schema.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>

namespace rdmatrace {
namespace {

#define RT_MEANING_NAME(name) #name,
constexpr std::array kMeaningNames{RT_MEANINGS(RT_MEANING_NAME)};

constexpr Storage storage_of(std::string_view type) {
  if (type == "text") return Storage::text;
  if (type.starts_with("char")) return Storage::chars;
  if (type.starts_with("bytes")) return Storage::bytes;
  return type.starts_with('s') ? Storage::signed_integer : Storage::unsigned_integer;
}

std::vector<EventSchema> build_schemas() {
  std::vector<EventSchema> schemas;
#define RT_FIELD_ROW(type, name, meaning) \
  Field{#name, #type, storage_of(#type), Meaning::meaning, offsetof(T, name), sizeof(rt_##type)},
#define RT_SCHEMA_ROW(id, name, Name)                                            \
  {                                                                              \
    using T = event::Name;                                                       \
    schemas.push_back({id, #name, sizeof(T), {RT_FIELDS_##name(RT_FIELD_ROW)}}); \
  }
  RT_EVENTS(RT_SCHEMA_ROW)
  return schemas;
}

template <typename T>
T load_field(const Field& field, Event event) {
  T value;
  std::memcpy(&value, event.bytes().data() + field.offset, sizeof(value));
  return value;
}

}  // namespace

uint64_t Field::integer(Event event) const {
  if (size == 8) return load_field<uint64_t>(*this, event);
  if (storage == Storage::signed_integer) return int64_t{load_field<int32_t>(*this, event)};
  if (size == 4) return load_field<uint32_t>(*this, event);
  return size == 2 ? load_field<uint16_t>(*this, event) : load_field<uint8_t>(*this, event);
}

std::string_view Field::string(Event event) const {
  const char* bytes = event.bytes().data() + offset;
  if (storage == Storage::text) return event.text(load_field<rt_text>(*this, event));
  return {bytes, storage == Storage::chars ? strnlen(bytes, size) : size};
}

std::span<const EventSchema> all_schemas() {
  static const std::vector<EventSchema> schemas = build_schemas();
  return schemas;
}

const EventSchema* find_schema(uint16_t id) {
  const auto schemas = all_schemas();
  return id >= 1 && id <= schemas.size() ? &schemas[id - 1] : nullptr;
}

Address subject_of(Event event) {
  const std::vector<Field>& fields = find_schema(event.type())->fields;
  return !fields.empty() && fields[0].meaning == Meaning::address ? fields[0].integer(event) : 0;
}

OwnedEvent describe(const EventSchema& schema) {
  std::string fields;
  for (const Field& field : schema.fields) {
    fields += fmt::format("{}{}:{}:{}:{}", fields.empty() ? "" : " ", field.name, field.type,
                          field.offset, kMeaningNames.at(static_cast<size_t>(field.meaning)));
  }
  Builder<event::Schema> entry;
  entry->event = schema.id;
  entry->bytes = schema.size;
  entry.set(&event::Schema::name, schema.name).set(&event::Schema::fields, fields);
  return entry;
}

}  // namespace rdmatrace
