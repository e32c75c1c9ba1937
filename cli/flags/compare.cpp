// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/compare.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_compare(CLI::App& app) {
  const auto shared = std::make_shared<CompareOptions>();
  CompareOptions& options = *shared;
  CLI::App* command =
      app.add_subcommand("compare", "Say what differs between a good run and a bad one");
  command->add_option("good", options.good, "The trace of the run that worked")
      ->type_name("FILE")
      ->required();
  command->add_option("bad", options.bad, "The trace of the run that did not")
      ->type_name("FILE")
      ->required();
  command->add_flag("--json", options.json, "Print the comparison as JSON");
  add_check_options(*command, options.checks);
  return {command, [shared](const Words&) { return compare(*shared); }};
}

}  // namespace rdmatrace
