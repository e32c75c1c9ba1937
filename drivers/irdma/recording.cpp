// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace::irdma {

RecordingProfile recording_profile() {
  return {.frames = {"irdma"}, .module = "irdma", .pci_vendor = 0x8086};
}

}  // namespace rdmatrace::irdma
