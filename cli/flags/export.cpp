// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/export.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_export(CLI::App& app) {
  const auto shared = std::make_shared<ExportOptions>();
  ExportOptions& options = *shared;
  CLI::App* command = app.add_subcommand("export", "Write a part of a trace as a trace of its own");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command->add_option("-o,--output", options.output, "The file to write")
      ->type_name("FILE")
      ->required();
  add_selection(*command, options.selection);
  return {command, [shared](const Words&) { return export_traces(*shared); }};
}

}  // namespace rdmatrace
