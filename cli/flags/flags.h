// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The command line, from which --help, the manual page and the completions are all made.
#pragma once

#include <CLI/CLI.hpp>

#include "base/quantities.h"
#include "cli/reading/selection.h"
#include "cli/support.h"
#include "loader/probes/probe_options.h"

namespace rdmatrace {

using Words = std::vector<std::string>;

struct Command {
  CLI::App* flags;
  // Takes the words behind "--". Returns the exit code, or throws an Error.
  std::function<int(const Words&)> run;
};

// Describes the whole program to `app`.
std::vector<Command> add_commands(CLI::App& app);

Command add_record(CLI::App& app);
Command add_top(CLI::App& app);
Command add_analyze(CLI::App& app);
Command add_dump(CLI::App& app);
Command add_export(CLI::App& app);
Command add_compare(CLI::App& app);
Command add_doctor(CLI::App& app);
Command add_generate(CLI::App& app);

template <typename Target>
CLI::Option* add_duration(CLI::App& app, const std::string& name, Target& target,
                          const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&target](const std::string& text) { target = parse_duration(text); }, help)
      ->type_name("TIME");
}

// With `any`, that word stands for every kind.
CLI::Option* add_kinds(CLI::App& app, const std::string& name, std::set<std::string>& target,
                       const std::string& help, bool any = false);
void add_check_options(CLI::App& app, CheckOptions& options);
// Returns --light.
CLI::Option* add_levels(CLI::App& command, ProbeOptions& options);
void add_btf(CLI::App& command, std::string& path);
void add_debuginfo(CLI::App& command, std::string& path);
void add_test(CLI::App& app, std::string& test);
void add_selection(CLI::App& app, Selection& selection);

}  // namespace rdmatrace
