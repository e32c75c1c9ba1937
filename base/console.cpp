// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

namespace rdmatrace {

bool wants_colour(int fd) {
  const char* refusal = std::getenv("NO_COLOR");  // NOLINT(*-mt-unsafe): nothing sets any
  return isatty(fd) != 0 && (refusal == nullptr || *refusal == '\0');
}

void write_stdout(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) {
    throw Error("cannot write to stdout: " + error_text(errno),
                "free some space, or send it elsewhere");
  }
}

void write_stderr(std::string_view text) { write_all(STDERR_FILENO, text); }

void print_error(const Error& error) {
  write_stderr(fmt::format("rdmatrace: {}\n", printable(error.what())));
  if (!error.hint().empty()) write_stderr(fmt::format("  Next: {}\n", printable(error.hint())));
}

}  // namespace rdmatrace
