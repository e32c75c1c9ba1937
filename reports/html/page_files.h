// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The files of reports/html/page, as the build embeds them.
#pragma once

#include <string_view>

namespace rdmatrace {

std::string_view page_markup();
// All files of the kind, joined.
std::string_view page_style();
std::string_view page_script();

}  // namespace rdmatrace
