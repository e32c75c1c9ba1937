// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads BTF in place, and copies a few types out of it. libbpf 1.1 can read a module's BTF only
// from a file, and not at all if the module was built out of tree.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace rdmatrace {

class Btf {
 public:
  // A module's BTF continues the ids and strings of `base`. One that stands alone ignores it.
  Btf(std::string bytes, const Btf* base);
  Btf(const Btf&) = delete;
  Btf& operator=(const Btf&) = delete;

  // For a .BTF.base section, whose structs have only a name and a size.
  void stand_for(const Btf& kernel) { original_ = &kernel; }
  // Split BTF leaves out every type that equals one of the kernel's.
  bool is_split() const { return base_ != nullptr; }
  // 0 if there is no such function, or no such typedef.
  uint32_t id_of_function(std::string_view wanted) const;
  uint32_t id_behind_typedef(std::string_view wanted) const;

 private:
  friend class BtfExcerpt;

  const Btf& owner_of(uint32_t id) const { return base_ && id < first_id_ ? *base_ : *this; }
  std::span<const uint32_t> record(uint32_t id) const;
  std::string_view name(uint32_t offset) const;

  std::string bytes_;
  const Btf* base_ = nullptr;
  const Btf* original_ = nullptr;
  std::span<const uint32_t> words_;
  std::string_view strings_;
  uint32_t first_id_ = 1;
  std::vector<uint32_t> starts_;  // of each record in `words_`, and the end of the last
  std::unordered_multimap<std::string_view, uint32_t> named_;
};

// Types together with what they embed. Every pointer in it points to void.
class BtfExcerpt {
 public:
  // Adds the structs, unions, enums and typedefs of that name, if `from` itself has any.
  bool add_named(const Btf& from, std::string_view name);
  std::string bytes() const;

 private:
  uint32_t add(const Btf& from, uint32_t id);
  uint32_t add_string(std::string_view text);

  std::map<std::pair<const Btf*, uint32_t>, uint32_t> ids_;
  std::vector<std::vector<uint32_t>> records_;
  std::string strings_ = std::string(1, '\0');
};

}  // namespace rdmatrace
