// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace::smb {

RecordingProfile recording_profile() { return {.frames = {"smb"}}; }

}  // namespace rdmatrace::smb
