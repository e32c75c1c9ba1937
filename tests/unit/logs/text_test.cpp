// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The samples are real; every other form is derived from them here.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/strings.h"
#include "logs/text.h"
#include "tests/unit/support/archives.h"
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
      {"colours", in_form(log, "\033[32m[{s:5}.{us}] \033[0m\033[1;31m{text}\033[m\033[K")},
      {"gzip", gzipped(log)},
      {"gzip twice over", gzipped(log.substr(0, 999)) + gzipped(log.substr(999))},
      {"all at once",
       gzipped("\xff\xfe" +
               utf16(replaced(quoted_printable(in_quotes(wrapped(log, 70), ">> ")), "\n", "\r\n"),
                     true))}};
  for (const auto& [name, text] : variants) EXPECT_EQ(text_on(text), expected) << name;
}

TEST(LogForms, WhateverStandsAroundALine) {
  const std::string log = log_sample("faults.dmesg");
  const std::string expected = text_on(log);
  const std::vector<std::pair<std::string, std::string>> surroundings{
      {"[root@lab1 ~]# ", ""},
      {"lab1 login: ", ""},
      {"Password: ", ""},
      {"[16:03:10.123] ", ""},
      {"[2026-12-25 16:03:10] (qemu) ", ""},
      {"\x01\xfe[?", ""},
      {"`", "`"},
      {"```", "```"},
      {"<code>", "</code><br>"},
      {"<pre>", "</pre>"},
      {"{noformat}", "{noformat}"},
      {"  \"", "\","},
      {"| ", " |"},
      {"**", "**"},
      {"", "^M"}};
  for (const auto& around : surroundings) {
    // Every line, and then each seventh alone.
    for (const size_t every : {1, 7}) {
      size_t number = 0;
      const std::string changed = each_line(log, [&](const std::string& line) {
        return line.starts_with('[') && ++number % every == 0 ? around.first + line + around.second
                                                              : line;
      });
      EXPECT_EQ(text_on(changed), expected) << around.first << every;
    }
  }
  EXPECT_EQ(text_on(in_quotes(log, "[16:03:10.123] ")), expected);
  EXPECT_EQ(text_on("It begins at [  900.000000] or so:\n" + log), expected);
}

TEST(LogForms, NetconsoleAndItsRelays) {
  const std::string log = log_sample("faults.dmesg");
  const std::string expected = gist_of(report_on(log));
  for (const char* form :
       {"6.12.0-13,4,812,{s}{us},-;{text}", "6.1.0,4,1,{s}{us},-,caller=T1;{text}",
        "Dec 25 {clock} 10.0.0.5 [{s:5}.{us}] {text}",
        "Dec 25 {clock} lab1 netconsole: 4,812,{s}{us},-;{text}",
        "2026-12-25T{clock}.000001+01:00 lab1 6.12.0,4,812,{s}{us},-;{text}"})
    EXPECT_EQ(gist_of(report_on(in_form(log, form))), expected) << form;
  const Report two = report_on(in_form(
      kLongReset, "Dec 25 {clock} one [{s}.{us}] {text}\nDec 25 {clock} two [9{s}.{us}] {text}"));
  ASSERT_EQ(two.resets.size(), 2U);
  EXPECT_EQ(two.traces.at(1).machine.host, "two");
}

// `write` gets each message's microseconds and text, with its further lines.
std::string in_records(const std::string& log,
                       const std::function<std::string(uint64_t, const std::string&)>& write) {
  std::string records;
  for (size_t at = 0; at < log.size();) {
    const size_t end = std::min(log.find("\n[", at), log.size() - 1);
    const size_t text = std::min(log.find(']', at) + 2, end);
    records += write(std::stoull(log.substr(at + 1, 9)) * 1'000'000 +
                         std::stoull(log.substr(log.find('.', at) + 1, 6)),
                     log.substr(text, end - text));
    at = end + 1;
  }
  return records;
}

TEST(LogForms, RecordsOfTheJournalAndOfDmesg) {
  const std::string log = log_sample("faults.dmesg");
  const auto journal = [&](int indent) {
    return in_records(log, [&](uint64_t time, const std::string& text) {
      Json entry{{"__CURSOR", "s=1;i=2"},
                 {"_SOURCE_MONOTONIC_TIMESTAMP", std::to_string(time)},
                 {"_TRANSPORT", "kernel"},
                 {"PRIORITY", "4"},
                 {"MESSAGE", text}};
      if (time % 2 == 0) entry["MESSAGE"] = std::vector<uint8_t>(text.begin(), text.end());
      return entry.dump(indent) + "\n" +
             R"({"_TRANSPORT":"stdout","MESSAGE":"[9.000000] BUG: of a program"})" + "\n";
    });
  };
  const std::map<std::string, std::string> forms{
      {"json", journal(-1)},
      {"json-pretty, quoted", in_quotes(journal(4), "> ")},
      {"export",
       in_records(
           log,
           [](uint64_t time, const std::string& text) {
             std::string size(8, 0);
             std::tie(size[0], size[1]) = std::pair(text.size() % 256, text.size() / 256);
             return fmt::format(
                 "__CURSOR=s=1;i=2\n__MONOTONIC_TIMESTAMP={}\nMESSAGE{}{}\n_TRANSPORT=kernel\n\n",
                 time, contains(text, "\n") || time % 2 == 0 ? "\n" + size : "=", text);
           })},
      {"verbose", in_records(log,
                             [](uint64_t time, const std::string& text) {
                               return fmt::format(
                                   "Fri 2026-12-25 16:03:10.123456 UTC [s=1;i=2;b=3;m={:x};t=5]\n"
                                   "    _TRANSPORT=kernel\n    MESSAGE={}\n    PRIORITY=4\n",
                                   time, replaced(text, "\n", "\n            "));
                             })},
      {"dmesg --json, cut off", "{\n   \"dmesg\": [\n      {\n" +
                                    in_records(log, [](uint64_t time, const std::string& text) {
                                      return fmt::format(
                                          "         \"pri\": 4,\n         \"time\": {:5}.{:06},\n  "
                                          "       \"msg\": {}\n      }},{{\n",
                                          time / 1'000'000, time % 1'000'000,
                                          Json(text + "\n<4>[ 9.000000] BUG: a later one").dump());
                                    })}};
  for (const auto& [name, text] : forms) EXPECT_EQ(text_on(text), text_on(log)) << name;
}

TEST(LogForms, HtmlMail) {
  const std::string log = log_sample("faults.dmesg");
  const std::string escaped =
      replaced(replaced(replaced(log, "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
  const std::string broken =
      wrapped(replaced(replaced(escaped, "  ", "&nbsp; "), "\n", "<br>"), 72);
  const std::string header = "Content-Type: text/html; charset=UTF-8\nContent-Transfer-Encoding: ";
  const std::map<std::string, std::string> forms{
      {"a page",
       "<!DOCTYPE html><title>BUG: x</title><style>p{}</style><pre>" + escaped + "</pre>"},
      {"breaks", header + "quoted-printable\n\n" + quoted_printable("Hi,<br>" + broken)},
      {"quoted",
       header + "base64\n\n" + base64("<div>So:</div><blockquote>" + broken + "</blockquote>")},
      {"paragraphs", "<div dir=ltr>" + each_line(escaped,
                                                 [](const std::string& line) {
                                                   return "<p class=MsoNormal><span>" + line +
                                                          "<o:p></o:p></span></p>";
                                                 })},
      {"both",
       "Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\n" +
           log + "--b\n" + header + "7bit\n\n" + broken + "\n--b--\n"}};
  for (const auto& [name, text] : forms)
    EXPECT_EQ(gist_of(report_on(text)), gist_of(report_on(log))) << name;
}

TEST(LogForms, WhatCannotBeReadIsNamed) {
  std::string reopened = "<p>";
  for (int tag = 0; tag < 400; ++tag) reopened += fmt::format("<b id={}>", tag);
  const std::map<std::string, std::string> files{
      {utf16(kLongReset, true), "UTF-16 without a byte order mark"},
      {"\xff\xfe\x01\xd8" + utf16(kLongReset, true), "is UTF-16, but damaged"},
      {"LPKSHHRH", "is a binary journal"},
      {"\x89PNG\r\n", "is a picture"},
      {gzipped("7z\xbc\xaf"), "is a 7-Zip archive"},
      {"<html>" + std::string(100'001, '<'), "100000 tags"},
      {"<html>" + replaced(std::string(600, 'x'), "x", "<div>"), "500 levels"},
      {"<html><p a='>'" + replaced(std::string(20'001, 'x'), "x", " a"), "20000 attributes"},
      {"<html>" + replaced(std::string(20'001, 'x'), "x", "<body a></body>"), "20000 attributes"},
      {"<html>" + reopened + replaced(std::string(20'000, 'x'), "x", "<p>x"), "has HTML of more"},
      {"Content-Type: multipart/mixed " + std::string(5000, '('), "nested too deeply"}};
  for (const auto& file : files)
    EXPECT_TRUE(contains(error_of([&] { report_on(file.first); }), file.second)) << file.second;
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
