// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace::bnxt_re {

RecordingProfile recording_profile() {
  return {.frames = {"bnxt"}, .module = "bnxt_re", .pci_vendor = 0x14e4};
}

}  // namespace rdmatrace::bnxt_re
