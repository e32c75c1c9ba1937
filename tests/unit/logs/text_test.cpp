// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The samples are real; every other form is derived from them here.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "logs/text.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

std::string in_quotes(std::string_view text, const std::string& marks) {
  return each_line(text, [&](const std::string& line) { return marks + line; });
}

std::string cut_at(std::string_view text, size_t width) {
  return each_line(text, [&](std::string line) {
    for (size_t at = width; at < line.size(); at += width + 1) line.insert(at, "\n");
    return line;
  });
}

std::string quoted_printable(std::string_view text) {
  return each_line(text, [](const std::string& line) {
    std::string done;
    size_t column = 0;
    for (size_t i = 0; i < line.size(); ++i) {
      const auto byte = static_cast<uint8_t>(line[i]);
      const bool plain =
          byte != '=' && byte >= ' ' && byte < 127 && (byte != ' ' || i + 1 < line.size());
      const std::string piece = plain ? line.substr(i, 1) : fmt::format("={:02X}", byte);
      if (column + piece.size() > 75) done += "=\n";
      column = (column + piece.size() > 75 ? 0 : column) + piece.size();
      done += piece;
    }
    return done;
  });
}

std::string base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string digits;
  for (size_t at = 0; at < text.size(); at += 3) {
    uint32_t bits = 0;
    for (size_t i = at; i < at + 3; ++i)
      bits = bits << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    for (size_t i = 0; i < 4; ++i)
      digits += at + i <= text.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return cut_at(digits, 76);
}

std::string utf16(std::string_view text, bool little) {
  std::string wide;
  for (const char c : text) wide += little ? std::string{c, 0} : std::string{0, c};
  return wide;
}

std::string in_mail(const std::string& log) {
  return "From: A Tester <tester@example.org>\nSubject: BUG: resets are slow\n\nHi,\n\n"
         "WARNING: this is long. With ret=16770 and the rest, it goes like this:\n" +
         log + "Any idea?\n\n-- \nA Tester\n";
}

TEST(LogForms, MailersAndEditorsChangeNothing) {
  const std::string whole = log_sample("faults.dmesg");
  // From a line that we know, so that damage to the first one shows.
  const std::string log = whole.substr(whole.find('\n') + 1);
  const std::string expected = text_on(log);
  const std::string crlf = replaced(log, "\n", "\r\n");
  const std::string annotated =
      replaced(replaced(log, "QID 2\n", "QID 2   <---- here\n      ^^^^^\n"), "expired!\n",
               "expired!\n\nand then nothing until\n...\n");
  auto newest_first = lines_of(log);
  std::reverse(newest_first.begin(), newest_first.end());
  const std::map<std::string, std::string> variants{
      {"prose", in_mail(annotated)},
      {"quoted", in_quotes(in_mail(log), "> ")},
      {"quoted deeply", in_quotes(log, ">>> > >> AT> | ")},
      {"indented", in_quotes(log, "\t")},
      {"grep", in_quotes(log, "console.log:17:")},
      {"wrapped, then quoted", in_quotes(wrapped(in_mail(log), 72), "> > ")},
      {"quoted, then wrapped", wrapped(in_quotes(log, "> > "), 76)},
      {"flowed", wrapped(log, 72, " \n")},
      {"cut by a terminal", cut_at(log, 80)},
      {"quoted-printable", quoted_printable(in_quotes(wrapped(in_mail(log), 78, " \n"), "> "))},
      {"quoted-printable, then quoted", in_quotes(quoted_printable(log), "> ")},
      {"no-break spaces", quoted_printable(replaced(log, "[  ", "[\xc2\xa0 "))},
      {"base64", "Content-Transfer-Encoding: base64\n\n" + base64(crlf) + "--boundary--\n"},
      {"a thread", in_mail(log) + "\nYou wrote:\n" + in_quotes(wrapped(in_mail(log), 70), "> ")},
      {"a line repeated", log + "\nI mean\nnvme nvme0: Property Set error: 881, offset 0x14\n" +
                              only_lines(log, [](auto line) { return contains(line, "QID 1"); })},
      {"newest first", fmt::format("{}\n", fmt::join(newest_first, "\n"))},
      {"CRLF", crlf},
      {"CR", replaced(log, "\n", "\r")},
      {"serial", std::string(3, '\0') + replaced(log, "\n", "\r\r\n")},
      {"BOM", "\xef\xbb\xbf" + log},
      {"UTF-16LE", "\xff\xfe" + utf16(crlf, true)},
      {"UTF-16BE", "\xfe\xff" + utf16(log, false)},
      {"UTF-16 unmarked", utf16(log, true)},
      {"colours", in_form(log, "\033[32m[{s:5}.{us}] \033[0m\033[1;31m{text}\033[m\033[K")},
      {"gzip", gzipped(log)},
      {"gzip twice over", gzipped(log.substr(0, 999)) + gzipped(log.substr(999))},
      {"all at once",
       gzipped("\xff\xfe" +
               utf16(replaced(quoted_printable(in_quotes(wrapped(log, 70), ">> ")), "\n", "\r\n"),
                     true))}};
  for (const auto& [name, text] : variants) EXPECT_EQ(text_on(text), expected) << name;
}

TEST(LogForms, AnyWidthOfWrapping) {
  const std::string log = log_sample("faults.dmesg");
  const std::string expected = gist_of(report_on(log));
  for (size_t width = 48; width <= 80; width += 4) {
    EXPECT_EQ(gist_of(report_on(wrapped(log, width))), expected) << width;
    EXPECT_EQ(gist_of(report_on(wrapped(in_form(log, "{text}"), width))), expected) << width;
  }
  EXPECT_EQ(gist_of(report_on(wrapped(log_sample("faults.ctime"), 72))), expected);
  EXPECT_EQ(gist_of(report_on(wrapped(in_form(log, "Dec 25 {clock} lab kernel: {text}"), 72))),
            expected);
}

}  // namespace
}  // namespace rdmatrace::test
