// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/btf.h"

#include <bpf/btf.h>

#include <cstring>

#include "base/error.h"

namespace rdmatrace {
namespace {

// A record is a name, a kind with a count, and a size or type; what follows depends on the kind.
constexpr size_t kBtfHeadWords = 3;

Error damaged_btf() {
  return {"the kernel's BTF is damaged", "reinstall the kernel and its modules"};
}

size_t btf_tail_words(uint32_t info) {
  switch (BTF_INFO_KIND(info)) {
    case BTF_KIND_INT:
    case BTF_KIND_VAR:
    case BTF_KIND_DECL_TAG: return 1;
    case BTF_KIND_ARRAY: return 3;
    case BTF_KIND_ENUM:
    case BTF_KIND_FUNC_PROTO: return size_t{2} * BTF_INFO_VLEN(info);
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
    case BTF_KIND_DATASEC:
    case BTF_KIND_ENUM64: return size_t{3} * BTF_INFO_VLEN(info);
    default:
      if (BTF_INFO_KIND(info) > BTF_KIND_ENUM64) {
        throw Error("the kernel's BTF has a kind of type that this rdmatrace does not know",
                    "use a newer rdmatrace");
      }
      return 0;
  }
}

bool is_btf_definition(uint32_t info) {
  const uint32_t kind = BTF_INFO_KIND(info);
  return kind == BTF_KIND_STRUCT || kind == BTF_KIND_UNION || kind == BTF_KIND_ENUM ||
         kind == BTF_KIND_ENUM64 || kind == BTF_KIND_TYPEDEF;
}

}  // namespace

Btf::Btf(std::string bytes, const Btf* base) : bytes_(std::move(bytes)) {
  btf_header header{};
  if (bytes_.size() >= sizeof(header)) std::memcpy(&header, bytes_.data(), sizeof(header));
  const size_t types = size_t{header.hdr_len} + header.type_off;
  const size_t strings = size_t{header.hdr_len} + header.str_off;
  if (header.magic != BTF_MAGIC || types % sizeof(uint32_t) != 0 ||
      types + header.type_len > bytes_.size() || strings + header.str_len > bytes_.size()) {
    throw damaged_btf();
  }
  words_ = {reinterpret_cast<const uint32_t*>(&bytes_[types]), header.type_len / sizeof(uint32_t)};
  strings_ = std::string_view(bytes_).substr(strings, header.str_len);
  // Only BTF that stands alone starts with the empty name.
  if (!strings_.starts_with('\0')) {
    if (base == nullptr || base->base_ != nullptr) throw damaged_btf();
    base_ = base;
    first_id_ = base->starts_.size();
  }
  size_t at = 0;
  while (at + kBtfHeadWords <= words_.size()) {
    if (is_btf_definition(words_[at + 1]) && words_[at] != 0)
      named_.emplace(name(words_[at]), first_id_ + starts_.size());
    starts_.push_back(at);
    at += kBtfHeadWords + btf_tail_words(words_[at + 1]);
  }
  if (at != words_.size()) throw damaged_btf();
  starts_.push_back(at);
}

std::span<const uint32_t> Btf::record(uint32_t id) const {
  const size_t index = id - first_id_;
  if (index + 1 >= starts_.size()) throw damaged_btf();
  return words_.subspan(starts_[index], starts_[index + 1] - starts_[index]);
}

std::string_view Btf::name(uint32_t offset) const {
  const size_t inherited = base_ == nullptr ? 0 : base_->strings_.size();
  const std::string_view table = offset < inherited ? base_->strings_ : strings_;
  const size_t at = offset < inherited ? offset : offset - inherited;
  if (at >= table.size()) throw damaged_btf();
  return table.substr(at, table.find('\0', at) - at);
}

uint32_t Btf::id_of_function(std::string_view wanted) const {
  for (size_t index = 0; index + 1 < starts_.size(); ++index) {
    const uint32_t at = starts_[index];
    if (BTF_INFO_KIND(words_[at + 1]) == BTF_KIND_FUNC && name(words_[at]) == wanted)
      return first_id_ + index;
  }
  return 0;
}

uint32_t Btf::id_behind_typedef(std::string_view wanted) const {
  for (auto [found, end] = named_.equal_range(wanted); found != end; ++found) {
    const std::span<const uint32_t> type = record(found->second);
    if (BTF_INFO_KIND(type[1]) == BTF_KIND_TYPEDEF) return type[2];
  }
  return 0;
}

bool BtfExcerpt::add_named(const Btf& from, std::string_view name) {
  const auto [first, last] = from.named_.equal_range(name);
  for (auto found = first; found != last; ++found) add(from, found->second);
  return first != last;
}

uint32_t BtfExcerpt::add_string(std::string_view text) {
  if (text.empty()) return 0;
  const size_t offset = strings_.size();
  strings_.append(text).push_back('\0');
  return offset;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as structs embed each other
uint32_t BtfExcerpt::add(const Btf& from, uint32_t id) {
  if (id == 0) return 0;
  const Btf& owner = from.owner_of(id);
  const std::span<const uint32_t> source = owner.record(id);
  const uint32_t kind = BTF_INFO_KIND(source[1]);
  if (owner.original_ != nullptr && (kind == BTF_KIND_STRUCT || kind == BTF_KIND_UNION)) {
    const auto [first, last] = owner.original_->named_.equal_range(owner.name(source[0]));
    for (auto found = first; found != last; ++found) {
      const std::span<const uint32_t> original = owner.original_->record(found->second);
      if (BTF_INFO_KIND(original[1]) == kind && original[2] == source[2])
        return add(*owner.original_, found->second);
    }
  }
  const auto [known, added] = ids_.try_emplace({&owner, id}, records_.size() + 1);
  if (!added) return known->second;
  records_.emplace_back();

  std::vector<uint32_t> copy(source.begin(), source.end());
  const auto rename = [&](size_t word) { copy[word] = add_string(owner.name(copy[word])); };
  rename(0);
  switch (kind) {
    case BTF_KIND_PTR: copy[2] = 0; break;
    case BTF_KIND_INT:
    case BTF_KIND_FLOAT:
    case BTF_KIND_FWD: break;
    case BTF_KIND_ARRAY:
      for (const size_t word : {3, 4}) copy[word] = add(owner, copy[word]);
      break;
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
      for (size_t word = kBtfHeadWords; word < copy.size(); word += 3) {
        rename(word);
        copy[word + 1] = add(owner, copy[word + 1]);
      }
      break;
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
      for (size_t word = kBtfHeadWords; word < copy.size(); word += kind == BTF_KIND_ENUM ? 2 : 3)
        rename(word);
      break;
    // A typedef of a function can only be pointed to.
    case BTF_KIND_FUNC_PROTO: copy = {0, uint32_t{BTF_KIND_FUNC_PROTO} << 24, 0}; break;
    default: copy[2] = add(owner, copy[2]);
  }
  records_[known->second - 1] = std::move(copy);
  return known->second;
}

std::string BtfExcerpt::bytes() const {
  std::string types;
  for (const std::vector<uint32_t>& record : records_)
    types.append(reinterpret_cast<const char*>(record.data()), record.size() * sizeof(uint32_t));
  btf_header header{};
  header.magic = BTF_MAGIC;
  header.version = BTF_VERSION;
  header.hdr_len = sizeof(header);
  header.str_off = header.type_len = types.size();
  header.str_len = strings_.size();
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + types + strings_;
}

}  // namespace rdmatrace
