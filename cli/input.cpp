// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/input.h"

#include <fstream>
#include <iostream>
#include <sstream>

#include "analyzers/analysis.h"
#include "loader/files.h"
#include "traces/error.h"
#include "traces/reader.h"

namespace rdmatrace {

Input::Input(const std::string& path, bool rereadable) : name_(path == "-" ? "stdin" : path) {
  std::error_code ignored;
  if (path == "-") {
    stream_.reset(&std::cin, [](std::istream*) {});
  } else if (std::filesystem::is_directory(path, ignored)) {
    throw Error(path + " is a folder", "give the file that `rdmatrace record` wrote");
  } else {
    stream_ = std::make_shared<std::ifstream>(path, std::ios::binary);
  }
  if (!*stream_) {
    throw Error(fmt::format("cannot read {}: {}", path, error_text(errno)),
                errno == EACCES
                    ? "a trace is private to the user who recorded it; chown it, or use sudo"
                    : "give the file that `rdmatrace record` wrote");
  }
  if (rereadable && (path == "-" || !std::filesystem::is_regular_file(path, ignored))) {
    auto copy = std::make_shared<std::stringstream>();
    *copy << stream_->rdbuf();
    copy->clear();
    stream_ = copy;
  }
}

std::istream& Input::stream() {
  if (std::exchange(used_, true)) {
    stream_->clear();
    stream_->seekg(0);
  }
  return *stream_;
}

void Input::read(const EventSink& sink) {
  TraceReader reader(stream(), name_);
  while (const std::optional<Event> event = reader.next()) sink(*event);
}

void read_inputs(const std::vector<std::string>& files, Analysis& analysis,
                 const std::function<void(TraceAnalysis&)>& prepare) {
  for (const std::string& file : files) {
    Input input(file, false);
    TraceAnalysis& trace = analysis.add_trace(input.name());
    if (prepare) prepare(trace);
    Model& model = trace.model();
    input.read([&](Event event) { model.push(event); });
  }
}

}  // namespace rdmatrace
