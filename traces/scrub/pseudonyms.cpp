// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/pseudonyms.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "traces/events/hooks.h"

namespace rdmatrace {
namespace {

std::vector<std::string_view> list_common_words() {
  std::vector<std::string_view> words = split(
      "block client controller ctrl debian default dev device discovery disk error fedora host "
      "infiniband initiator iser kernel linux localhost localdomain loop (none) nqn null port "
      "queue reset root server siw subsystem target task test ubuntu user",
      " ");
  // Protocols and drivers sign their lines with parts of their modules' names.
  for (const HookInfo& hook : all_hooks()) {
    for (const std::string_view word : split(hook.module, "_")) words.push_back(word);
  }
  return words;
}

// Such a name gives nothing away, and to replace it would garble the kernel's own lines.
bool is_common_word(std::string_view name) {
  static const auto words = list_common_words();
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return name.size() < 3 || stem.empty() ||
         std::none_of(name.begin(), name.end(), is_alphanumeric) ||
         std::find(words.begin(), words.end(), stem) != words.end();
}

template <typename Map, typename Key>
size_t number_in(Map& map, const Key& key) {
  return map.try_emplace(key, map.size() + 1).first->second;
}

}  // namespace

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

Pseudonyms::Ip Pseudonyms::ip(const Ip& address) {
  std::array<uint64_t, 2> halves{};
  for (size_t i = 0; i < address.size(); ++i) halves[i / 8] = halves[i / 8] << 8 | address[i];
  auto& [high, low] = halves;
  if (high == 0 && low >> 32 == 0xffff) {
    const auto v4 = static_cast<uint32_t>(low);
    constexpr uint64_t kBenchmarkNet = 0xffff'c612'0000;  // 198.18.0.0/15 is never routed
    if (v4 != 0 && v4 >> 24 != 127 && v4 != UINT32_MAX) low = kBenchmarkNet + number_in(ipv4_, v4);
  } else if (high != 0 || low > 1) {
    high = half_of_ip(high, true);
    low = half_of_ip(low, false);
  }
  Ip result{};
  for (size_t i = 0; i < result.size(); ++i) result[i] = halves[i / 8] >> (56 - i % 8 * 8);
  return result;
}

// A GID ends with its port's GUID, and a SCSI port id is two GUIDs.
uint64_t Pseudonyms::half_of_ip(uint64_t half, bool is_prefix) {
  constexpr uint64_t kLinkLocal = 0xfe80'0000'0000'0000;
  constexpr uint64_t kDocumentationNet = 0x2001'0db8'0000'0000;
  if (half == 0 || half == kLinkLocal) return half;
  const std::string digits = fmt::format("{:016x}", half);
  if (is_prefix && !is_identifier(digits)) return kDocumentationNet + number_in(prefixes_, half);
  return parse_number<uint64_t>(identifier(digits), 16).value_or(0);
}

std::string Pseudonyms::identifier(const std::string& digits) {
  if (digits.find_first_not_of(digits.front()) == std::string::npos) return digits;
  // 02 marks a MAC or GUID as locally made.
  return fmt::format("02{:0{}x}", number_in(identifiers_, digits), digits.size() - 2);
}

std::string Pseudonyms::name(Kind kind, std::string_view original) {
  constexpr std::array kPrefixes{
      "machine-", "domain-", "nqn.2000-01.invalid.scrubbed:", "/scrubbed/path-", "user-",
      "serial-",  "secret-"};
  if (kind == Kind::host) original = original.substr(0, original.find('.'));
  return fmt::format("{}{}", kPrefixes.at(static_cast<size_t>(kind)),
                     number_in(numbers_[kind], lower_case(original)));
}

void Pseudonyms::learn(Kind kind, std::string_view original) {
  const size_t dot = kind == Kind::host ? original.find('.') : std::string_view::npos;
  // An address in the place of a name has a stand-in of its own.
  if (kind == Kind::host && original.find_first_not_of("0123456789.") == std::string_view::npos)
    return;
  if (is_common_word(lower_case(original))) {
    if (!original.empty() && original != "(none)") spared_.emplace(original);
    return;
  }
  remember(original, name(kind, original));
  if (dot == std::string_view::npos) return;
  learn(Kind::host, original.substr(0, dot));
  learn(Kind::domain, original.substr(dot + 1));
}

void Pseudonyms::remember(std::string_view original, const std::string& replacement) {
  names_.try_emplace(lower_case(original), replacement);
  name_lengths_.insert(original.size());
}

std::optional<Pseudonyms::Match> Pseudonyms::find_name(std::string_view text, size_t at) const {
  for (const size_t length : name_lengths_) {
    const size_t end = at + length;
    if (end > text.size() || (end < text.size() && is_alphanumeric(text[end]))) continue;
    const auto found = names_.find(lower_case(text.substr(at, length)));
    if (found == names_.end()) continue;
    // A machine called "worker" is not in worker_thread.
    const bool in_symbol = (at > 0 && text[at - 1] == '_') || text.substr(end).starts_with('_');
    if (in_symbol &&
        found->first.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos)
      continue;
    return Match{length, found->second};
  }
  return std::nullopt;
}

}  // namespace rdmatrace
