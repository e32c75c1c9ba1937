// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/splats/source_lines.h"

#include <utility>

#include "base/strings.h"

namespace rdmatrace {

SourceLines::SourceLines(Feed& feed, const Recording& recording) : recording_(recording) {
  feed.on<event::Source>([this](const event::Source& e) { note(e); });
  feed.on<event::Module>([this](const event::Module& e) {
    if (e.change != RT_MODULE_UNLOADED)
      build_ids_[std::string(text_of(e.name))] = text_of(e, e.build_id);
  });
  feed.on<event::Stack>([this](const event::Stack& e) {
    for (const std::string_view line : split(text_of(e, e.frames), "\n")) {
      if (const std::optional<Frame> frame = parse_frame(line)) want(*frame);
    }
  });
}

SourceQuery* SourceLines::want(const Frame& frame) {
  constexpr size_t kMaxPlaces = 16384;
  if (frame.size == 0 || frame.guessed || frame.line != 0) return nullptr;
  const auto id = build_ids_.find(frame.module);
  const std::string build_id = frame.module.empty()     ? recording_.setting("kernel", "build_id")
                               : id != build_ids_.end() ? id->second
                                                        : "";
  const Key key{frame.module, frame.function, frame.offset};
  if (const auto known = places_.find(key); known != places_.end()) {
    if (known->second.build_id != build_id) known->second = {.ambiguous = true};
    return nullptr;
  }
  if (places_.size() == kMaxPlaces) return nullptr;
  places_[key].build_id = build_id;
  SourceQuery& query =
      queries_.emplace_back(SourceQuery{frame.module, frame.function, frame.offset, frame.size});
  query.build_id = build_id;
  return &query;
}

// The place comes before the registers, so it is asked for with the frame behind it.
void SourceLines::want(const Splat& splat) {
  if (!splat.other_stacks.empty() && !splat.other_stacks.back().frames.empty())
    want(splat.other_stacks.back().frames.back());
  if (splat.frames.size() < (splat.has_place ? 2 : 1)) return;
  want(splat.frames.back());
  SourceQuery* place = splat.has_place ? want(splat.frames.front()) : nullptr;
  if (place == nullptr) return;
  place->is_return = false;
  if (splat.sort != Splat::Sort::fault || !splat.address("address")) return;
  place->null_offset = *splat.address("address");
  for (const auto& [number, value] : splat.registers) {
    if (value == 0) place->null_registers.push_back(number);
  }
}

std::vector<SourceQuery> SourceLines::take_queries() { return std::exchange(queries_, {}); }

void SourceLines::note(const event::Source& e) {
  const auto wanted = places_.find(
      {std::string(text_of(e, e.module)), std::string(text_of(e, e.symbol)), e.offset});
  if (wanted == places_.end() || wanted->second.ambiguous) return;
  Place& place = wanted->second;
  place.frames.clear();
  place.member = text_of(e, e.member);
  constexpr size_t kMaxInlined = 16;
  for (const std::string_view line : split(text_of(e, e.places), "\n")) {
    const std::optional<Frame> frame = parse_frame(line);
    if (frame && place.frames.size() < kMaxInlined) place.frames.push_back(*frame);
  }
  std::erase_if(queries_, [&](const SourceQuery& query) {
    return std::tie(query.module, query.function, query.offset) == wanted->first;
  });
}

Frames SourceLines::placed(const Frames& frames) const {
  Frames all;
  for (const Frame& frame : frames) {
    const auto known = places_.find({frame.module, frame.function, frame.offset});
    if (known == places_.end() || known->second.frames.empty()) {
      all.push_back(frame);
      continue;
    }
    for (const Frame& inner : known->second.frames)
      all.push_back({inner.function, 0, 0, frame.module, inner.file, inner.line, true});
    all.back() = {frame.function, frame.offset,    frame.size,
                  frame.module,   all.back().file, all.back().line};
  }
  return all;
}

std::string SourceLines::member_read_at(const Frame& frame) const {
  const auto known = places_.find({frame.module, frame.function, frame.offset});
  return known == places_.end() ? "" : known->second.member;
}

}  // namespace rdmatrace
