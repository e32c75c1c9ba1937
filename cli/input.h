// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "traces/event.h"

namespace rdmatrace {

class Analysis;
class TraceAnalysis;

// A trace named on the command line; "-" is stdin.
class Input {
 public:
  // A pipe can be read again only if it is kept in memory.
  Input(const std::string& path, bool rereadable);

  const std::string& name() const { return name_; }
  // From the start.
  std::istream& stream();
  void read(const EventSink& sink);

 private:
  std::string name_;
  std::shared_ptr<std::istream> stream_;
  bool used_ = false;
};

// Feeds the files to the analysis. `prepare` sees each trace before its first event.
void read_inputs(const std::vector<std::string>& files, Analysis& analysis,
                 const std::function<void(TraceAnalysis&)>& prepare = {});

}  // namespace rdmatrace
