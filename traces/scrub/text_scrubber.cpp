// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/text_scrubber.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "traces/scrub/forms.h"

namespace rdmatrace {
namespace {

using NameKind = Pseudonyms::Kind;
using Match = Pseudonyms::Match;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
constexpr std::string_view kWordEnds = " \t\r\n\"',;/()[]<>";
constexpr std::string_view kDiscoveryNqn = "nqn.2014-08.org.nvmexpress.discovery";

// The word behind each of these is a name.
constexpr std::array<std::pair<std::string_view, NameKind>, 20> kCues{{
    {"for subsystem ", NameKind::nqn},
    {"to subsystem ", NameKind::nqn},
    {"for NQN ", NameKind::nqn},
    {"NQN \"", NameKind::nqn},
    {"nqn \"", NameKind::nqn},
    {"nqn: ", NameKind::nqn},
    {"nqn=", NameKind::nqn},
    {"nfs: server ", NameKind::host},
    {"lockd: server ", NameKind::host},
    {"hostname=", NameKind::host},
    {"/home/", NameKind::user},
    {"SerialNumber: ", NameKind::serial},
    {"Serial Number: ", NameKind::serial},
    {"serial number: ", NameKind::serial},
    {"serial=", NameKind::serial},
    {"serial: ", NameKind::serial},
    {"S/N: ", NameKind::serial},
    {" SN: ", NameKind::serial},
    {"DHHC-1:", NameKind::secret},
    {"NVMeTLSkey-1:", NameKind::secret},
}};

bool is_in(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }

std::string_view run_of(std::string_view set, std::string_view text) {
  return text.substr(0, text.find_first_not_of(set));
}

// Without the punctuation of the sentence around it.
std::string_view first_word(std::string_view text, std::string_view ends = kWordEnds) {
  text = text.substr(0, text.find_first_of(ends));
  return text.substr(0, text.find_last_not_of(".:!") + 1);
}

bool ends_a_word(std::string_view text, size_t at) {
  return at >= text.size() || !is_alphanumeric(text[at]);
}

bool has_groups(std::string_view token, size_t digits, size_t least, size_t most) {
  const size_t groups = (token.size() + 1) / (digits + 1);
  if ((token.size() + 1) % (digits + 1) != 0 || groups < least || groups > most) return false;
  for (size_t i = 0; i < token.size(); ++i) {
    if (i % (digits + 1) == digits ? token[i] != ':' : !is_in(kHexDigits, token[i])) return false;
  }
  return true;
}

std::string in_shape_of(std::string_view token, std::string_view digits) {
  std::string shaped(token);
  size_t next = 0;
  for (char& c : shaped) {
    if (is_in(kHexDigits, c)) c = digits[next++];
  }
  return shaped;
}

std::string hex_digits(const Pseudonyms::Ip& ip) {
  return fmt::format("{:02x}", fmt::join(ip, ""));
}

// A dump of memory can hold anything. KASAN's shadow bytes and SLUB's poison hold nothing.
std::optional<Match> byte_dump(std::string_view before, std::string_view rest) {
  constexpr size_t kLeastBytes = 8;
  size_t bytes = 0;
  bool harmless = true;
  for (size_t at = 0; at < rest.size(); at += 3, ++bytes) {
    if (run_of(kHexDigits, rest.substr(at, 3)).size() != 2 || (at != 0 && rest[at - 1] != ' '))
      break;
    const unsigned byte = parse_number<unsigned>(rest.substr(at, 2), 16).value_or(0);
    harmless &= byte < 8 || byte >= 0xf0 || is_in("\x6b\x5a\xa5\xbb\xcc", static_cast<char>(byte));
  }
  if (bytes < kLeastBytes) return std::nullopt;
  const size_t length = 3 * bytes - 1;
  if (harmless || contains(before, "CDB"))
    return Match{length, std::string(rest.substr(0, length))};
  // The same bytes follow as characters.
  return Match{std::min(rest.size(), rest.find('\n')), "(bytes removed)"};
}

template <typename Find>
std::string replace_all(std::string_view text, Find find) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    if (const std::optional<Match> match = find(at)) {
      result += match->replacement;
      at += match->length;
    } else {
      result += text[at++];
    }
  }
  return result;
}

bool starts_a_word(std::string_view text, size_t at) {
  return at == 0 || !is_alphanumeric(text[at - 1]) || !is_alphanumeric(text[at]);
}

bool has_nqn_form(std::string_view text) {
  return text.starts_with("nqn.") || text.starts_with("iqn.");
}

}  // namespace

void TextScrubber::study_nqn(std::string_view nqn) {
  // An NFS server may go by its address, which must get the same stand-in everywhere.
  Pseudonyms::Ip ip{};
  for (const int family : {AF_INET, AF_INET6}) {
    if (inet_pton(family, std::string(nqn).c_str(), ip.data()) == 1) return;
  }
  if (!has_nqn_form(nqn) || first_word(nqn) != nqn) names_.learn(NameKind::nqn, nqn);
}

void TextScrubber::study(std::string_view text) {
  for (const auto& [cue, kind] : kCues) {
    for (size_t at = text.find(cue); at != std::string_view::npos; at = text.find(cue, at + 1)) {
      const std::string_view rest = text.substr(at + cue.size());
      if (kind == NameKind::nqn) {
        study_nqn(first_word(rest));
      } else {
        names_.learn(kind,
                     kind == NameKind::secret ? first_word(rest, " \n\"',") : first_word(rest));
      }
    }
  }
  studying_ = true;
  scrub(text);
  studying_ = false;
}

std::string TextScrubber::scrub(std::string_view text) {
  return replace_all(text, [&](size_t at) { return find(text, at); });
}

std::string TextScrubber::scrub_names(std::string_view text) const {
  return replace_all(text, [&](size_t at) {
    return starts_a_word(text, at) ? names_.find_name(text, at) : std::nullopt;
  });
}

TextScrubber::Found TextScrubber::find(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::string_view rest = text.substr(at);
  const auto starts_run = [&](std::string_view set) {
    return is_in(set, text[at]) && (at == 0 || !is_in(set, text[at - 1]));
  };
  Found found;
  if (starts_a_word(text, at)) {
    found = names_.find_name(text, at);
    if (!found) found = nqn(rest);
    if (!found) found = path(before, rest);
    if (!found) found = domain_name(rest);
    if (!found) found = uuid(rest);
    if (!found) found = colon_form(rest);
    if (!found) found = byte_dump(before, rest);
  }
  if (!found && starts_run(kDigits)) found = ipv4(rest);
  if (!found && starts_run(kHexDigits)) found = hex_run(before, rest);
  return found;
}

TextScrubber::Found TextScrubber::nqn(std::string_view rest) {
  if (!has_nqn_form(rest)) return std::nullopt;
  std::string_view word = first_word(rest, " \t\r\n\"',;()[]<>");
  // The scope of a setting has a namespace's number there.
  const size_t slash = word.rfind('/');
  if (slash != std::string_view::npos && parse_number<uint32_t>(word.substr(slash + 1)))
    word = word.substr(0, slash);
  if (!has_nqn_form(word)) return std::nullopt;
  return Match{word.size(),
               word == kDiscoveryNqn ? std::string(word) : names_.name(NameKind::nqn, word)};
}

TextScrubber::Found TextScrubber::path(std::string_view before, std::string_view rest) {
  if (rest.size() < 2 || rest[0] != '/' || !is_alphanumeric(rest[1]) ||
      (!before.empty() && !is_in(" \t\n\"'(=:,", before.back())))
    return std::nullopt;
  const std::string_view part = private_part_of_path(first_word(rest, " \t\r\n\"',;:()[]<>"));
  if (part.empty()) return std::nullopt;
  return Match{part.size(), names_.name(NameKind::path, part)};
}

TextScrubber::Found TextScrubber::domain_name(std::string_view rest) {
  constexpr size_t kLongest = 253;
  if (!is_alphanumeric(rest.front())) return std::nullopt;
  size_t length = 0;
  while (length < std::min(rest.size(), kLongest) &&
         (is_alphanumeric(rest[length]) || is_in(".-@", rest[length]))) {
    ++length;
  }
  const std::string_view word = first_word(rest.substr(0, length));
  if (!is_domain_name(word) || rest.substr(word.size()).starts_with('_')) return std::nullopt;
  return Match{word.size(), names_.name(NameKind::domain, word)};
}

std::string TextScrubber::identifier_in_shape(std::string_view token) {
  std::string digits = lower_case(token);
  std::erase_if(digits, [](char c) { return !is_in(kHexDigits, c); });
  return in_shape_of(token, names_.identifier(digits));
}

TextScrubber::Found TextScrubber::uuid(std::string_view rest) {
  for (const std::string_view shape :
       {"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "xx-xx-xx-xx-xx-xx"}) {
    const std::string_view token = rest.substr(0, shape.size());
    if (ends_a_word(rest, shape.size()) &&
        std::equal(shape.begin(), shape.end(), token.begin(), token.end(), [](char wanted, char c) {
          return wanted == '-' ? c == '-' : is_in(kHexDigits, c);
        })) {
      return Match{token.size(), identifier_in_shape(token)};
    }
  }
  return std::nullopt;
}

// A MAC, a GID or IPv6 address, or a GUID. A port or a full stop may follow.
TextScrubber::Found TextScrubber::colon_form(std::string_view rest) {
  constexpr size_t kLongest = 128;
  std::string_view token = run_of("0123456789abcdefABCDEF:.", rest.substr(0, kLongest));
  for (; std::count(token.begin(), token.end(), ':') >= 2; token.remove_suffix(1)) {
    if (!ends_a_word(rest, token.size())) continue;
    if (has_groups(token, 2, 6, kLongest) || has_groups(token, 4, 4, 4))
      return Match{token.size(), identifier_in_shape(token)};
    Pseudonyms::Ip ip{};
    if (inet_pton(AF_INET6, std::string(token).c_str(), ip.data()) != 1) continue;
    ip = names_.ip(ip);
    if (has_groups(token, 4, 8, 8)) return Match{token.size(), in_shape_of(token, hex_digits(ip))};
    std::array<char, INET6_ADDRSTRLEN> text{};
    return Match{token.size(), inet_ntop(AF_INET6, ip.data(), text.data(), text.size())};
  }
  return std::nullopt;
}

TextScrubber::Found TextScrubber::ipv4(std::string_view rest) {
  Pseudonyms::Ip ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  size_t at = 0;
  for (size_t i = 12; i < ip.size(); ++i) {
    if (at != 0 && (at == rest.size() || rest[at++] != '.')) return std::nullopt;
    const std::string_view digits = run_of(kDigits, rest.substr(at));
    const auto byte = parse_number<uint8_t>(digits);
    if (!byte) return std::nullopt;
    ip[i] = *byte;
    at += digits.size();
  }
  ip = names_.ip(ip);
  return Match{at, fmt::format("{}.{}.{}.{}", ip[12], ip[13], ip[14], ip[15])};
}

// A small value in a register is a number, unless some event has it as an address.
Address TextScrubber::address(Address value) {
  if (value >> 32 == 0 && !addresses_.knows(value)) return value;
  if (!studying_) return addresses_.replace(value);
  addresses_.add(value);
  return value;
}

TextScrubber::Found TextScrubber::hex_run(std::string_view before, std::string_view rest) {
  const std::string_view run = run_of(kHexDigits, rest);
  if (run.size() <= 8) return std::nullopt;
  const std::string digits = lower_case(run);
  const auto as = [&](std::string text) { return Match{run.size(), std::move(text)}; };
  const bool prefixed = before.ends_with("0x");
  const auto value = parse_number<uint64_t>(run, 16);
  // udev names an interface or a device after its MAC or GUID: enx..., rocex...
  const bool named_after = !prefixed && before.ends_with('x') && run.size() >= 12;
  if (named_after || (names_.is_identifier(digits) && value.value_or(UINT64_MAX) >> 32 != 0))
    return as(names_.identifier(digits));

  if (!prefixed && run.front() != '0' && run_of(kDigits, run) == run && run.size() <= 20) {
    const uint64_t decimal = parse_number<uint64_t>(run).value_or(0);
    if (decimal >> 56 != 0xff) return as(std::string(run));
    return as(std::to_string(address(decimal)));
  }
  if (run.size() == 32 && (digits.starts_with("fe80") || digits.starts_with("00000000"))) {
    Pseudonyms::Ip ip{};
    for (size_t i = 0; i < ip.size(); ++i)
      ip[i] = parse_number<uint8_t>(run.substr(2 * i, 2), 16).value_or(0);
    return as(hex_digits(names_.ip(ip)));
  }
  if (run.size() > 16) return as(names_.identifier(digits));
  // Not the commit in a kernel's version, -g1a2b3c4d5e6f.
  const bool alone = run.size() >= 12 && (before.empty() || !is_alphanumeric(before.back()));
  if (!prefixed && !alone && run.size() != 16) return std::nullopt;
  return as(fmt::format("{:0{}x}", address(value.value_or(0)), run.size()));
}

}  // namespace rdmatrace
