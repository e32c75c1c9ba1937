// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/settings.h"
#include "protocols/recording_registry.h"

namespace rdmatrace::srp {

RecordingProfile recording_profile() {
  return {
      .read_settings =
          [](Settings& settings) {
            settings.read_parameters("ib_srp", "ch_count register_always");
          },
      .workqueues = {"srp"},
      .frames = {"srp"},
      .transport = "SRP",
      .scsi_driver = "ib_srp",
  };
}

}  // namespace rdmatrace::srp
