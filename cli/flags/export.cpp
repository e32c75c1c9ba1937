// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/export.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_export(CLI::App& app) {
  const auto shared = std::make_shared<ExportOptions>();
  ExportOptions& options = *shared;
  CLI::App* command = app.add_subcommand(
      "export", "Cut a trace, scrub it for a public list, or convert it for Perfetto");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command
      ->add_option("-o,--output", options.output,
                   "The file to write, - for stdout, or a folder for several traces")
      ->type_name("FILE")
      ->required();
  command->add_flag("--scrub", options.scrub, "Replace what identifies the machines");
  command->add_flag("--perfetto", options.perfetto, "Write one Perfetto trace of them all");
  add_selection(*command, options.selection);
  return {command, [shared](const Words&) { return export_traces(*shared); }};
}

}  // namespace rdmatrace
