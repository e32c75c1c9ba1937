// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace::smc {

RecordingProfile recording_profile() { return {.frames = {"smc_"}}; }

}  // namespace rdmatrace::smc
