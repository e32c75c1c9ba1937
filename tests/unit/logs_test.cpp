// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Kernel logs as input. The samples are real; every other form is derived from them here.
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/reading/input.h"
#include "cli/support.h"
#include "logs/log.h"
#include "logs/text.h"
#include "reports/text/text_report.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(SOURCE_DIR "/" + path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string sample(const std::string& name) { return bytes_of("logs/samples/" + name); }

// The files are named a, b and so on.
Report report_of(const Strings& contents) {
  const Folder folder;
  Strings names;
  for (const std::string& content : contents) {
    names.emplace_back(1, static_cast<char>('a' + names.size()));
    folder.write(names.back(), content);
  }
  const std::filesystem::path before = std::filesystem::current_path();
  const std::shared_ptr<void> back(nullptr, [&](void*) { std::filesystem::current_path(before); });
  std::filesystem::current_path(folder.path());
  Analysis analysis({});
  read_inputs(names, analysis);
  return analysis.report();
}

Report report_on(const std::string& content) { return report_of({content}); }
std::string text_on(const std::string& content) { return text_report(report_on(content), false); }

Strings kinds_of(const std::vector<Finding>& findings) {
  Strings kinds;
  for (const Finding& finding : findings) kinds.push_back(finding.kind);
  return kinds;
}

// All but the times.
std::string gist_of(const Report& report) {
  std::string gist =
      fmt::format("{} logs, {} recovered\n", report.traces.size(), report.recovered.size());
  for (const Finding& finding : report.findings) {
    const bool timed = finding.kind == "slow-teardown";
    gist += fmt::format("{} x{} {} {}\n  {}\n", finding.kind, finding.count,
                        timed ? "" : finding.title, timed ? "" : Json(finding.facts).dump(),
                        fmt::join(finding.consequences, "\n  "));
  }
  return gist;
}

std::string each_line(std::string_view text,
                      const std::function<std::string(std::string)>& change) {
  std::string changed;
  for (const std::string_view line : lines_of(text)) changed += change(std::string(line)) + "\n";
  return changed;
}

// The form may use {s} and {us}, the time since boot; {clock}, a time of day; and {text}.
std::string in_form(std::string_view dmesg, std::string_view form) {
  return each_line(dmesg, [&](const std::string& line) {
    const int s = std::stoi(line.substr(1));
    return fmt::format(fmt::runtime(form), fmt::arg("s", s),
                       fmt::arg("us", line.substr(line.find('.') + 1, 6)),
                       fmt::arg("clock", fmt::format("16:{:02}:{:02}", s / 60, s % 60)),
                       fmt::arg("text", line.substr(std::min(line.size(), line.find(']') + 2))));
  });
}

std::string in_quotes(std::string_view text, const std::string& marks) {
  return each_line(text, [&](const std::string& line) { return marks + line; });
}

std::string wrapped(std::string_view text, size_t width, const std::string& line_end = "\n") {
  return each_line(text, [&](std::string line) {
    std::string done;
    while (line.size() > width) {
      size_t cut = line.rfind(' ', width);
      if (cut == std::string::npos || cut == 0) cut = line.find(' ', width);
      if (cut == std::string::npos) break;
      done += line.substr(0, cut) + line_end;
      line.erase(0, cut + 1);
    }
    return done + line;
  });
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

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(std::string_view text, bool little) {
  std::string wide;
  for (const char c : text) wide += little ? std::string{c, 0} : std::string{0, c};
  return wide;
}

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string in_mail(const std::string& log) {
  return "From: A Tester <tester@example.org>\nSubject: BUG: resets are slow\n\nHi,\n\n"
         "WARNING: this is long. With ret=16770 and the rest, it goes like this:\n" +
         log + "Any idea?\n\n-- \nA Tester\n";
}

std::string only_lines(std::string_view text, const std::function<bool(std::string_view)>& keeps) {
  std::string kept;
  for (const std::string_view line : lines_of(text)) {
    if (keeps(line)) kept.append(line).push_back('\n');
  }
  return kept;
}

// The kernel log inside a sample trace, as dmesg prints it.
std::string dmesg_of(const std::string& trace) {
  std::string text;
  const Events events = read_trace(bytes_of("traces/samples/" + trace + ".bin"));
  for (const event::Log* log : all_of_type<event::Log>(events)) {
    text +=
        Message{{}, {}, log->log_time_ns, 0, std::string(text_of(*log, log->text))}.quoted() + "\n";
  }
  return text;
}

bool any_has(const Strings& texts, std::string_view part) {
  return std::any_of(texts.begin(), texts.end(),
                     [&](const std::string& text) { return contains(text, part); });
}

TEST(LogSamples, EachFaultIsOneFinding) {
  const Report report = report_on(sample("faults.dmesg"));
  ASSERT_EQ(kinds_of(report.findings),
            Strings({"mr-pool-failure", "connect-failed", "connect-failed", "bad-qp-transition",
                     "completion-error", "cq-overflow", "command-timeout", "slow-teardown",
                     "kernel-oops"}));
  const auto& found = report.findings;
  EXPECT_EQ(Json(found[0].facts["demand"]).dump(),
            R"({"queues":2,"depth":128,"sides":1,"mrs":256})");
  EXPECT_EQ(found[0].facts["queues_that_fit"], 1);
  EXPECT_EQ(found[0].facts["errno"], "ENOMEM");
  EXPECT_EQ(found[1].facts["status"], 8);
  EXPECT_EQ(found[2].facts["status"], 0x4182);
  EXPECT_EQ(found[4].facts["status"], "LOC_QP_OP_ERR");
  EXPECT_TRUE(any_has(found[4].consequences, "REM_OP_ERR"));
  EXPECT_TRUE(any_has(found[5].consequences, "RETRY_EXC_ERR"));
  EXPECT_EQ(found[6].title, "Read timed out on nvme0 queue 1");
  EXPECT_TRUE(any_has(found[7].consequences, "keep-alive of 5 s"));
  EXPECT_TRUE(any_has(found[7].consequences, "881 (0x371, aborted by the host)"));
  EXPECT_EQ(found[7].facts["record"], "sudo rdmatrace record -- nvme reset /dev/nvme0");
  EXPECT_TRUE(report.traces[0].machine.release.starts_with("6.12."));

  const std::string text = text_report(report, false);
  EXPECT_EQ(first_wide_line(text), "");
  for (const Finding& finding : found) {
    EXPECT_EQ(finding.facts["log_only"], true);
    EXPECT_EQ(finding.details.front().text, "From the log only.");
    EXPECT_TRUE(contains(text, "    " + finding.facts["record"].text() + "\n"));
  }
}

TEST(LogSamples, AHealthyLogHasNoFindingAndNoCleanCheck) {
  const Report report = report_on(sample("healthy.dmesg"));
  EXPECT_TRUE(report.findings.empty() && report.recovered.empty());
  EXPECT_EQ(report.resets.size(), 2U);
  for (const CheckResult& check : report.checks)
    EXPECT_EQ(check.status, CheckResult::Status::not_checked) << check.kind;
  EXPECT_EQ(error_of([&] { insist_on_checks(report, {}); }), "");
  EXPECT_TRUE(contains(error_of([&] { insist_on_checks(report, {.require = {"cq-overflow"}}); }),
                       "a log cannot rule it out"));
}

TEST(LogSamples, AHungTaskCountsIfItIsInRdma) {
  const Report report = report_on(sample("hung.dmesg"));
  ASSERT_EQ(kinds_of(report.findings), Strings({"stuck-call"}));
  EXPECT_EQ(report.findings[0].facts["function"], "ib_drain_qp");
  EXPECT_EQ(gist_of(report_on(wrapped(in_form(sample("hung.dmesg"), "{text}"), 50))),
            gist_of(report));
  const auto elsewhere = [](std::string_view line) {
    return !contains(line, "[ib_core]") && !contains(line, "[nvme_rdma]");
  };
  EXPECT_TRUE(report_on(only_lines(sample("hung.dmesg"), elsewhere)).findings.empty());
}

TEST(LogSamples, TheLogOfATraceNamesWhatItCanShow) {
  const std::map<std::string, Strings> expected{
      {"healthy-nvme", {}},
      {"command-timeout.backing-device", {"command-timeout"}},
      {"connect-failed.srp", {"connect-failed"}},
      {"lost-page-offset", {"connect-failed"}},
      {"mr-pool-empty", {"kernel-oops", "mr-pool-empty"}},
      {"mr-pool-failure.host", {"mr-pool-failure"}},
      {"mr-pool-failure.target", {"mr-pool-failure"}},
      {"post-failed.target", {"post-failed"}},
      {"remote-access-denied", {"completion-error"}}};
  for (const auto& [trace, kinds] : expected)
    EXPECT_EQ(kinds_of(report_on(dmesg_of(trace)).findings), kinds) << trace;
  EXPECT_TRUE(contains(text_on(dmesg_of("lost-page-offset")), "lost-page-offset, which"));
  EXPECT_EQ(report_on(dmesg_of("connect-failed.srp")).findings.at(0).facts["srp_status"], 0x10001);
  EXPECT_EQ(report_on(dmesg_of("mr-pool-failure.host")).findings.at(0).facts["record"],
            "sudo rdmatrace record -- ./check nvme/999");
}

TEST(LogForms, WithTheKernelsStampsTheReportIsTheSame) {
  const std::string log = sample("faults.dmesg");
  const std::string expected = text_on(log);
  EXPECT_EQ(text_on(sample("faults.kmsg")), expected);
  for (const char* form : {"<4>[{s:5}.{us}] {text}", "kern  :warn  : [{s:5}.{us}] {text}",
                           "[{s:5}.{us}][  T273] {text}", "[{s:5}.{us}] [    C1] {text}",
                           "[{s:5}.{us} <    0.000100>] {text}", "[{s:5}.{us}] lab kernel: {text}",
                           "Dec 25 {clock} lab kernel: [{s:5}.{us}] {text}",
                           "Dec  5 {clock} lab kern.err kernel: [{s:5}.{us}] {text}",
                           "<4>1 2026-12-25T{clock}Z lab kernel - - - [{s:5}.{us}] {text}",
                           "[2026-12-25 {clock}] [{s:5}.{us}] {text}",
                           "4,7,{s}{us},-,caller=T1;{text}\n SUBSYSTEM=nvme\n DEVICE=c243:0"}) {
    EXPECT_EQ(text_on(in_form(log, form)), expected) << form;
  }
}

TEST(LogForms, WithOtherTimesOrNoneTheFindingsAreTheSame) {
  const std::string log = sample("faults.dmesg");
  const Report plain = report_on(log);
  const auto expect_same = [&](const std::string& text, std::optional<Duration> error) {
    const Report report = report_on(text);
    EXPECT_EQ(gist_of(report), gist_of(plain)) << text.substr(0, 200);
    if (!error) return;
    ASSERT_EQ(report.resets.size(), 1U) << text.substr(0, 200);
    EXPECT_LE(std::chrono::abs(report.resets[0].total - plain.resets.at(0).total), *error + 1us);
  };
  expect_same(sample("faults.ctime"), 1s);
  expect_same(sample("faults.human"), std::nullopt);
  for (const char* form :
       {"2026-12-25T{clock},{us}+01:00 {text}", "Dec 25 {clock}.{us} lab kernel: {text}",
        "2026-12-25T{clock}.{us}+00:00 lab kernel: {text}",
        "1798214{s:03}.{us} lab kernel: {text}"})
    expect_same(in_form(log, form), 0s);
  for (const char* form :
       {"Dec 25 {clock} lab kernel: {text}\nDec 25 {clock} lab cron[7]: BUG: KASAN: no",
        "Dec 25 {clock} kernel: {text}", "2026-12-25T{clock}+0000 lab kernel: {text}",
        "Fri 2026-12-25 {clock} UTC lab kernel: {text}", "[Fr Dez 25 {clock} 2026] {text}",
        "kern  :err   : [Fri Dec 25 {clock} 2026] [ T27] {text}"})
    expect_same(in_form(log, form), 1s);
  for (const char* form : {"{text}", "<6>{text}", "kern  :info  : {text}", "[  T273] {text}"}) {
    expect_same(in_form(log, form), std::nullopt);
    EXPECT_TRUE(report_on(in_form(log, form)).resets.empty());
  }
}

TEST(LogForms, MailersAndEditorsChangeNothing) {
  const std::string whole = sample("faults.dmesg");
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
  const std::string log = sample("faults.dmesg");
  const std::string expected = gist_of(report_on(log));
  for (size_t width = 48; width <= 80; width += 4) {
    EXPECT_EQ(gist_of(report_on(wrapped(log, width))), expected) << width;
    EXPECT_EQ(gist_of(report_on(wrapped(in_form(log, "{text}"), width))), expected) << width;
  }
  EXPECT_EQ(gist_of(report_on(wrapped(sample("faults.ctime"), 72))), expected);
  EXPECT_EQ(gist_of(report_on(wrapped(in_form(log, "Dec 25 {clock} lab kernel: {text}"), 72))),
            expected);
}

// Made up, as are the lines of the tests below.
const std::string kLongReset =
    "[  100.000000] nvme nvme3: resetting controller\n"
    "[  172.000000] nvme nvme3: I/O 2 QID 0 timeout\n"
    "[  172.000000] nvme nvme3: Property Set error: 881, offset 0x14\n"
    "[  172.100000] nvme nvme3: creating 48 I/O queues.\n"
    "[  176.000000] nvme nvme3: mapped 48/0/0 default/read/poll queues.\n";
const std::string kExpiry = "[  130.000000] nvmet: ctrl 1 keep-alive timer (5 seconds) expired!\n";

TEST(LogResets, PhasesComeFromTheStamps) {
  const Report report = report_on(kLongReset);
  ASSERT_EQ(kinds_of(report.findings), Strings({"slow-teardown"}));
  const Json facts = report.findings[0].facts;
  EXPECT_EQ(Json(facts["phases"]).dump(),
            R"({"teardown":12.0,"property_set":60.0,"reconnect":4.0})");
  EXPECT_EQ(facts["seconds_per_queue"], 0.25);
  EXPECT_EQ(facts["keep_alive"]["safe_queues"], 10);
  EXPECT_EQ(facts["keep_alive"]["safe_seconds"], 25);
  const std::string caveat = "No line says that this is RDMA";
  EXPECT_FALSE(contains(text_report(report, false), caveat));
  EXPECT_TRUE(contains(text_on(kExpiry), caveat));
}

TEST(LogResets, SlowIsRelativeToTheQueues) {
  const auto findings = [](int seconds, int queues) {
    return report_on(
               fmt::format("[ 10.000000] nvme nvme0: resetting controller\n"
                           "[ {0}.100000] nvme nvme0: creating {1} I/O queues.\n"
                           "[ {0}.200000] nvme nvme0: mapped {1}/0/0 default/read/poll queues.\n",
                           10 + seconds, queues))
        .findings.size();
  };
  EXPECT_EQ(findings(3, 2), 0U);
  EXPECT_EQ(findings(4, 2), 1U);
  EXPECT_EQ(findings(4, 64), 0U);
  EXPECT_EQ(findings(11, 64), 1U);
}

TEST(LogResets, ANewMinuteOrYearIsNoSlowReset) {
  const Report minute = report_on(
      "[Dec25 16:00] nvme nvme0: resetting controller\n"
      "[Dec25 16:01] nvme nvme0: creating 2 I/O queues.\n"
      "[  +0.100000] nvme nvme0: mapped 2/0/0 default/read/poll queues.\n");
  EXPECT_TRUE(minute.findings.empty() && minute.resets.empty());
  const Report year = report_on(
      "Dec 31 23:59:59 lab kernel: nvme nvme0: resetting controller\n"
      "Jan  1 00:00:00 lab kernel: nvme nvme0: creating 2 I/O queues.\n"
      "Jan  1 00:00:01 lab kernel: nvme nvme0: mapped 2/0/0 default/read/poll queues.\n");
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(year.resets.at(0).total), 2s);
}

TEST(LogClocks, TwoLogsKeepTheirOwn) {
  const std::string log = sample("faults.dmesg");
  const Report report = report_on(kLongReset + log);
  ASSERT_EQ(report.traces.size(), 2U);
  EXPECT_EQ(report.traces[1].file, "a (log 2)");
  ASSERT_EQ(report.resets.size(), 2U);
  EXPECT_EQ(report.resets[0].total, 76s);
  EXPECT_EQ(report.resets[1].total, report_on(log).resets.at(0).total);

  // The first ends within a reset, and the second's clock is ahead.
  const size_t cut = kLongReset.find("[  172.1");
  const std::string start = kLongReset.substr(0, kLongReset.find('\n') + 1);
  for (const char* between : {"target:\n", "\n=== other host ===\n\n", "[root@b ~]# dmesg | tail\n",
                              "[  150.000000] Linux version 6.1.0 (a@b)\n"}) {
    const Report apart = report_on(start + between + kLongReset.substr(cut));
    EXPECT_TRUE(apart.traces.size() == 2 && apart.resets.empty() && apart.findings.empty())
        << between;
  }
  EXPECT_TRUE(report_on(start + replaced(kLongReset.substr(cut), "[  1", "[ 91")).resets.empty());
  EXPECT_EQ(
      report_on(in_form(kLongReset,
                        "Dec 25 {clock} one kernel: {text}\nDec 25 16:09:00 two kernel: {text}"))
          .resets.size(),
      2U);
}

TEST(LogClocks, TheOtherMachinesLogGivesOneFinding) {
  const Report reset = report_on("target:\n" + kExpiry + "host:\n" + kLongReset);
  ASSERT_EQ(kinds_of(reset.findings), Strings({"slow-teardown"}));
  EXPECT_TRUE(
      any_has(reset.findings[0].consequences, "probably, in a (log 1): the target dropped"));
  EXPECT_EQ(kinds_of(report_on(kExpiry).findings), Strings({"command-timeout"}));

  const std::string both = dmesg_of("mr-pool-failure.target");
  const auto side = [&](bool host) {
    return only_lines(both, [&](auto line) { return contains(line, "nvme nvme0") == host; });
  };
  EXPECT_EQ(kinds_of(report_on(side(true)).findings), Strings({"connect-failed"}));
  const Report pool = report_of({side(true), side(false)});
  ASSERT_EQ(kinds_of(pool.findings), Strings({"mr-pool-failure"}));
  EXPECT_TRUE(any_has(pool.findings[0].consequences, "probably, in a: nvme0 could not connect"));
}

TEST(LogLines, AReconnectThatSucceedsIsRecovered) {
  const std::string lost =
      "nvme nvme0: starting error recovery\n"
      "nvme nvme0: Reconnecting in 10 seconds...\n"
      "nvme nvme0: Connect rejected: status 8 (invalid service ID).\n"
      "nvme nvme0: rdma connection establishment failed (-104)\n"
      "nvme nvme0: Failed reconnect attempt 1/60\n";
  const Report back = report_on(lost +
                                "nvme nvme0: Reconnecting in 10 seconds...\n"
                                "nvme nvme0: Successfully reconnected (2 attempts)\n");
  EXPECT_TRUE(back.findings.empty());
  EXPECT_EQ(kinds_of(back.recovered), Strings({"connect-failed"}));
  const Report gone = report_on(lost + "nvme nvme0: Removing ctrl: NQN \"x\"\n");
  ASSERT_EQ(kinds_of(gone.findings), Strings({"connect-failed"}));
  EXPECT_TRUE(any_has(gone.findings[0].consequences, "gave up"));
}

TEST(LogLines, WordingsThatNoSampleHas) {
  const std::vector<std::array<std::string, 3>> cases{
      {"nvme nvme1: MEMREG for CQE 0x0000000012ab failed with status memory management operation "
       "error (6)",
       "completion-error", "MW_BIND_ERR"},
      {"nvmet_rdma: RDMA WRITE for CQE failed with status remote access error (10).",
       "completion-error", "REM_ACCESS_ERR"},
      {"scsi host4: ib_srp: failed FAST REG status local protection error (4) for CQE 00000000ab",
       "completion-error", "LOC_PROT_ERR"},
      {"iser: iser_err_comp: command failure: local length error (1) vend_err 0x68",
       "completion-error", "LOC_LEN_ERR"},
      {"isert: isert_print_wc: rdma read failure: transport retry counter exceeded (12) vend_err "
       "81",
       "completion-error", "RETRY_EXC_ERR"},
      {"infiniband mlx5_0: dump_cqe:277:(pid 0): WC error: 4, Message: local protection error",
       "completion-error", "on mlx5_0"},
      {"siw: got TERMINATE. layer 1, type 1, code 1", "completion-error", "out of bounds"},
      {"mlx5_core 0000:03:00.0: cq_err_event_notifier:505:(pid 0): CQ error on CQN 0x41, syndrome "
       "0x1",
       "cq-overflow", "0x41"},
      {"nvme nvme0: failed to initialize PI MR pool sized 128 for QID 1", "mr-pool-failure",
       "integrity"},
      {"scsi host4: ib_srp: FR pool allocation failed (-12)", "mr-pool-failure", "ENOMEM"},
      {"nvme nvme0: rdma connection establishment failed (-19)", "connect-failed",
       "no RDMA device"},
      {"nvme nvme0: Connect rejected: status 28 (consumer defined) nvme status 4 (invalid host SQ "
       "size).",
       "connect-failed", "SQ size)"},
      {"nvme nvme0: Connect command failed, error wo/DNR bit: 6", "connect-failed",
       "internal error"},
      {"nvme nvme0: Bogus remote invalidation for rkey 0x1a2b", "stale-rkey", "0x1a2b"},
      {"rdma_rxe: rxe_invalidate_mr: wr key (0x301) doesn't match mr key (0x302)", "stale-rkey",
       "0x301"},
      {"rdma_rxe: invalid mask or state for qp", "bad-qp-transition", "refused"},
      {"nvme nvme0: nvme_rdma_post_send failed with error code -22", "post-failed", "EINVAL"},
      {"nvme nvme0: I/O 7 QID 3 timeout\nnvme0n1: Read(0x2) @ LBA 8, 8 blocks, I/O Error (sct 0x3 "
       "/ sc 0x71)",
       "command-timeout", "Read failed with NVMe status 881"},
      {"INFO: task a:1 blocked in I/O wait for more than 9 seconds.\n rdma_destroy_id+0x1/0x2",
       "stuck-call", "9 s"},
      {"WARNING: drivers/a.c:1 at f+0x1/0x2 [m], CPU#1: kworker/1:1/51", "kernel-oops",
       "drivers/a.c:1"}};
  for (const auto& [line, kind, part] : cases) {
    const Report report = report_on(line);
    EXPECT_EQ(kinds_of(report.findings), Strings({kind})) << line;
    EXPECT_TRUE(contains(text_report(report, false), part)) << text_report(report, false);
  }
  EXPECT_TRUE(
      read_logs("nvmet: Created nvm controller 1 for subsystem a for NQN b.", "").at(0).is_known());
}

TEST(LogRefusals, NothingKnown) {
  for (const char* text :
       {"Hi,\n\nWARNING: line over 80 characters\nBUG: it hangs\n", "\x01\x02\xfd",
        "[    1.000000] usb 1-1: new device\n",
        "[   31.000000] nvme nvme0: I/O 641 QID 8 timeout, aborting\n",
        "nvme nvme0: I/O tag 1 (f001) type 4 opcode 0x7f (Fabrics Cmd) QID 0 timeout\n"}) {
    EXPECT_TRUE(
        contains(error_of([&] { report_on(text); }), "no kernel log line that rdmatrace knows"))
        << text;
  }
}

TEST(LogRefusals, Limits) {
  const auto error_on = [](const std::string& bytes) {
    return error_of([&] { read_logs(bytes, "f"); });
  };
  const std::string mebibyte = gzipped(std::string(1 << 20, 'x'));
  std::string bomb;
  for (size_t size = 0; size <= kMaxLogBytes; size += 1 << 20) bomb += mebibyte;
  EXPECT_TRUE(contains(error_on(bomb), "more than 256 MiB"));
  EXPECT_TRUE(contains(error_on(mebibyte.substr(0, 99)), "cut off or damaged"));
  EXPECT_TRUE(contains(error_on(std::string(kMaxLogLines + 1, '\n')), "more than 2000000 lines"));
  std::string boots;
  for (size_t i = 0; i <= kMaxLogsInFile; ++i) boots += "host:\n[1.000000] BUG: x\n";
  EXPECT_TRUE(contains(error_on(boots), "more than 1000 logs"));
  EXPECT_TRUE(read_logs("[1.000000] BUG: " + std::string(kMaxLogLine, 'x'), "f").empty());
}

TEST(LogRefusals, ALogsTextStaysText) {
  const std::string text =
      text_on("[1.000000] run blktests a;reboot at 1\n[2.000000] BUG: " + kHostile);
  EXPECT_EQ(first_unprintable_line(text), "");
  EXPECT_TRUE(contains(text, "    sudo rdmatrace record\n"));
}

size_t lines_with(const Strings& contents, std::string_view part) {
  const Folder folder;
  Strings paths;
  for (const std::string& content : contents)
    paths.push_back(folder.write(std::to_string(paths.size()), content));
  size_t count = 0;
  for (Input& input : open_inputs(paths, false)) {
    // As dump reads it.
    std::ostringstream bytes;
    bytes << input.stream().rdbuf();
    const Events events = read_trace(bytes.str());
    for (const event::Log* log : all_of_type<event::Log>(events))
      count += contains(text_of(*log, log->text), part) ? 1 : 0;
  }
  return count;
}

TEST(LogConsole, ItsLastWordsJoinTheTrace) {
  const std::string trace = sample("panic.bin");
  const std::string console = sample("panic.console");
  EXPECT_EQ(kinds_of(report_on(trace).findings), Strings({"connect-failed", "stuck-call"}));
  for (const Strings& files : {Strings{trace, console}, Strings{console, gzipped(trace)}}) {
    const Report report = report_of(files);
    ASSERT_EQ(report.traces.size(), 1U);
    ASSERT_EQ(kinds_of(report.findings), Strings({"connect-failed", "stuck-call", "kernel-oops"}));
    EXPECT_EQ(report.findings[0].count, 1U);
    const Finding& oops = report.findings[2];
    EXPECT_TRUE(contains(Json(oops.facts["open_calls"]).dump(), "ib_destroy_qp_user"));
    EXPECT_GT(oops.begin, report.findings[1].begin + 4s);
  }
  EXPECT_EQ(lines_with({trace, console}, "Connect rejected"), 1U);
  EXPECT_EQ(lines_with({trace, console}, "Kernel panic"), 1U);
  EXPECT_EQ(lines_with({console}, "Kernel panic"), 1U);
}

TEST(LogConsole, ALineGetsTheTimeThatTheRecorderWouldHaveGivenIt) {
  Events events = read_trace(bytes_of("traces/samples/kernel-oops.bin"));
  const Time traced = report_on(write_trace(events)).findings.at(0).begin;
  const auto warning = std::find_if(events.begin(), events.end(), [](const OwnedEvent& event) {
    const auto* log = event.view().as<event::Log>();
    return log != nullptr && text_of(*log, log->text).starts_with("WARNING");
  });
  events.erase(warning, events.end());
  const Report report = report_of({write_trace(events), dmesg_of("kernel-oops")});
  ASSERT_EQ(kinds_of(report.findings), Strings({"kernel-oops"}));
  EXPECT_LT(std::chrono::abs(report.findings[0].begin - traced), 1ms);
}

TEST(LogConsole, WhatBothHoldIsNotDoubled) {
  const std::string trace = bytes_of("traces/samples/kernel-oops.bin");
  const std::string later =
      dmesg_of("kernel-oops") + "[  900.000000] nvme nvme0: I/O 7 QID 1 timeout\n";
  for (const std::string& log :
       {later, in_form(later, "{text}"), in_form(later, "Dec 25 {clock} a kernel: {text}")}) {
    const Report report = report_of({trace, log});
    ASSERT_EQ(kinds_of(report.findings), Strings({"kernel-oops", "command-timeout"}));
    EXPECT_EQ(report.findings[0].count, 1U);
    EXPECT_FALSE(report.findings[0].facts.contains("log_only"));
    EXPECT_EQ(report.findings[1].facts["log_only"], true);
    EXPECT_EQ(report.traces.size(), 1U);
  }
}

TEST(LogConsole, AnotherBootsLogStandsApart) {
  const Report report = report_of({sample("panic.bin"), sample("faults.dmesg")});
  ASSERT_EQ(report.traces.size(), 2U);
  EXPECT_TRUE(!report.traces[0].log_only && report.traces[1].log_only);
}

}  // namespace
}  // namespace rdmatrace::test
