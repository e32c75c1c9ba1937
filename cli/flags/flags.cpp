// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/flags/flags.h"

namespace rdmatrace {

std::vector<Command> add_commands(CLI::App& app) {
  app.name("rdmatrace");
  app.description("Traces the Linux RDMA stack and names the fault.");
  app.set_version_flag("--version", "rdmatrace " RDMATRACE_VERSION);
  app.require_subcommand(1);
  return {add_record(app), add_top(app),     add_analyze(app), add_dump(app),
          add_export(app), add_compare(app), add_doctor(app),  add_generate(app)};
}

CLI::Option* add_kinds(CLI::App& app, const std::string& name, std::set<std::string>& target,
                       const std::string& help, bool any) {
  Words words = all_kinds();
  if (any) words.emplace_back("any");
  const auto take = [&target](const Words& given) {
    const bool all = std::find(given.begin(), given.end(), "any") != given.end();
    for (const std::string& kind : all ? all_kinds() : given) target.insert(kind);
  };
  return app.add_option_function<Words>(name, take, help)
      ->type_name(any ? "KIND|any" : "KIND")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(CLI::IsMember(words).description(""));
}

void add_check_options(CLI::App& app, CheckOptions& options) {
  add_duration(app, "--slow", options.slow, "One teardown call this long is slow (default 800ms)");
  add_kinds(app, "--only", options.only, "Report only this kind of finding; may be repeated");
  add_kinds(app, "--skip", options.skip, "Do not report this kind");
  add_kinds(app, "--require", options.require, "Fail if this check could not run");
  app.add_option_function<std::string>(
         "--baseline",
         [&options](const std::string& path) { options.baseline = read_baseline(path); },
         "Count only what is new for each test, against an earlier analyze --json")
      ->type_name("FILE");
}

CLI::Option* add_levels(CLI::App& command, ProbeOptions& options) {
  CLI::Option* light =
      command.add_flag("--light", options.light, "Put no probe on the path of healthy I/O");
  command.add_flag(
      "--pin-modules", options.pin_modules,
      "Use cheaper probes on the I/O path, which keep the drivers from being unloaded");
  return light;
}

void add_btf(CLI::App& command, std::string& path) {
  command
      .add_option("--btf", path,
                  "Types for a kernel or modules that carry none: a BTF file, or a folder like "
                  "/sys/kernel/btf")
      ->type_name("PATH");
}

void add_debuginfo(CLI::App& command, std::string& path) {
  command
      .add_option(
          "--debuginfo", path,
          "Give stacks their source lines: a build tree, a vmlinux, or a folder of debug files")
      ->type_name("PATH");
}

void add_test(CLI::App& app, std::string& test) {
  app.add_option(
         "--test", test,
         "Only this blktests test: nvme/008, or one run of it, as nvme/008:file or nvme/008:2")
      ->type_name("TEST");
}

void add_selection(CLI::App& app, Selection& selection) {
  add_test(app, selection.test);
  add_duration(app, "--since", selection.since,
               "Only events from this time, as the first column of dump has it");
  add_duration(app, "--until", selection.until, "Only events up to this time");
}

}  // namespace rdmatrace
