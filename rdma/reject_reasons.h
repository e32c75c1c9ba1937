// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the numbers in a refused connection mean.
#pragma once

#include <string>

namespace rdmatrace {

// A status of the IB CM (also RoCE's) if positive, an errno of the iWARP CM if negative.
std::string reject_reason_text(int status);

}  // namespace rdmatrace
