// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/forms/records.h"

#include <endian.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/json.h"
#include "base/strings.h"
#include "logs/text.h"

namespace rdmatrace {
namespace {

class RecordWriter {
 public:
  using Fields = std::map<std::string, std::string, std::less<>>;

  void write(const Fields& fields) {
    const auto first_of = [&](std::string_view names) -> std::string_view {
      for (const std::string_view name : split(names, " ")) {
        if (const auto found = fields.find(name); found != fields.end()) return found->second;
      }
      return "";
    };
    const std::string_view origin = first_of("_TRANSPORT SYSLOG_IDENTIFIER");
    if (!origin.empty() && origin != "kernel") return;
    const std::string host(first_of("_HOSTNAME"));
    const auto [boot, added] = boots_.try_emplace(host, first_of("_BOOT_ID"));
    if (std::exchange(boot->second, first_of("_BOOT_ID")) != first_of("_BOOT_ID"))
      text += "\n# dmesg\n";

    if (const auto level = parse_number<uint8_t>(first_of("PRIORITY pri")))
      text += fmt::format("<{}>", *level);
    const auto since_boot = parse_number<uint64_t>(
        first_of("_SOURCE_MONOTONIC_TIMESTAMP _SOURCE_BOOTTIME_TIMESTAMP __MONOTONIC_TIMESTAMP"));
    const auto time =
        since_boot ? since_boot : parse_number<uint64_t>(first_of("__REALTIME_TIMESTAMP"));
    if (time) {
      const std::string seconds = fmt::format("{}.{:06}", *time / 1'000'000, *time % 1'000'000);
      text += since_boot ? "[" + seconds + "] " : seconds + " ";
    } else if (!first_of("time").empty()) {
      text += fmt::format("[{}] ", first_of("time"));
    }
    if (time && !host.empty()) text += host + " ";
    // With -S or -F, dmesg 2.38 lets each message run on through all later ones.
    const std::string_view message = first_of("MESSAGE msg");
    const size_t end = fields.contains("msg") ? message.find("\n<") : std::string_view::npos;
    text += fmt::format("kernel: {}\n", message.substr(0, end));
  }

  std::string text;

 private:
  std::map<std::string, std::string> boots_;  // by host
};

// The journal writes a text with control characters as a list of its bytes.
std::string field_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{:.6f}", value.get<double>());
  if (value.is_number()) return value.dump();
  std::string bytes;
  for (const Json& byte : value) {
    if (byte.is_number_unsigned()) bytes += static_cast<char>(byte.get<unsigned>());
  }
  return bytes;
}

// Takes the innermost objects one by one, so that a list may be cut off, quoted or among prose.
class JsonRecords {
 public:
  explicit JsonRecords(RecordWriter& writer) : writer_(writer) {}

  void read(std::string_view whole) {
    constexpr size_t kMaxRecord = 65536;
    const std::string_view line = trim(unquote(whole).text);
    if (line.empty() || object_.size() > kMaxRecord) end();
    bool had_record = false;
    for (size_t at = 0; at < line.size(); ++at) {
      if (!in_string_ && line[at] == '{') {
        const std::string_view rest = trim(line.substr(at + 1, 8));
        object_ = rest.empty() || rest[0] == '"' ? "{" : "";
      } else if (!object_.empty()) {
        object_ += line[at] == '\t' ? ' ' : line[at];
        if (line[at] == '\\' && at + 1 < line.size()) {
          object_ += line[++at];
        } else if (line[at] == '"') {
          in_string_ = !in_string_;
        } else if (line[at] == '}' && !in_string_) {
          had_record |= write_object();
        }
      }
    }
    if (!had_record) held_.append(whole).push_back('\n');
    if (object_.empty()) return end();
    object_ += ' ';
  }

  void end() {
    writer_.text += std::exchange(held_, "");
    object_.clear();
    in_string_ = false;
  }

 private:
  bool write_object() {
    const Json object =
        Json::parse(utf8::replace_invalid(std::exchange(object_, "")), nullptr, false);
    if (!object.contains("MESSAGE") && !(object.contains("msg") && object.contains("pri")))
      return false;
    RecordWriter::Fields fields;
    for (const auto& [name, value] : object.items()) fields[name] = field_text(value);
    writer_.write(fields);
    held_.clear();
    return true;
  }

  RecordWriter& writer_;
  std::string object_;
  std::string held_;  // its lines, in case that it is no record
  bool in_string_ = false;
};

// NAME=VALUE lines, behind a cursor.
class JournalRecords {
 public:
  explicit JournalRecords(RecordWriter& writer) : writer_(writer) {}

  void read(std::string_view whole) {
    const std::string_view line = trim(unquote(whole).text);
    const std::string_view name =
        line.substr(0, line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"));
    const size_t cursor = line.starts_with("__CURSOR=") ? 0 : line.find(" [s=");
    // A message's further lines are indented more than the fields.
    const size_t indent = unquote(whole).text.find_first_not_of(' ');
    if (in_message_ && !line.empty() && indent > indent_) {
      fields_["MESSAGE"].append("\n").append(line);
      return;
    }
    in_message_ = false;
    if (cursor != std::string_view::npos && contains(line, ";i=")) {
      end();
      for (const std::string_view part : split(line.substr(cursor), ";]")) {
        const auto time = parse_number<uint64_t>(part.substr(std::min<size_t>(2, part.size())), 16);
        if (part.starts_with("m=") && time)
          fields_["__MONOTONIC_TIMESTAMP"] = std::to_string(*time);
      }
    } else if (!name.empty() && line.substr(name.size()).starts_with('=')) {
      fields_[std::string(name)] = line.substr(name.size() + 1);
      in_message_ = name == "MESSAGE";
      indent_ = indent;
    } else if (line.empty() && !fields_.empty()) {
      end();
    } else if (fields_.empty()) {
      writer_.text.append(whole).push_back('\n');
    }
  }

  void end() {
    if (fields_.contains("MESSAGE")) writer_.write(fields_);
    fields_.clear();
  }

 private:
  RecordWriter& writer_;
  RecordWriter::Fields fields_;
  bool in_message_ = false;
  size_t indent_ = 0;
};

template <typename Records>
void flatten(std::string& text) {
  RecordWriter writer;
  Records records(writer);
  for (std::string_view rest = text; !rest.empty();) records.read(take_line(rest));
  records.end();
  text = std::move(writer.text);
}

}  // namespace

void inline_binary_messages(std::string& text) {
  constexpr std::string_view kField = "\nMESSAGE\n";
  std::string plain;
  size_t copied = 0;
  for (size_t at = text.find(kField); at != std::string::npos;
       at = text.find(kField, std::max(at + 1, copied))) {
    uint64_t size = 0;
    const size_t start = at + kField.size() + sizeof(size);
    if (start > text.size()) break;
    std::memcpy(&size, &text[start - sizeof(size)], sizeof(size));
    size = le64toh(size);
    if (size > text.size() - start) continue;
    plain.append(text, copied, at - copied).append("\nMESSAGE=");
    for (const char byte : std::string_view(text).substr(start, size))
      plain.append(1, byte).append(byte == '\n' ? " " : "");
    copied = start + size;
  }
  if (copied != 0) text = std::move(plain.append(text, copied));
}

void flatten_records(std::string& text) {
  if (contains(text, "\"MESSAGE\"") || contains(text, "\"msg\"")) flatten<JsonRecords>(text);
  if (contains(text, "MESSAGE=") && (contains(text, "__CURSOR=") || contains(text, " [s=")))
    flatten<JournalRecords>(text);
}

}  // namespace rdmatrace
