// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/forms/other_files.h"

#include <array>

#include "logs/text.h"

namespace rdmatrace {
namespace {

struct Signature {
  std::string_view start;
  OtherFile file;
};

constexpr std::string_view kUnpack = "unpack it first; gzip, xz, zstd, bzip2, zip and tar are read";
constexpr std::string_view kAskForText = "ask for the log as text";
constexpr std::string_view kFromDump =
    "of a crash dump, give what makedumpfile --dump-dmesg writes";
constexpr std::string_view kOtherTool = "give the output of dmesg, or of `rdmatrace record`";

constexpr std::array kSignatures{
    Signature{"7z\xbc\xaf", {"a 7-Zip archive", kUnpack, true}},
    Signature{"Rar!\x1a", {"a RAR archive", kUnpack, true}},
    Signature{"\x04\x22\x4d\x18", {"packed with lz4", kUnpack, true}},
    Signature{"\x89LZO", {"packed with lzop", kUnpack, true}},
    Signature{"LZIP\x01", {"packed with lzip", kUnpack, true}},
    Signature{"\x1f\x9d", {"packed with compress", kUnpack, true}},
    Signature{"LPKSHHRH",
              {"a binary journal",
               "use: journalctl --file FILE _TRANSPORT=kernel | rdmatrace analyze -", true}},
    Signature{"\xd0\xcf\x11\xe0",
              {"an Outlook or Office file", "save it as .eml or as text", true}},
    Signature{"{\\rtf", {"rich text", "save it as plain text", true}},
    Signature{"%PDF-", {"a PDF", "use: pdftotext -layout FILE - | rdmatrace analyze -", false}},
    Signature{"\x89PNG", {"a picture", kAskForText, false}},
    Signature{"\xff\xd8\xff", {"a picture", kAskForText, false}},
    Signature{"GIF8", {"a picture", kAskForText, false}},
    Signature{"\177ELF", {"a program or a core dump", kFromDump, false}},
    Signature{"KDUMP   ", {"a crash dump", kFromDump, false}},
    Signature{"\x17\x08\x44tracing", {"a recording of trace-cmd", kOtherTool, false}},
    Signature{"PERFILE2", {"a recording of perf", kOtherTool, false}},
    Signature{"\xd4\xc3\xb2\xa1", {"a packet capture", kOtherTool, false}}};

}  // namespace

std::optional<OtherFile> identify_other_file(std::string_view start) {
  start = start.substr(0, kBytesThatTell);
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.start)) return signature.file;
  }
  // A serial console's log has zeroes too, but in a few runs.
  size_t runs = 0;
  for (size_t at = 1; at < start.size(); ++at) runs += start[at] == 0 && start[at - 1] != 0 ? 1 : 0;
  if (runs * 32 <= start.size() || is_utf16(start)) return std::nullopt;
  return OtherFile{"binary, or UTF-16 without a byte order mark",
                   "if it is a log, convert it: iconv -f UTF-16LE -t UTF-8 FILE", false};
}

}  // namespace rdmatrace
