// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace::mlx4 {

RecordingProfile recording_profile() {
  return {.frames = {"mlx4"}, .module = "mlx4_ib", .pci_vendor = 0x15b3};
}

}  // namespace rdmatrace::mlx4
