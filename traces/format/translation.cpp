// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/translation.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

template <typename... T>
void reverse_each(T&... values) {
  (std::reverse(reinterpret_cast<char*>(&values), reinterpret_cast<char*>(&values + 1)), ...);
}

// Of NAME:TYPE:OFFSET.
std::string_view take_part(std::string_view& entry) {
  const std::string_view part = entry.substr(0, entry.find(':'));
  entry.remove_prefix(std::min(part.size() + 1, entry.size()));
  return part;
}

}  // namespace

void swap_bytes(rt_header& h) {
  reverse_each(h.time, h.type, h.size, h.hook, h.flags, h.tid, h.cpu, h.call, h.function);
}

Translation::Translation(const EventSchema& schema, std::string_view fields, size_t size, bool swap)
    : schema_(&schema), stored_size_(size), swap_(swap) {
  const auto stored = split(fields, " ");
  moves_.reserve(schema.fields.size());
  for (const Field& field : schema.fields) {
    for (std::string_view entry : stored) {
      if (take_part(entry) != field.name || take_part(entry) != field.type) continue;
      const auto offset = parse_number<uint16_t>(take_part(entry));
      if (offset && size_t{*offset} + field.size <= size) moves_.push_back({&field, *offset});
      break;
    }
  }
  identity_ = !swap && size >= schema.size && moves_.size() == schema.fields.size() &&
              std::all_of(moves_.begin(), moves_.end(),
                          [](const Move& move) { return move.from == move.field->offset; });
}

OwnedEvent Translation::apply(Event stored) const {
  OwnedEvent result(schema_->id, schema_->size);
  result.header() = stored.header();
  result.header().size = schema_->size;
  for (const auto& [field, from] : moves_) {
    const char* source = stored.bytes().data() + from;
    if (field->storage == Storage::text) {
      rt_text place{};
      std::memcpy(&place, source, sizeof(place));
      if (swap_) reverse_each(place.offset, place.length);
      place = result.append(stored.text(place));
      std::memcpy(result.data() + field->offset, &place, sizeof(place));
      continue;
    }
    char* target = result.data() + field->offset;
    std::memcpy(target, source, field->size);
    if (swap_ && field->storage != Storage::chars && field->storage != Storage::bytes) {
      std::reverse(target, target + field->size);
    }
  }
  return result;
}

}  // namespace rdmatrace
