// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace rdmatrace {

class Check;
struct CheckOptions;
struct Model;

struct CheckEntry {
  std::string_view kind;
  std::unique_ptr<Check> (*make)(Model& model, const CheckOptions& options);
};

std::span<const CheckEntry> all_checks();

// Ends the file of a check.
#define RT_DEFINE_CHECK(name, Class)                                              \
  std::unique_ptr<Check> make_##name(Model& model, const CheckOptions& options) { \
    return make_check<Class>(model, options);                                     \
  }

template <typename T>
std::unique_ptr<Check> make_check(Model& model, const CheckOptions& options) {
  if constexpr (std::is_constructible_v<T, Model&, const CheckOptions&>) {
    return std::make_unique<T>(model, options);
  } else {
    return std::make_unique<T>(model);
  }
}

}  // namespace rdmatrace
