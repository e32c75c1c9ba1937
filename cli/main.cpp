// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The command line.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <bit>

#include "cli/commands.h"
#include "cli/support.h"

namespace rdmatrace {
namespace {

template <typename Target>
CLI::Option* add_duration(CLI::App& app, const std::string& name, Target& target,
                          const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&target](const std::string& text) { target = parse_duration(text); }, help)
      ->type_name("TIME");
}

void add_kinds(CLI::App& app, const std::string& name, std::set<std::string>& target,
               const std::string& help) {
  app.add_option(name, target, help)
      ->type_name("KIND")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(CLI::IsMember(all_kinds()).description(""));
}

void add_check_options(CLI::App& app, CheckOptions& options) {
  add_duration(app, "--slow", options.slow, "One teardown call this long is slow (default 800ms)");
  add_kinds(app, "--only", options.only, "Report only this kind of finding; may be repeated");
  add_kinds(app, "--skip", options.skip, "Do not report this kind");
  add_kinds(app, "--require", options.require, "Fail if this check could not run");
}

CLI::App* add_record(CLI::App& app, RecordOptions& options) {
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
  return command;
}

CLI::App* add_analyze(CLI::App& app, AnalyzeOptions& options) {
  CLI::App* command = app.add_subcommand("analyze", "Name the faults in traces");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command->add_flag("--json", options.json, "Print one JSON object");
  add_check_options(*command, options.checks);
  return command;
}

CLI::App* add_dump(CLI::App& app, DumpOptions& options) {
  CLI::App* command = app.add_subcommand("dump", "List the events of traces");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command->add_flag("--json", options.json, "Print one JSON object a line");
  command->add_option("--qp", options.qp_num, "Only the life of the QP with this number")
      ->type_name("N");
  command
      ->add_option("--rkey", options.rkey, "Only the life of the MR with this key, such as 0x1a2b")
      ->type_name("KEY");
  add_duration(*command, "--since", options.since,
               "Only events from this time, as the first column has it");
  add_duration(*command, "--until", options.until, "Only events up to this time");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Traces the Linux RDMA stack and names the fault.", "rdmatrace");
  app.set_version_flag("--version", "rdmatrace " RDMATRACE_VERSION);
  app.require_subcommand(1);
  RecordOptions record_options;
  AnalyzeOptions analyze_options;
  DumpOptions dump_options;
  const CLI::App* recording = add_record(app, record_options);
  const CLI::App* analyzing = add_analyze(app, analyze_options);
  add_dump(app, dump_options);

  // CLI11 would go on to read the words of the traced command as lists and subcommands.
  char** const end = argv + argc;
  const bool records = argc > 1 && std::string_view(argv[1]) == "record";
  char** const dashes = records ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (dashes != end) record_options.command.insert(record_options.command.end(), dashes + 1, end);
    if (*recording) return record(record_options);
    return *analyzing ? analyze(analyze_options) : dump(dump_options);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::Error& error) {
    const auto commands = app.get_subcommands();
    print_error(Error(
        error.what(),
        "see rdmatrace " + (commands.empty() ? "" : commands[0]->get_name() + " ") + "--help"));
  } catch (const Error& error) {
    print_error(error);
  } catch (const std::bad_alloc&) {
    print_error(Error("out of memory", "try a machine with more"));
  }
  return records ? kRecordFailed : kCannotAnalyze;
}

}  // namespace
}  // namespace rdmatrace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): anything else is a bug
  return rdmatrace::run(argc, argv);
}
