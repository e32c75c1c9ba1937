// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/value.h"

#include <algorithm>

namespace rdmatrace {

Value::Value() = default;
Value::Value(bool value) : content_(value) {}
// Each number has one form, so that equal numbers are equal values.
Value::Value(int64_t value)
    : content_(value < 0 ? Content(value) : Content(static_cast<uint64_t>(value))) {}
Value::Value(uint64_t value) : content_(value) {}
Value::Value(double value) : content_(value) {}
Value::Value(const char* text) : content_(std::string(text)) {}
Value::Value(std::string_view text) : content_(std::string(text)) {}
Value::Value(const std::string& text) : content_(text) {}
Value::Value(const std::vector<std::string>& texts) : content_(List(texts.begin(), texts.end())) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(std::initializer_list<Value> items) {
  const auto is_pair = [](const Value& item) {
    const auto* pair = std::get_if<List>(&item.content_);
    return pair != nullptr && pair->size() == 2 &&
           std::holds_alternative<std::string>(pair->front().content_);
  };
  if (!std::all_of(items.begin(), items.end(), is_pair)) {
    content_.emplace<List>(items);
    return;
  }
  Members& members = content_.emplace<Members>();
  for (const Value& item : items) {
    const List& pair = std::get<List>(item.content_);
    members.push_back({pair[0].text(), pair[1]});
  }
}

Value& Value::operator=(Value other) noexcept {
  content_ = std::move(other.content_);
  return *this;
}

Value Value::array() {
  Value value;
  value.content_.emplace<List>();
  return value;
}

Value Value::object() {
  Value value;
  value.content_.emplace<Members>();
  return value;
}

Value& Value::operator[](std::string_view key) {
  if (std::holds_alternative<std::nullptr_t>(content_)) content_.emplace<Members>();
  auto& members = std::get<Members>(content_);
  for (Member& member : members) {
    if (member.key == key) return member.value;
  }
  return members.emplace_back(Member{std::string(key), Value()}).value;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value missing;
  if (const auto* members = std::get_if<Members>(&content_)) {
    for (const Member& member : *members) {
      if (member.key == key) return member.value;
    }
  }
  return missing;
}

bool Value::contains(std::string_view key) const {
  const auto* members = std::get_if<Members>(&content_);
  return members != nullptr && std::any_of(members->begin(), members->end(),
                                           [&](const Member& member) { return member.key == key; });
}

void Value::erase(std::string_view key) {
  std::erase_if(std::get<Members>(content_),
                [&](const Member& member) { return member.key == key; });
}

void Value::update(const Value& members) {
  for (const auto& [key, value] : std::get<Members>(members.content_)) (*this)[key] = value;
}

void Value::push_back(Value item) { std::get<List>(content_).push_back(std::move(item)); }

size_t Value::size() const { return std::get<List>(content_).size(); }

bool Value::is_true() const { return *this == Value(true); }

int64_t Value::integer() const {
  if (const auto* negative = std::get_if<int64_t>(&content_)) return *negative;
  const auto* number = std::get_if<uint64_t>(&content_);
  return number == nullptr ? 0 : static_cast<int64_t>(*number);
}

std::string Value::text() const {
  const auto* text = std::get_if<std::string>(&content_);
  return text == nullptr ? "" : *text;
}

bool Value::operator==(const Value& other) const { return content_ == other.content_; }

}  // namespace rdmatrace
