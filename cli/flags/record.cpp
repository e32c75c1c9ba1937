// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <unistd.h>

#include <bit>

#include "base/quantities.h"
#include "cli/flags/flags.h"
#include "cli/record.h"

namespace rdmatrace {

Command add_record(CLI::App& app) {
  const auto shared = std::make_shared<RecordOptions>();
  RecordOptions& options = *shared;
  CLI::App* command = app.add_subcommand(
      "record", "Record the RDMA stack, around a command or until Ctrl-C (needs root)");
  command
      ->add_option("-o,--output", options.output,
                   "The trace file, or - for stdout (default trace.bin)")
      ->type_name("FILE");
  add_duration(*command, "--duration", options.duration, "Stop recording after this long");
  CLI::Option* io = command->add_flag_callback(
      "--io",
      [&options] {
        options.probes.io = true;
        options.probes.round = std::chrono::milliseconds(500);
      },
      "Also record each mapping, post and completion, and each queue's latency");
  add_levels(*command, options.probes)->excludes(io);
  command
      ->add_option_function<std::string>(
          "--max-size",
          [&options](const std::string& text) {
            options.max_size = parse_size(text);
            if (options.max_size < 1 << 20) {
              throw Error("--max-size " + text + " is too small", "give at least 1M");
            }
          },
          "Keep the trace within this size: the newest events, live objects and findings")
      ->type_name("SIZE");
  command
      ->add_option("--repeat", options.repeat,
                   "Run the command up to N times, until it fails or --stop-on fires")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  add_kinds(*command, "--stop-on", options.stop_on,
            "Stop after this finding, once the command's current run has ended", true);
  add_duration(*command, "--grace", options.grace,
               "How long --stop-on waits for the current run (default 60s)");
  add_kinds(*command, "--fail-on", options.fail_on,
            "Exit with 1 after this finding, even if the command has passed", true);
  add_check_options(*command, options.checks);
  command
      ->add_option_function<std::string>(
          "--ring-size",
          [&options](const std::string& text) {
            // The kernel takes only a power of two of whole pages.
            options.probes.ring_size =
                std::bit_ceil(std::clamp<uint64_t>(parse_size(text), getpagesize(), 1 << 30));
          },
          "Size of the control ring; the --io rings have twice that together (default 8M)")
      ->type_name("SIZE");
  command
      ->add_option("--max-active", options.probes.max_active,
                   "Calls of one function that may be open at once (default 1024)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  add_btf(*command, options.probes.btf);
  add_debuginfo(*command, options.probes.debuginfo);
  command->add_option("command", options.command, "The command to run, after --");
  command->positionals_at_end();
  return {command, [shared](const Words& words) {
            shared->command.insert(shared->command.end(), words.begin(), words.end());
            return record(*shared);
          }};
}

}  // namespace rdmatrace
