// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/event.h"

namespace rdmatrace {
namespace {

size_t words_for(size_t bytes) { return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t); }

}  // namespace

OwnedEvent::OwnedEvent(uint16_t type, size_t size) : words_(words_for(size)) {
  header().type = type;
  header().size = words_.size() * sizeof(uint64_t);
}

OwnedEvent::OwnedEvent(Event event) : words_(words_for(event.bytes().size())) {
  std::memcpy(words_.data(), event.bytes().data(), event.bytes().size());
}

void OwnedEvent::assign(Event event) {
  const auto* words = reinterpret_cast<const uint64_t*>(event.bytes().data());
  words_.assign(words, words + words_for(event.bytes().size()));
}

rt_text OwnedEvent::append(std::string_view text) {
  const size_t offset = header().size;
  text = text.substr(0, kMaxEventSize - std::min(offset, kMaxEventSize));
  if (text.empty()) return {};
  words_.resize(words_for(offset + text.size()));
  std::memcpy(data() + offset, text.data(), text.size());
  header().size = words_.size() * sizeof(uint64_t);
  return {static_cast<uint16_t>(offset), static_cast<uint16_t>(text.size())};
}

rt_header& EventBuffer::append(Event event) {
  const size_t at = words_.size();
  words_.resize(at + words_for(event.bytes().size()));
  std::memcpy(&words_[at], event.bytes().data(), event.bytes().size());
  return *reinterpret_cast<rt_header*>(&words_[at]);
}

}  // namespace rdmatrace
