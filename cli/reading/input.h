// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "cli/reading/gathering.h"
#include "logs/console.h"

namespace rdmatrace {

class Analysis;
class JoinedTraces;
class Progress;
class TraceAnalysis;

// One trace. A kernel log reads as one too.
class Input {
 public:
  Input(const FoundFile& file, std::string name, uint64_t offset = 0);
  Input(const FoundFile& file, std::string name, const EventSource& events);

  const std::string& name() const { return name_; }
  bool is_stdin() const { return stdin_; }
  // Of a folder, an archive or a mail.
  bool is_member() const { return member_; }
  // Both from the start.
  std::istream& stream();
  void read(const EventSink& sink, Progress* progress = nullptr);
  // A pipe shows only at the end of a trace that it holds another.
  std::optional<Input> following();

  // The log's lines join the trace.
  void add_console(const TraceLog& held, const TextLog& log, TraceLog::Fit fit,
                   const std::string& file);

 private:
  std::string name_;
  bool stdin_;
  bool member_;
  FoundFile::Opener open_;
  uint64_t offset_ = 0;
  size_t number_in_pipe_ = 0;  // from 1; 0 if it is none
  std::shared_ptr<JoinedTraces> stream_;
  EventSource source_;  // if the stream does not have all events
};

// One for each trace and each log, of which a file may hold several. Logs that overlap are one, and
// a log of the same boot as one of the traces is a part of that. stderr gets the notes too.
// A pipe can be read again only if it is kept in memory.
std::vector<Input> open_inputs(const std::vector<std::string>& paths, bool rereadable,
                               std::vector<FileNote>* notes = nullptr);

// Feeds those to the analysis. `prepare` sees each before its first event.
std::vector<FileNote> read_inputs(const std::vector<std::string>& paths, Analysis& analysis,
                                  const std::function<void(TraceAnalysis&)>& prepare = {});

}  // namespace rdmatrace
