// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/settings.h"
#include "protocols/recording_registry.h"

namespace rdmatrace::iser {

RecordingProfile recording_profile() {
  return {
      .read_settings =
          [](Settings& settings) {
            settings.read_parameters("ib_iser", "always_register max_sectors pi_enable");
          },
      .frames = {"iser"},
      .transport = "iSER",
      .scsi_driver = "iscsi_iser",
  };
}

}  // namespace rdmatrace::iser
