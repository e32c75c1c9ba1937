// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/dump.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_dump(CLI::App& app) {
  const auto shared = std::make_shared<DumpOptions>();
  DumpOptions& options = *shared;
  CLI::App* command = app.add_subcommand("dump", "List the events of traces");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command->add_flag("--json", options.json, "Print one JSON object a line");
  command->add_option("--qp", options.qp_num, "Only the life of the QP with this number")
      ->type_name("N");
  command
      ->add_option("--rkey", options.rkey, "Only the life of the MR with this key, such as 0x1a2b")
      ->type_name("KEY");
  add_selection(*command, options.selection);
  return {command, [shared](const Words&) { return dump(*shared); }};
}

}  // namespace rdmatrace
