// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe, the software RoCE driver.
#pragma once

#include "analyzers/model/driver.h"

namespace rdmatrace::rxe {

const Driver& driver();
WordingTable wordings();

}  // namespace rdmatrace::rxe
