// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/dump.h"
#include "cli/flags/flags.h"

namespace rdmatrace {
namespace {

void parse_qp(const std::string& text, DumpOptions& options) {
  const size_t slash = text.rfind('/');
  if (slash == 0 || !CLI::detail::lexical_cast(text.substr(slash + 1), options.qp_num.emplace()))
    throw Error("--qp '" + text + "' names no QP", "write it like --qp 17 or --qp mlx5_0/17");
  if (slash != std::string::npos) options.qp_device = text.substr(0, slash);
}

}  // namespace

Command add_dump(CLI::App& app) {
  const auto shared = std::make_shared<DumpOptions>();
  DumpOptions& options = *shared;
  CLI::App* command = app.add_subcommand("dump", "List the events of traces");
  command->add_option("files", options.files, "Traces, or - for stdin")->required();
  command->add_flag("--json", options.json, "Print one JSON object a line");
  command
      ->add_option_function<std::string>(
          "--qp", [&options](const std::string& text) { parse_qp(text, options); },
          "Only the life of the QP with this number, on any device or on that one")
      ->type_name("[DEVICE/]N");
  command
      ->add_option("--rkey", options.rkey, "Only the life of the MR with this key, such as 0x1a2b")
      ->type_name("KEY");
  add_selection(*command, options.selection);
  return {command, [shared](const Words&) { return dump(*shared); }};
}

}  // namespace rdmatrace
