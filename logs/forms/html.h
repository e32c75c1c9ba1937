// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

namespace rdmatrace {

// A whole page or a mailer's fragment, and not text with a stray tag in it.
bool is_html(std::string_view text);
// The lines that a browser shows, with "> " for each quote. `name` is for the errors.
std::string text_of_html(std::string_view html, const std::string& name);

}  // namespace rdmatrace
