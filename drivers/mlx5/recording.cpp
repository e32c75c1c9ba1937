// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace::mlx5 {

RecordingProfile recording_profile() { return {.frames = {"mlx5"}, .module = "mlx5_ib"}; }

}  // namespace rdmatrace::mlx5
