// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <algorithm>

#include "base/console.h"
#include "base/strings.h"
#include "cli/flags/flags.h"
#include "cli/generate/usage.h"

namespace rdmatrace {
namespace {

// The name of a value says what it is: FILE, KIND, or words joined by '|'.
void choose_offer(Usage::Option& option) {
  using Offer = Usage::Offer;
  const Words paths{"FILE", "PATH", "DIR", "FOLDER"};
  if (option.value.starts_with("KIND")) {
    option.offer = Offer::word_list;
    option.words = all_kinds();
    if (option.value.ends_with("|any")) option.words.emplace_back("any");
  } else if (contains(option.value, "|")) {
    option.offer = Offer::words;
    for (const std::string_view word : split(option.value, "|")) option.words.emplace_back(word);
  } else if (option.value == "COMMAND") {
    option.offer = Offer::command;
  } else if (option.names.empty() || std::count(paths.begin(), paths.end(), option.value) != 0) {
    option.offer = Offer::files;
  }
}

Usage::Option usage_of(const CLI::Option& source) {
  Usage::Option option;
  for (const std::string& name : source.get_snames()) option.names.push_back("-" + name);
  for (const std::string& name : source.get_lnames()) option.names.push_back("--" + name);
  if (source.get_items_expected_max() > 0) {
    const std::string type = source.get_type_name();
    option.value = type.substr(0, type.find(':'));
  }
  if (option.names.empty() && option.value == "TEXT") {
    option.value = source.get_name() == "files" ? "file" : source.get_name();
    for (char& letter : option.value) letter = static_cast<char>(std::toupper(letter));
  }
  option.help = source.get_description();
  option.required = source.get_required();
  option.many = option.names.empty() && source.get_items_expected_max() > 1;
  choose_offer(option);
  return option;
}

Usage usage_of(const CLI::App& app) {
  Usage usage{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;  // hidden
    (option->nonpositional() ? usage.options : usage.operands).push_back(usage_of(*option));
  }
  for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; })) {
    usage.commands.push_back(usage_of(*command));
  }
  return usage;
}

}  // namespace

Command add_generate(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("generate", "Print the manual page, or a shell's completion");
  const CLI::Option* what = command->add_option("what")
                                ->description("The manual page, or which shell")
                                ->type_name("man|bash|zsh")
                                ->check(CLI::IsMember({"man", "bash", "zsh"}).description(""))
                                ->required();
  return {command, [&app, what](const Words&) {
            const Usage usage = usage_of(app);
            const auto name = what->as<std::string>();
            write_stdout(name == "man"    ? manual_page(usage, RDMATRACE_VERSION)
                         : name == "bash" ? bash_completion(usage)
                                          : zsh_completion(usage));
            return 0;
          }};
}

}  // namespace rdmatrace
