// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// Says why a request's own buffer was refused. False if no probe has shown such a buffer.
bool explain_local_key(Finding& finding, const Model& model, const Scene& scene);

}  // namespace rdmatrace
