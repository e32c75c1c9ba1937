// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "traces/scrub/scrubber.h"

namespace rdmatrace {

// Scrubber::study, and before it the names that a line has by the protocols' wordings.
void study_with_wordings(Scrubber& scrubber, Event event);

}  // namespace rdmatrace
