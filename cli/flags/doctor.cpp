// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/doctor.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_doctor(CLI::App& app) {
  CLI::App* command = app.add_subcommand(
      "doctor", "Say whether recording can work here, without changing anything");
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  return {command, [json](const Words&) { return doctor(json->count() != 0); }};
}

}  // namespace rdmatrace
