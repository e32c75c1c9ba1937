// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace rdmatrace {

// Stand-ins for what identifies a machine. They are numbered as they come, and not made from the
// original, so no guess at an original can be tested against them.
class Pseudonyms {
 public:
  using Ip = std::array<uint8_t, 16>;  // IPv4 is mapped into it
  enum class Kind { host, domain, nqn, path, user, serial, secret };
  struct Match {
    size_t length;
    std::string replacement;
  };

  // Also for GIDs.
  Ip ip(const Ip& address);
  // For a GUID, MAC or UUID, as lower-case hex digits; gives as many.
  std::string identifier(const std::string& digits);
  bool is_identifier(const std::string& digits) const { return identifiers_.contains(digits); }
  std::string name(Kind kind, std::string_view original);

  // From now on `find_name` knows it, unless it is a word that the kernel uses too.
  void learn(Kind kind, std::string_view original);
  // Those that it was not to learn for that reason.
  const std::set<std::string>& spared() const { return spared_; }
  // The longest known name at that place, if it is a whole word.
  std::optional<Match> find_name(std::string_view text, size_t at) const;

 private:
  uint64_t half_of_ip(uint64_t half, bool is_prefix);
  void remember(std::string_view original, const std::string& replacement);

  std::map<uint32_t, uint32_t> ipv4_;
  std::map<uint64_t, uint64_t> prefixes_;
  std::map<std::string, size_t> identifiers_;
  std::map<Kind, std::map<std::string, size_t>> numbers_;
  std::map<std::string, std::string> names_;  // by the original in lower case
  std::set<size_t, std::greater<>> name_lengths_;
  std::set<std::string> spared_;
};

bool is_alphanumeric(char c);

}  // namespace rdmatrace
