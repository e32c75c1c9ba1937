// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The command line as plain data, and the files that are made from it.
#pragma once

#include <string>
#include <vector>

namespace rdmatrace {

struct Usage {
  // What can be offered for a value.
  enum class Offer { nothing, files, words, word_list, command };

  struct Option {
    std::vector<std::string> names;  // with their dashes; none for an operand
    std::string value;               // such as FILE; empty for a flag
    std::string help;
    bool required = false;
    bool many = false;  // an operand that takes several words
    Offer offer = Offer::nothing;
    std::vector<std::string> words;
  };

  std::string name;
  std::string help;
  std::string footer;
  std::vector<Option> options;
  std::vector<Option> operands;
  std::vector<Usage> commands;
};

std::string manual_page(const Usage& program, const std::string& version);
std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);

}  // namespace rdmatrace
