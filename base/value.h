// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace rdmatrace {

// What JSON can hold, for the many files that state facts and write no JSON: nlohmann's header
// would double the time that each of them takes to compile. base/json.h converts it.
class Value {
 public:
  struct Member;
  using List = std::vector<Value>;
  using Members = std::vector<Member>;  // in the order in which they were added
  using Content =
      std::variant<std::nullptr_t, bool, int64_t, uint64_t, double, std::string, List, Members>;

  Value();
  Value(bool value);
  Value(int64_t value);
  Value(uint64_t value);
  Value(double value);
  Value(const char* text);
  Value(std::string_view text);
  Value(const std::string& text);
  Value(const std::vector<std::string>& texts);
  template <std::signed_integral T>
  Value(T number) : Value(int64_t{number}) {}
  template <std::unsigned_integral T>
  Value(T number) : Value(uint64_t{number}) {}
  // An object if every item is a {"key", value} pair, and else a list.
  Value(std::initializer_list<Value> items);
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(Value other) noexcept;
  ~Value();

  static Value array();
  static Value object();

  // Adds the key if it is missing, and makes an object of null.
  Value& operator[](std::string_view key);
  // Null if the key is missing.
  const Value& operator[](std::string_view key) const;
  bool contains(std::string_view key) const;
  void erase(std::string_view key);
  void update(const Value& members);
  void push_back(Value item);
  size_t size() const;
  bool empty() const { return size() == 0; }

  // Each is false, 0 or empty for a value of another type.
  bool is_true() const;
  int64_t integer() const;
  std::string text() const;

  const Content& content() const { return content_; }
  bool operator==(const Value& other) const;

 private:
  Content content_;
};

struct Value::Member {
  std::string key;
  Value value;

  bool operator==(const Member&) const = default;
};

}  // namespace rdmatrace
