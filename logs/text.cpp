// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/text.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/strings.h"
#include "logs/transfer_encoding.h"

namespace rdmatrace {
namespace {

constexpr const char* kCutItDown = "cut out the part that matters, with tail or `grep kernel:`";

// A kernel log is ASCII, so in UTF-16 every other byte is zero. Other characters become '?'.
std::string narrowed(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return std::string(bytes.substr(3));
  const std::string_view head = bytes.substr(0, 256);
  std::array<size_t, 2> zeroes{};
  for (size_t i = 0; i < head.size(); ++i) zeroes[i % 2] += head[i] == 0 ? 1 : 0;
  const auto is_high = [&](size_t at) {
    return zeroes[at] * 3 > head.size() && zeroes[1 - at] * 8 < head.size();
  };
  const bool marked = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (!marked && !is_high(0) && !is_high(1)) return std::string(bytes);
  const size_t high = (marked ? bytes[0] == '\xff' : is_high(1)) ? 1 : 0;
  std::string text;
  for (size_t at = marked ? 2 : 0; at + 1 < bytes.size(); at += 2) {
    const char low = bytes[at + 1 - high];
    text += bytes[at + high] == 0 ? low : '?';
  }
  return text;
}

// A serial line may end in "\r\r\n", and starts with zeroes after a power cut.
std::string with_unix_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r') {
      while (at + 1 < text.size() && text[at + 1] == '\r') ++at;
      if (at + 1 < text.size() && text[at + 1] == '\n') ++at;
      plain += '\n';
    } else if (text[at] != 0) {
      plain += text[at];
    }
  }
  return plain;
}

// The length of the terminal sequence that the text starts with.
size_t escape_length(std::string_view text) {
  size_t end = 1;
  if (text.starts_with("\033[")) {
    for (end = 2; end < text.size() && text[end] >= ' ' && text[end] < '@';) ++end;
  } else if (text.starts_with("\033(")) {
    end = 2;
  } else if (text.starts_with("\033]")) {
    end = text.find_first_of("\a\n\033", 2);
    if (end != std::string_view::npos && text[end] == '\033') return end;
  }
  return end >= text.size() ? text.size() : text[end] == '\n' ? end : end + 1;
}

// Web mailers keep runs of blanks by making them no-break spaces.
std::string without_decoration(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '\033') {
      length = escape_length(text);
    } else if (text[0] == '\xc2' && text.starts_with("\xc2\xa0")) {
      plain += ' ';
      length = 2;
    } else if (text[0] == '\xef' && text.starts_with("\xef\xbb\xbf")) {
      length = 3;
    } else {
      const bool lone = plain.empty() || static_cast<uint8_t>(plain.back()) < 0x80;
      plain += text[0] == '\xa0' && lone ? ' ' : text[0];
    }
    text.remove_prefix(length);
  }
  return plain;
}

void insist_on_lines(std::string_view text, const std::string& name) {
  if (static_cast<size_t>(std::count(text.begin(), text.end(), '\n')) > kMaxLogLines) {
    throw Error(
        fmt::format("{} has more than {} lines, the most that a log may have", name, kMaxLogLines),
        kCutItDown);
  }
}

}  // namespace

void insist_on_size(size_t bytes, const std::string& name) {
  if (bytes > kMaxLogBytes) {
    throw Error(fmt::format("{} holds more than {} MiB, the most that a log or a gzipped file may",
                            name, kMaxLogBytes >> 20),
                fmt::format("unpack a trace first; of a log, {}", kCutItDown));
  }
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string gunzip(std::string_view bytes, const std::string& name) {
  insist_on_size(bytes.size(), name);
  z_stream stream{};
  constexpr int kGzipOnly = 16;
  int status = inflateInit2(&stream, kGzipOnly + MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  std::string text;
  std::vector<char> piece(65536);
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    insist_on_size(text.size() + piece.size() - stream.avail_out, name);
    text.append(piece.data(), piece.size() - stream.avail_out);
    // As from `cat a.gz b.gz`.
    if (status == Z_STREAM_END && is_gzip(bytes.substr(bytes.size() - stream.avail_in)))
      status = inflateReset(&stream);
  }
  if (status != Z_STREAM_END) {
    throw Error(name + " is gzipped, but cut off or damaged",
                "ask for it again, or save what is left: zcat FILE | rdmatrace analyze -");
  }
  return text;
}

std::string plain_text(std::string_view bytes, const std::string& name) {
  insist_on_size(bytes.size(), name);
  std::string text = with_unix_line_ends(narrowed(bytes));
  insist_on_lines(text, name);
  text = undo_transfer_encoding(text);
  text = with_unix_line_ends(text);
  insist_on_lines(text, name);
  return without_decoration(text);
}

// Some mailers put the author's initials before the mark, and some use a bar.
TextLine unquote(std::string_view line) {
  TextLine rest{line};
  for (;; ++rest.depth) {
    const size_t first = std::min(rest.text.find_first_not_of(" \t"), rest.text.size());
    size_t mark = first;
    while (mark < rest.text.size() && mark - first < 3 && rest.text[mark] >= 'A' &&
           rest.text[mark] <= 'Z')
      ++mark;
    if (mark == rest.text.size() ||
        (rest.text[mark] != '>' && (rest.text[mark] != '|' || mark != first)))
      return rest;
    rest.text.remove_prefix(mark + 1);
    if (rest.text.starts_with(' ')) rest.text.remove_prefix(1);
  }
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

}  // namespace rdmatrace
