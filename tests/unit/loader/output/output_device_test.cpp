// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/output_device.h"
#include "base/files.h"
#include "cli/recording/profiles.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(OutputDevice, IsFollowedThroughPartitionsAndStacks) {
  const Folder sys;
  sys.write("subsys/nvme0/transport", "rdma\n");
  sys.write("subsys/nvme0n1/nvme0n1p1/partition", "1\n");
  sys.link("subsys/nvme0n1/device", "..");
  sys.link("dm-0/slaves/nvme0n1p1", "../../subsys/nvme0n1/nvme0n1p1");
  sys.write("pci/nvme1/transport", "pcie\n");
  sys.link("pci/nvme1/nvme1n1/device", "..");
  sys.write("host3/scsi_host/host3/proc_name", "ib_srp\n");
  sys.write("host3/target/block/sda/size", "1\n");
  const auto words = [&](const char* disk, const ExportedDisks& exported = {}) {
    return disk_under_test(recording_profiles(), sys.path() / disk, exported);
  };
  EXPECT_EQ(words("dm-0"), "nvme0n1, which is reached by NVMe over RDMA");
  EXPECT_EQ(words("host3/target/block/sda"), "sda, which is reached by SRP");
  EXPECT_EQ(words("pci/nvme1/nvme1n1"), "");
  EXPECT_EQ(words("pci/nvme1/nvme1n1", {{sys.path() / "pci/nvme1/nvme1n1", "the nvme target"}}),
            "nvme1n1, which the nvme target exports");
  sys.write("host4/scsi_host/host4/proc_name", "iscsi_iser\n");
  sys.write("host4/target/block/sdb/size", "1\n");
  EXPECT_EQ(words("host4/target/block/sdb"), "sdb, which is reached by iSER");
  EXPECT_EQ(words("missing"), "");
}

}  // namespace
}  // namespace rdmatrace::test
