// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "cli/generate/usage.h"

namespace rdmatrace {
namespace {

// It does without the bash-completion package, and uses it for a traced command if it is there.
constexpr std::string_view kBashCompletion = R"bash(
_rdmatrace_offer() {
    local kind=$1 head= word
    shift
    case $kind in
    files) compopt -o default ;;
    command)
        if declare -F _command_offset >/dev/null; then
            _command_offset "$1"
        elif ((COMP_CWORD == $1)) && [[ $current != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        else
            compopt -o default
        fi
        ;;
    words | word_list)
        [[ $kind == word_list && $current == *,* ]] && head=${current%,*},
        for word; do
            [[ $head$word == "$current"* ]] && COMPREPLY+=("$head$word")
        done
        ;;
    esac
    return 0
}

_rdmatrace() {
    local current=$2 previous=${COMP_WORDS[COMP_CWORD - 1]} command= options= operand= i
    COMPREPLY=()
    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
    # bash makes three words of --option=value.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    _rdmatrace_describe
    if [[ $operand == command ]]; then
        for ((i = 2; i < COMP_CWORD; i++)); do
            if [[ ${COMP_WORDS[i]} == -- ]]; then
                _rdmatrace_offer command $((i + 1))
                return
            fi
        done
        operand="words $options"
    fi
    _rdmatrace_value && return
    if [[ $current == -* ]]; then
        _rdmatrace_offer words $options
    else
        _rdmatrace_offer $operand
    fi
}

complete -F _rdmatrace rdmatrace
)bash";

std::string bash_offer(const Usage::Option& option) {
  switch (option.offer) {
    case Usage::Offer::files: return "files";
    case Usage::Offer::command: return "command";
    case Usage::Offer::words: return fmt::format("words {}", fmt::join(option.words, " "));
    case Usage::Offer::word_list: return fmt::format("word_list {}", fmt::join(option.words, " "));
    case Usage::Offer::nothing: break;
  }
  return "nothing";
}

std::string bash_description(const std::string& name, const Usage& usage) {
  std::vector<std::string> names;
  for (const Usage::Option& option : usage.options) {
    names.insert(names.end(), option.names.begin(), option.names.end());
  }
  std::string operand = usage.operands.empty() ? "words" : bash_offer(usage.operands.front());
  for (const Usage& command : usage.commands) operand += " " + command.name;
  return fmt::format("    '{}') options='{}' operand='{}' ;;\n", name, fmt::join(names, " "),
                     operand);
}

// In single quotes.
std::string zsh_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

// _arguments and _describe give these characters a meaning.
std::string zsh_prose(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') safe += '\\';
    safe += c == '\n' ? ' ' : c;
  }
  return safe;
}

std::string zsh_value(const Usage::Option& option) {
  const std::string words = fmt::format("{}", fmt::join(option.words, " "));
  const std::string label = ":" + zsh_prose(option.value) + ":";
  switch (option.offer) {
    case Usage::Offer::files: return label + "_files";
    case Usage::Offer::command: return "::" + label + " _normal";
    case Usage::Offer::words: return label + "(" + words + ")";
    case Usage::Offer::word_list: return label + "_sequence compadd - " + words;
    case Usage::Offer::nothing: break;
  }
  return label + " ";
}

std::string zsh_arguments(const Usage& usage) {
  std::string text;
  const auto add = [&](const std::string& spec) { text += " \\\n      " + zsh_word(spec); };
  for (const Usage::Option& option : usage.options) {
    const bool flag = option.value.empty();
    for (const std::string& name : option.names) {
      const char* joint = name.starts_with("--") ? "=" : "+";
      add(fmt::format("{}{}{}[{}]{}", option.offer == Usage::Offer::word_list ? "*" : "", name,
                      flag ? "" : joint, zsh_prose(option.help), flag ? "" : zsh_value(option)));
    }
  }
  for (const Usage::Option& operand : usage.operands) {
    add((operand.many ? "*" : "") + zsh_value(operand));
  }
  return text;
}

}  // namespace

std::string bash_completion(const Usage& program) {
  std::string descriptions = bash_description("", program);
  std::map<std::string, std::vector<std::string>> options_by_offer;
  for (const Usage& command : program.commands) {
    descriptions += bash_description(command.name, command);
    for (const Usage::Option& option : command.options) {
      if (option.value.empty()) continue;
      for (const std::string& name : option.names) {
        options_by_offer[bash_offer(option)].push_back(command.name + ":" + name);
      }
    }
  }
  std::string values;
  for (const auto& [offer, options] : options_by_offer) {
    values += fmt::format("    {}) _rdmatrace_offer {} ;;\n", fmt::join(options, " | "), offer);
  }
  return fmt::format(
      "# Made by `rdmatrace generate bash`.\n\n"
      "_rdmatrace_describe() {{\n    case $command in\n{}    esac\n}}\n\n"
      "_rdmatrace_value() {{\n    case $command:$previous in\n{}    *) return 1 ;;\n    "
      "esac\n}}\n{}",
      descriptions, values, kBashCompletion);
}

std::string zsh_completion(const Usage& program) {
  std::string commands;
  std::string cases;
  for (const Usage& command : program.commands) {
    commands += "  " + zsh_word(command.name + ":" + zsh_prose(command.help)) + "\n";
    cases +=
        fmt::format("  {})\n    _arguments -S{}\n    ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(
      "#compdef rdmatrace\n# Made by `rdmatrace generate zsh`.\n\n"
      "local -a subcommands=(\n{}"
      ")\n\n"
      "if ((CURRENT == 2)); then\n"
      "  _arguments{} \\\n      ':COMMAND:{{_describe command subcommands}}'\n"
      "  return\nfi\n\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      commands, zsh_arguments(program), cases);
}

}  // namespace rdmatrace
