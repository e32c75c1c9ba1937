// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <unistd.h>

#include <bit>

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
  command->add_flag("--io", options.io, "Also record each mapping, post and completion");
  add_check_options(*command, options.checks);
  command
      ->add_option_function<std::string>(
          "--ring-size",
          [&options](const std::string& text) {
            // The kernel takes only a power of two of whole pages.
            options.ring_size =
                std::bit_ceil(std::clamp<uint64_t>(parse_size(text), getpagesize(), 1 << 30));
          },
          "Size of each event ring (default 8M)")
      ->type_name("SIZE");
  command
      ->add_option("--max-active", options.max_active,
                   "Calls of one function that may be open at once (default 1024)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  command->add_option("command", options.command, "The command to run, after --");
  command->positionals_at_end();
  return {command, [shared](const Words& words) {
            shared->command.insert(shared->command.end(), words.begin(), words.end());
            return record(*shared);
          }};
}

}  // namespace rdmatrace
