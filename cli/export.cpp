// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/export.h"

#include <fstream>

#include "traces/error.h"
#include "traces/writer.h"

namespace rdmatrace {

int export_traces(const ExportOptions& options) {
  Input input(options.files.front(), true);
  std::ofstream out(options.output, std::ios::binary);
  TraceWriter writer([&](std::span<const char> bytes) {
    out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  });
  read_selection(input, options.selection, [&](Event event) { writer.write(event); });
  writer.flush();
  if (!out.flush()) throw Error("cannot write " + options.output, "choose another place with -o");
  return 0;
}

}  // namespace rdmatrace
