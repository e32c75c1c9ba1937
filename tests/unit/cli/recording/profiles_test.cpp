// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/profiles.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(RecordingProfiles, EachIsWholeWhereItsPartsDependOnEachOther) {
  for (const RecordingProfile& profile : recording_profiles()) {
    SCOPED_TRACE(std::string(profile.transport) + std::string(profile.module));
    const bool finds_disks =
        profile.serves_disk || !profile.scsi_driver.empty() || !profile.mount_option.empty();
    EXPECT_EQ(finds_disks, !profile.transport.empty());
    EXPECT_EQ(static_cast<bool>(profile.exported_nodes), !profile.target.empty());
    EXPECT_TRUE(!profile.module.empty() ||
                (profile.known_ops.empty() && !profile.owns_device && !profile.survey));
    for (const auto& [hook, name] : profile.known_ops) EXPECT_TRUE(is_driver_op(hook)) << name;
  }
}

TEST(RecordingProfiles, ASoftwareDeviceHasOneOwner) {
  const Folder sys;
  const auto owners = [&](const std::string& type, bool has_parent) {
    sys.write(type + "/node_type", type);
    if (has_parent) sys.write(type + "/parent", "eth0");
    std::string modules;
    for (const RecordingProfile& profile : recording_profiles()) {
      if (profile.owns_device && profile.owns_device(sys.path() / type)) modules += profile.module;
    }
    return modules;
  };
  EXPECT_EQ(owners("1: CA", false) + owners("4: RNIC", false), "");
  EXPECT_EQ(owners("1: CA", true), "rdma_rxe");
  EXPECT_EQ(owners("4: RNIC", true), "siw");
}

}  // namespace
}  // namespace rdmatrace::test
