// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "traces/scrub/address_map.h"
#include "traces/scrub/pseudonyms.h"

namespace rdmatrace {

// Finds what identifies a machine in free text, by its form or because it is known.
class TextScrubber {
 public:
  TextScrubber(Pseudonyms& names, AddressMap& addresses) : names_(names), addresses_(addresses) {}

  // Learns the names that the text introduces, and adds its addresses to the map.
  void study(std::string_view text);
  // Any string can be an NQN.
  void study_nqn(std::string_view nqn);
  std::string scrub(std::string_view text);
  // For versions, which can look like addresses.
  std::string scrub_names(std::string_view text) const;

 private:
  using Found = std::optional<Pseudonyms::Match>;

  Found find(std::string_view text, size_t at);
  Found nqn(std::string_view rest);
  Found path(std::string_view before, std::string_view rest);
  Found domain_name(std::string_view rest);
  Found uuid(std::string_view rest);
  Found colon_form(std::string_view rest);
  Found ipv4(std::string_view rest);
  Found hex_run(std::string_view before, std::string_view rest);
  std::string identifier_in_shape(std::string_view token);
  Address address(Address value);

  Pseudonyms& names_;
  AddressMap& addresses_;
  bool studying_ = false;
};

}  // namespace rdmatrace
