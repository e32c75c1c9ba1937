// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/driver_resources.h"

namespace rdmatrace {

void post_driver_resources(const RecordingProfiles& profiles, const Path& root,
                           rt_occasion occasion, const Post& post) {
  for (const Path& device : list_directory(root / "sys/class/infiniband")) {
    for (const RecordingProfile& profile : profiles) {
      if (!profile.read_resources) continue;
      for (Builder<event::DriverResource>& row : profile.read_resources(root, device)) {
        row->occasion = occasion;
        row.set(&event::DriverResource::device, device.filename().string());
        post(std::move(row));
      }
    }
  }
}

}  // namespace rdmatrace
