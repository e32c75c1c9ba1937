// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/settings.h"
#include "cli/recording/profiles.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderSettings, KeysAreMasked) {
  EXPECT_EQ(without_secrets(recording_profiles(),
                            "-S DHHC-1:00:a/b+=: -C 'DHHC-1:01:c:' k=NVMeTLSkey-1:01:d:,x=1"),
            "-S DHHC-1:... -C 'DHHC-1:...' k=NVMeTLSkey-1:...,x=1");
  const OwnedEvent event =
      environment_event(recording_profiles(), {"nvme", "connect", "-S", "DHHC-1:00:abc:"}, false);
  EXPECT_EQ(event.view().text(event.view().as<event::Environment>()->command),
            "nvme connect -S DHHC-1:...");
}

TEST(LoaderSettings, OnlyNamedFilesAreReadAndOnlyChangesAreRepeated) {
  const Folder root;
  for (const char* secret :
       {"sys/class/nvme/nvme0/dhchap_secret", "sys/class/nvme/nvme0/dhchap_ctrl_secret",
        "sys/class/nvme/nvme0/tls_key", "sys/kernel/config/nvmet/hosts/h/dhchap_key",
        "sys/kernel/config/nvmet/subsystems/s/allowed_hosts/h/dhchap_key"}) {
    root.write(secret, "secret\n");
  }
  root.write("sys/class/nvme/nvme0/transport", "rdma\n");
  root.write("sys/class/nvme/nvme0/state", "live\n");
  root.write("sys/class/nvme/nvme1/transport", "pcie\n");
  root.write("sys/class/nvme/nvme1/state", "live\n");
  root.write("sys/kernel/config/nvmet/subsystems/s/namespaces/1/device_path", "/image\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gids/0", "fe80::1\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gids/1", "0000:0000\n");
  root.write("sys/class/infiniband/rxe0/ports/1/gid_attrs/ndevs/0", "eth0\n");
  root.write("sys/class/net/eth0/mtu", "9000\n");
  root.link("sys/class/infiniband/rxe0/device/driver", "../drivers/some_driver");

  Strings seen;
  Settings settings(recording_profiles(), root.path(), [&](const OwnedEvent& event) {
    const event::Setting& setting = *event.view().as<event::Setting>();
    const auto text = [&](rt_text field) { return std::string(text_of(setting, field)); };
    seen.push_back(text(setting.scope) + " " + text(setting.key) + "=" + text(setting.value));
  });
  settings.read_devices(RT_AT_START);
  settings.read_profiles(RT_AT_START);
  EXPECT_EQ(std::exchange(seen, {}),
            (Strings{"device/rxe0 driver=some_driver", "device/rxe0/1 gid0=fe80::1",
                     "device/rxe0/1 netdev=eth0", "device/rxe0/1 mtu=9000", "nvme/nvme0 state=live",
                     "nvmet/s/1 device_path=/image"}));
  root.write("sys/class/nvme/nvme0/state", "resetting\n");
  settings.read_devices(RT_AT_END);
  settings.read_profiles(RT_AT_END);
  EXPECT_EQ(seen, Strings{"nvme/nvme0 state=resetting"});
}

}  // namespace
}  // namespace rdmatrace::test
