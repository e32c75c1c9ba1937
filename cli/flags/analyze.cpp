// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/analyze.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_analyze(CLI::App& app) {
  const auto shared = std::make_shared<AnalyzeOptions>();
  AnalyzeOptions& options = *shared;
  CLI::App* command = app.add_subcommand("analyze", "Name the faults in traces");
  command
      ->add_option("files", options.files,
                   "Traces, kernel logs, mails, archives or folders; - for stdin")
      ->required();
  command->add_flag("--json", options.json, "Print one JSON object");
  command->add_option("--html", options.html, "Also write a page with a timeline; - for stdout")
      ->type_name("FILE")
      ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
  add_debuginfo(*command, options.debuginfo);
  add_test(*command, options.checks.test);
  add_check_options(*command, options.checks);
  return {command, [shared](const Words&) { return analyze(*shared); }};
}

}  // namespace rdmatrace
