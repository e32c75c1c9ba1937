// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

class Analysis;
class TraceAnalysis;
struct TextLog;

// A trace or a kernel log named on the command line; "-" is stdin. A log reads as a trace too.
class Input {
 public:
  // A pipe can be read again only if it is kept in memory.
  Input(const std::string& path, bool rereadable);

  const std::string& name() const { return name_; }
  bool is_stdin() const { return stdin_; }
  // From the start. Both throw unless the file is a trace, or holds just one log.
  std::istream& stream();
  void read(const EventSink& sink);

 private:
  friend std::vector<Input> open_inputs(const std::vector<std::string>& files, bool rereadable);
  friend void read_inputs(const std::vector<std::string>& files, Analysis& analysis,
                          const std::function<void(TraceAnalysis&)>& prepare);
  using Logs = std::vector<TextLog>;

  void open_other();
  void keep_in_memory();
  void take_console(const std::vector<Input*>& texts);
  void split_into(std::vector<Input>& inputs) const;

  std::string name_;
  bool stdin_;
  std::shared_ptr<std::istream> stream_;
  bool seekable_ = false;
  bool used_ = false;
  std::shared_ptr<Logs> logs_;                    // if it is no trace
  std::function<void(const EventSink&)> source_;  // if the stream does not have the events
};

// One for each trace and each log, of which a file may hold several. A log of the same boot as one
// of the traces is a part of that.
std::vector<Input> open_inputs(const std::vector<std::string>& files, bool rereadable);

// Feeds those to the analysis. `prepare` sees each before its first event.
void read_inputs(const std::vector<std::string>& files, Analysis& analysis,
                 const std::function<void(TraceAnalysis&)>& prepare = {});

}  // namespace rdmatrace
