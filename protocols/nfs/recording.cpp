// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace::nfs {

RecordingProfile recording_profile() {
  return {.frames = {"nfs"}, .transport = "NFS over RDMA", .mount_option = "proto=rdma"};
}

}  // namespace rdmatrace::nfs
