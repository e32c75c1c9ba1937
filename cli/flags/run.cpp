// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/flags/run.h"

#include "base/console.h"
#include "cli/flags/flags.h"

namespace rdmatrace {

int run(int argc, char** argv) {
  CLI::App app;
  const std::vector<Command> commands = add_commands(app);

  // CLI11 would go on to read the words of the traced command as lists and subcommands.
  char** const end = argv + argc;
  const bool records = argc > 1 && std::string_view(argv[1]) == "record";
  char** const dashes = records ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    for (const Command& command : commands) {
      if (*command.flags) return command.run(dashes == end ? Words() : Words(dashes + 1, end));
    }
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::Error& error) {
    const auto given = app.get_subcommands();
    print_error(
        Error(error.what(),
              "see rdmatrace " + (given.empty() ? "" : given[0]->get_name() + " ") + "--help"));
  } catch (const Error& error) {
    print_error(error);
  } catch (const std::bad_alloc&) {
    print_error(Error("out of memory", "try a machine with more"));
  } catch (const std::exception& error) {
    print_error(Error(std::string("unexpected failure: ") + error.what(),
                      "report this as a bug, with the command and its input"));
  }
  return records ? kRecordFailed : kCannotAnalyze;
}

}  // namespace rdmatrace
