// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Matches a log line against a wording.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rdmatrace {

enum class Match { no, unfinished, yes };  // unfinished: more text could make it match

// From the start of the text. {name} captures any text, {name:w} a word and {name:d} a number; the
// name may be empty. {{ is a brace. A blank stands for one or more, and a final $ for the end of a
// word.
Match match_pattern(std::string_view pattern, std::string_view text,
                    std::map<std::string, std::string>* values = nullptr);

// Any text that matches has it.
std::string_view longest_word(std::string_view pattern);

}  // namespace rdmatrace
