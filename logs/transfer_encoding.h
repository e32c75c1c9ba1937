// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>

namespace rdmatrace {

// Decodes the paragraphs that are quoted-printable or base64, and leaves the others. A file may
// hold several mails, or a body without its headers, so each paragraph is judged by itself.
std::string undo_transfer_encoding(std::string_view text);

}  // namespace rdmatrace
