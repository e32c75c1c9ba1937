// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What several commands need.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>

#include "analyzers/options.h"
#include "traces/error.h"
#include "traces/event.h"

namespace rdmatrace {

struct Report;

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

// "500ms", "1.5s", "2m", "1h"; a bare number is seconds.
Duration parse_duration(const std::string& text);
// "4096", "64K", "8M", "1G"
uint64_t parse_size(const std::string& text);

bool wants_colour(int fd);
void write_stdout(std::string_view text);
void write_stderr(std::string_view text);
void print_error(const Error& error);

// Throws if a required check, or every check, could not run.
void insist_on_checks(const Report& report, const CheckOptions& options);

}  // namespace rdmatrace
