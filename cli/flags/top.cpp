// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/top.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

Command add_top(CLI::App& app) {
  const auto options = std::make_shared<TopOptions>();
  CLI::App* command = app.add_subcommand(
      "top", "Show devices, queues, latencies and findings as they are now (needs root)");
  command->add_flag("--once", options->once, "Print one interval's view, and end");
  command->add_flag("--json", options->json, "Print each view as one line of JSON");
  add_duration(*command, "--interval", options->interval, "The time between views (default 1s)");
  add_levels(*command, options->probes);
  add_btf(*command, options->probes.btf);
  return {command, [options](const Words&) { return top(*options); }};
}

}  // namespace rdmatrace
