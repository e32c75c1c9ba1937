// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/input.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include <fmt/format.h>
#include "analyzers/analysis.h"
#include "analyzers/model/plugins.h"
#include "base/console.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/reading/progress.h"
#include "logs/console.h"
#include "logs/events.h"
#include "logs/text.h"
#include "traces/events/names.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace {
namespace {

constexpr const char* kWhatToGive = "give the file that `rdmatrace record` wrote, or a kernel log";
constexpr int kFirstByteOfTrace = 0x89;

// Also one with a damaged header, or an empty one; its reader has the words for those.
bool starts_as_trace(std::string_view bytes) {
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) == kFirstByteOfTrace) return true;
  std::istringstream head(std::string(bytes.substr(0, kFileHeaderSize + kChunkHeaderSize)));
  try {
    const ChunkScanner scanner(head, "");
    return true;
  } catch (const Error&) {
    return false;
  }
}

Error nothing_known(const std::string& name) {
  return {name + " is not an rdmatrace trace, and has no kernel log line that rdmatrace knows",
          "docs/reference/kernel-logs.md lists the lines and the forms; only gzip is unpacked"};
}

}  // namespace

Input::Input(const std::string& path, bool rereadable)
    : name_(path == "-" ? "stdin" : path), stdin_(path == "-") {
  std::error_code ignored;
  if (stdin_) {
    stream_.reset(&std::cin, [](std::istream*) {});
  } else if (std::filesystem::is_directory(path, ignored)) {
    throw Error(path + " is a folder", kWhatToGive);
  } else if (path == "/dev/kmsg" || path == "/proc/kmsg") {
    throw Error(path + " has no end", "use: dmesg | rdmatrace analyze -");
  } else {
    stream_ = std::make_shared<std::ifstream>(path, std::ios::binary);
    seekable_ = *stream_ && std::filesystem::is_regular_file(path, ignored);
  }
  if (!*stream_) {
    throw Error(fmt::format("cannot read {}: {}", path, error_text(errno)),
                errno == EACCES
                    ? "a trace is private to the user who recorded it; chown it, or use sudo"
                    : kWhatToGive);
  }
  if (stream_->peek() != kFirstByteOfTrace) open_other();
  if (rereadable) keep_in_memory();
}

void Input::open_other() {
  std::string bytes;
  std::vector<char> piece(65536);
  while (stream_->read(piece.data(), std::ssize(piece)).gcount() != 0) {
    bytes.append(piece.data(), stream_->gcount());
    if (bytes.size() > kMaxLogBytes && !starts_as_trace(bytes)) insist_on_size(bytes.size(), name_);
  }
  if (is_gzip(bytes)) bytes = gunzip(bytes, name_);
  if (!starts_as_trace(bytes)) {
    logs_ = std::make_shared<Logs>(read_logs(bytes, name_, known_wordings()));
    bytes = {};
  }
  stream_ = std::make_shared<std::istringstream>(std::move(bytes));
  seekable_ = true;
}

void Input::keep_in_memory() {
  if (std::exchange(seekable_, true)) return;
  auto copy = std::make_shared<std::stringstream>();
  *copy << stream_->rdbuf();
  copy->clear();
  stream_ = copy;
}

std::istream& Input::stream() {
  if (logs_ || source_) {
    auto trace = std::make_shared<std::stringstream>();
    TraceWriter writer(
        [&](std::span<const char> bytes) { trace->write(bytes.data(), std::ssize(bytes)); });
    read([&](Event event) { writer.write(event); });
    writer.flush();
    stream_ = trace;
    logs_ = nullptr;
    source_ = nullptr;
  }
  if (std::exchange(used_, true)) {
    stream_->clear();
    stream_->seekg(0);
  }
  return *stream_;
}

void Input::read(const EventSink& sink) {
  if (logs_) {
    std::vector<Input> parts;
    split_into(parts);
    if (parts.empty()) throw nothing_known(name_);
    if (parts.size() > 1) {
      throw Error(
          fmt::format("{} holds {} logs, each with a clock of its own", name_, parts.size()),
          "put each in a file of its own");
    }
    return parts.front().read(sink);
  }
  if (source_) return source_(sink);
  TraceReader reader(stream(), name_);
  while (const std::optional<Event> event = reader.next()) sink(*event);
}

void Input::split_into(std::vector<Input>& inputs) const {
  const auto known = std::count_if(logs_->begin(), logs_->end(), std::mem_fn(&TextLog::is_known));
  size_t number = 0;
  for (const TextLog& log : *logs_) {
    if (!log.is_known()) continue;
    Input& part = inputs.emplace_back(*this);
    if (known > 1) part.name_ = fmt::format("{} (log {})", name_, ++number);
    part.source_ = [owner = logs_, &log](const EventSink& sink) { log_events(log, sink); };
    part.logs_ = nullptr;
  }
}

// Of several boots on one console, the one that shares the most lines with the trace is its own.
void Input::take_console(const std::vector<Input*>& texts) {
  keep_in_memory();
  const TraceLog held([this](const EventSink& sink) { read(sink); });
  std::optional<TraceLog::Fit> best;
  Input* file = nullptr;
  Logs::iterator console;
  for (Input* text : texts) {
    for (auto log = text->logs_->begin(); log != text->logs_->end(); ++log) {
      std::optional<TraceLog::Fit> fit = held.fit(*log);
      // With none to go by, it is the last.
      if (!fit || (best && fit->shared < best->shared)) continue;
      best = std::move(fit);
      file = text;
      console = log;
    }
  }
  if (!best) return;
  source_ = held.merge([trace = *this](const EventSink& sink) mutable { trace.read(sink); },
                       *console, std::move(*best), file->name_);
  file->logs_->erase(console);
  file->used_ = true;
}

std::vector<Input> open_inputs(const std::vector<std::string>& files, bool rereadable) {
  std::vector<Input> opened;
  opened.reserve(files.size());
  std::vector<Input*> texts;
  for (const std::string& file : files) {
    Input& input = opened.emplace_back(file, rereadable);
    if (input.logs_ && input.logs_->empty()) throw nothing_known(input.name_);
    if (input.logs_) texts.push_back(&input);
  }
  const bool with_trace = texts.size() < opened.size();
  for (Input& input : opened) {
    if (!input.logs_ && !texts.empty()) input.take_console(texts);
  }
  std::vector<Input> inputs;
  for (Input& input : opened) {
    const size_t before = inputs.size();
    if (input.logs_) {
      input.split_into(inputs);
    } else {
      inputs.push_back(input);
    }
    if (inputs.size() != before || input.used_) continue;
    if (!with_trace) throw nothing_known(input.name_);
    write_stderr(fmt::format(
        "rdmatrace: {} shares no line with a trace, and has none that rdmatrace knows\n",
        printable(input.name_)));
  }
  return inputs;
}

void read_inputs(const std::vector<std::string>& files, Analysis& analysis,
                 const std::function<void(TraceAnalysis&)>& prepare) {
  std::vector<Input> inputs = open_inputs(files, false);
  Progress progress;
  for (Input& input : inputs) {
    TraceAnalysis& trace = analysis.add_trace(input.name());
    if (prepare) prepare(trace);
    Model& model = trace.model();
    progress.start(input.name(), *input.stream_);
    input.read([&](Event event) {
      model.push(event);
      progress.count_event();
    });
  }
}

}  // namespace rdmatrace
