// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <memory>
#include <new>
#include <utility>

namespace rdmatrace {

// An allocator for objects that come and go by the thousand, as the MRs of a pool do. malloc keeps
// only seven freed blocks of a size at hand; this keeps all, for as long as the thread lives.
template <typename T>
class Recycling {
 public:
  using value_type = T;

  Recycling() = default;
  template <typename Other>
  Recycling(const Recycling<Other>& /*unused*/) {}
  bool operator==(const Recycling&) const = default;

  T* allocate(size_t count) {
    if (count != 1 || spare_ == nullptr) return std::allocator<T>().allocate(count);
    return reinterpret_cast<T*>(std::exchange(spare_, spare_->next));
  }
  void deallocate(T* block, size_t count) {
    if (count != 1 || kSanitized) return std::allocator<T>().deallocate(block, count);
    spare_ = new (block) Spare{spare_};
  }

 private:
  struct Spare {
    Spare* next;
  };
  // A sanitizer has to see each block go.
  static constexpr bool kSanitized = RDMATRACE_SANITIZED;
  static inline thread_local Spare* spare_ = nullptr;
};

}  // namespace rdmatrace
