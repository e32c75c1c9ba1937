// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/input.h"

#include <fmt/format.h>

#include "analyzers/analysis.h"
#include "base/console.h"
#include "cli/reading/progress.h"
#include "cli/reading/sorting.h"
#include "reports/text/file_notes.h"
#include "traces/format/joined.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace {

// Packed, a log takes a tenth of the memory that its lines do.
static FoundFile::Opener pack_events(const EventSource& events) {
  std::string trace;
  TraceWriter writer(
      [&](std::span<const char> bytes) { trace.append(bytes.data(), bytes.size()); });
  events([&](Event event) { writer.write(event); });
  writer.flush();
  return open_memory(std::move(trace));
}

Input::Input(const FoundFile& file, std::string name, uint64_t offset)
    : name_(std::move(name)),
      stdin_(file.is_stdin),
      member_(file.is_member),
      open_(file.trace),
      offset_(offset),
      number_in_pipe_(file.is_pipe ? 1 : 0) {}

Input::Input(const FoundFile& file, std::string name, const EventSource& events)
    : Input(file, std::move(name)) {
  open_ = pack_events(events);
}

std::istream& Input::stream() {
  if (source_) {
    open_ = pack_events(std::exchange(source_, nullptr));
    offset_ = 0;
  }
  if (!stream_ || number_in_pipe_ == 0) stream_ = std::make_shared<JoinedTraces>(open_(offset_));
  return *stream_;
}

void Input::read(const EventSink& sink, Progress* progress) {
  if (source_) {
    if (progress != nullptr) progress->start(name_);
    return source_(sink);
  }
  TraceReader reader(stream(), name_);
  if (progress != nullptr) progress->start(name_, stream_->file());
  while (const std::optional<Event> event = reader.next()) sink(*event);
  // A folder may hold more traces than we can have open.
  if (number_in_pipe_ == 0) stream_.reset();
}

std::optional<Input> Input::following() {
  if (number_in_pipe_ == 0 || !stream_ || !stream_->next_trace()) return std::nullopt;
  Input next = *this;
  if (number_in_pipe_ > 1) next.name_.resize(name_.rfind(" ("));
  next.name_ += fmt::format(" (trace {})", ++next.number_in_pipe_);
  return next;
}

void Input::add_console(const TraceLog& held, const TextLog& log, TraceLog::Fit fit,
                        const std::string& file) {
  source_ = held.merge([trace = *this](const EventSink& sink) mutable { trace.read(sink); }, log,
                       std::move(fit), file);
}

std::vector<Input> open_inputs(const std::vector<std::string>& paths, bool rereadable,
                               std::vector<FileNote>* notes) {
  Gathering gathering;
  for (const std::string& path : paths) gathering.add_path(path);
  SortedFiles sorted = sort_files(std::move(gathering), rereadable);
  write_stderr(file_notes_text(sorted.notes));
  insist_on_use(sorted, paths);
  if (notes != nullptr) *notes = std::move(sorted.notes);
  return std::move(sorted.inputs);
}

std::vector<FileNote> read_inputs(const std::vector<std::string>& paths, Analysis& analysis,
                                  const std::function<void(TraceAnalysis&)>& prepare) {
  std::vector<FileNote> notes;
  Progress progress;
  for (Input& first : open_inputs(paths, false, &notes)) {
    for (std::optional<Input> input = std::move(first); input; input = input->following()) {
      TraceAnalysis& trace = analysis.add_trace(input->name());
      if (prepare) prepare(trace);
      Model& model = trace.model();
      const auto push = [&](Event event) {
        model.push(event);
        progress.count_event();
      };
      input->read(push, &progress);
    }
  }
  return notes;
}

}  // namespace rdmatrace
