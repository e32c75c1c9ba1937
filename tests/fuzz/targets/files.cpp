// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Archives, mails and the forms of text, through to the events of each trace and log in them.
#include "base/error.h"
#include "cli/reading/sorting.h"
#include "reports/text/file_notes.h"
#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/unit/support/archives.h"
#include "traces/format/writer.h"

namespace rdmatrace::fuzz {

int run_files(std::string_view input) {
  // Long texts are the log fuzzer's job.
  const uint64_t room = takes_turns ? 4096 : 32768;
  try {
    Gathering gathering({.file = room, .unpacked = 2 * room, .members = 16});
    gathering.add_bytes("input", std::string(input));
    SortedFiles sorted = sort_files(std::move(gathering), false);
    insist(is_plain_ascii(file_notes_text(sorted.notes)), "the notes are not plain ASCII");
    if (!sorted.inputs.empty() && sorted.has_trace) sorted.inputs.back().read([](Event) {});
    return static_cast<int>(sorted.inputs.size());
  } catch (const Error&) {
    return -1;
  }
}

// Made up, and short.
Inputs file_seeds() {
  using namespace test;
  const std::string line = "nvme nvme0: starting error recovery";
  const std::string log = "[    5.000000] " + line + "\n[    6.000000] BUG: x\n";
  std::string trace;
  TraceWriter writer(
      [&](std::span<const char> bytes) { trace.append(bytes.data(), bytes.size()); });
  writer.write(Builder<event::Log>().set(&event::Log::text, line).view());
  writer.flush();
  const Files files{{"a", log}, {"b", "Dec 25 16:00:05 h kernel: " + line + "\n"}};
  const std::string forwarded =
      "From a b\nContent-Type: multipart/alternative; boundary=b\n\n"
      "--b\nContent-Type: message/rfc822\n\n"
      "Content-Transfer-Encoding: quoted-printable\n\n[ 5.000000] BUG: =3D=\nx\n--b--\n";
  Inputs seeds{
      trace + trace,
      archive_of(files, "gnutar"),
      archive_of(files, "zip"),
      mail_with(log, {files[1], {"c.gz", compressed(log, "gzip")}}),
      forwarded,
      "<html><blockquote><p>" + line + "<br><b>&lt;</p><table><td><pre>" + log,
      R"({"_TRANSPORT":"kernel","_BOOT_ID":"1","__MONOTONIC_TIMESTAMP":"5","MESSAGE":")" + line +
          "\"}\n",
      "{\"dmesg\": [{\n\"pri\": 3, \"time\": 5.0,\n\"msg\": \"" + line + "\"\n},{\n",
      "__CURSOR=s=1;i=2;m=3\nMESSAGE\n" + std::string("\x23\0\0\0\0\0\0\0", 8) + line + "\n\n",
      "Fri 2026-12-25 [s=1;i=2;m=3]\n    MESSAGE=" + line + "\n        more\n",
      "\xff\xfe"};
  for (const char letter : log) seeds.back() += {letter, 0};
  for (const char* filter : {"gzip", "xz", "zstd", "bzip2"})
    seeds.push_back(compressed(log, filter));
  return seeds;
}

}  // namespace rdmatrace::fuzz
