// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

namespace rdmatrace {

// People paste and quote a mail's raw body, without the header that tells its encoding. So each
// paragraph is judged by itself.
void undo_pasted_quoted_printable(std::string& text);

}  // namespace rdmatrace
