// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <set>

#include "cli/recording/profiles.h"
#include "loader/sources/settings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

class LoaderSettings : public testing::Test {
 protected:
  // What was posted since the last call, but for the readers' pids.
  Strings news() { return std::exchange(seen_, {}); }

  void take(const OwnedEvent& event) {
    const event::Setting& setting = *event.view().as<event::Setting>();
    const auto text = [&](rt_text field) { return std::string(text_of(setting, field)); };
    if (text(setting.scope) == "recorder" && text(setting.key) == "reader") {
      readers_.push_back(std::stoi(text(setting.value)));
      if (on_reader_) on_reader_();
    } else {
      seen_.push_back(text(setting.scope) + " " + text(setting.key) + "=" + text(setting.value));
    }
  }

  Folder root_;
  Strings seen_;
  std::vector<pid_t> readers_;
  std::function<void()> on_reader_;
  Settings settings_{recording_profiles(), root_.path(),
                     [this](const OwnedEvent& event) { take(event); }};
};

TEST_F(LoaderSettings, KeysAreMasked) {
  EXPECT_EQ(without_secrets(recording_profiles(),
                            "-S DHHC-1:00:a/b+=: -C 'DHHC-1:01:c:' k=NVMeTLSkey-1:01:d:,x=1"),
            "-S DHHC-1:... -C 'DHHC-1:...' k=NVMeTLSkey-1:...,x=1");
  const OwnedEvent event =
      environment_event(recording_profiles(), {"nvme", "connect", "-S", "DHHC-1:00:abc:"}, {});
  EXPECT_EQ(event.view().text(event.view().as<event::Environment>()->command),
            "nvme connect -S DHHC-1:...");
}

TEST_F(LoaderSettings, OnlyNamedFilesAreReadAndOnlyChangesAreRepeated) {
  for (const char* secret :
       {"sys/class/nvme/nvme0/dhchap_secret", "sys/class/nvme/nvme0/dhchap_ctrl_secret",
        "sys/class/nvme/nvme0/tls_key", "sys/kernel/config/nvmet/hosts/h/dhchap_key",
        "sys/kernel/config/nvmet/subsystems/s/allowed_hosts/h/dhchap_key"}) {
    root_.write(secret, "secret\n");
  }
  root_.write("sys/class/nvme/nvme0/transport", "rdma\n");
  root_.write("sys/class/nvme/nvme0/state", "live\n");
  root_.write("sys/class/nvme/nvme1/transport", "pcie\n");
  root_.write("sys/class/nvme/nvme1/state", "live\n");
  root_.write("sys/kernel/config/nvmet/subsystems/s/namespaces/1/device_path", "/image\n");
  root_.write("sys/class/infiniband/rxe0/ports/1/gids/0", "fe80::1\n");
  root_.write("sys/class/infiniband/rxe0/ports/1/gids/1", "0000:0000\n");
  root_.write("sys/class/infiniband/rxe0/ports/1/gid_attrs/ndevs/0", "eth0\n");
  root_.write("sys/class/net/eth0/mtu", "9000\n");
  root_.link("sys/class/infiniband/rxe0/device/driver", "../drivers/some_driver");

  settings_.read_devices(RT_AT_START);
  settings_.read_profiles(RT_AT_START);
  EXPECT_EQ(news(), (Strings{"device/rxe0 driver=some_driver", "device/rxe0/1 gid0=fe80::1",
                             "device/rxe0/1 netdev=eth0", "device/rxe0/1 mtu=9000",
                             "nvme/nvme0 state=live", "nvmet/s/1 device_path=/image"}));
  root_.write("sys/class/nvme/nvme0/state", "resetting\n");
  settings_.read_devices(RT_AT_END);
  settings_.read_profiles(RT_AT_END);
  EXPECT_EQ(news(), Strings{"nvme/nvme0 state=resetting"});
}

TEST_F(LoaderSettings, ADevicesOwnCountersAreReadToo) {
  root_.write("sys/class/infiniband/a/hw_counters/ip4RetransSegs", "3\n");
  root_.write("sys/class/infiniband/a/ports/1/hw_counters/out_of_buffer", "4\n");
  settings_.read_devices(RT_AT_START);
  EXPECT_EQ(news(),
            (Strings{"device/a/counters ip4RetransSegs=3", "device/a/1/counters out_of_buffer=4"}));
}

TEST_F(LoaderSettings, ANewDeviceIsReadAloneEvenIfRenamed) {
  root_.write("sys/class/infiniband/old/fw_ver", "1\n");
  settings_.read_devices(RT_AT_START);
  news();
  for (const std::string name : {"old", "new", "renamed"})
    root_.write("sys/class/infiniband/" + name + "/fw_ver", "2\n");
  settings_.read_device("new", RT_AT_CHANGE);
  EXPECT_EQ(news(), Strings{"device/new fw_ver=2"});
  settings_.read_device("as_born", RT_AT_CHANGE);
  EXPECT_EQ(news(), Strings{"device/renamed fw_ver=2"});
}

TEST_F(LoaderSettings, AReaderIsAnnouncedBeforeItReads) {
  root_.write("sys/class/infiniband/a/fw_ver", "before\n");
  on_reader_ = [&] { root_.write("sys/class/infiniband/a/fw_ver", "after\n"); };
  settings_.read_devices(RT_AT_START);
  EXPECT_EQ(news(), Strings{"device/a fw_ver=after"});
}

// Opening a FIFO that has no writer blocks, as reading a dead adapter's counter does.
TEST_F(LoaderSettings, ASilentDeviceIsLeftToOneReaderThatHoldsNothingOfOurs) {
  root_.write("sys/class/infiniband/sick/fw_ver", "1\n");
  root_.write("sys/class/infiniband/well/hw_counters/sent", "7\n");
  const std::string counter = "sys/class/infiniband/sick/hw_counters/sent";
  const Path fifo = root_.write(counter, "");
  std::filesystem::remove(fifo);
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);

  settings_.read_devices(RT_AT_START);
  const Strings first = news();
  EXPECT_EQ(std::set(first.begin(), first.end()),
            (std::set<std::string>{"device/sick fw_ver=1", "device/well/counters sent=7",
                                   "device/sick answers=no"}));
  ASSERT_EQ(readers_.size(), 2U);
  const pid_t stuck = readers_[0];
  const std::vector<Path> held = list_directory("/proc/" + std::to_string(stuck) + "/fd");
  ASSERT_EQ(held.size(), 1U);
  EXPECT_TRUE(link_name(held[0]).starts_with("socket:"));

  settings_.read_devices(RT_AT_CHANGE);
  EXPECT_EQ(readers_.size(), 3U);
  EXPECT_EQ(news(), Strings{});

  open_file(fifo, O_WRONLY);
  siginfo_t info{};
  ASSERT_EQ(waitid(P_PID, stuck, &info, WEXITED | WNOWAIT), 0);
  std::filesystem::remove(fifo);
  root_.write(counter, "9\n");
  settings_.read_devices(RT_AT_END);
  EXPECT_EQ(news(), (Strings{"device/sick/counters sent=9", "device/sick answers=yes"}));
}

TEST_F(LoaderSettings, ATableOfCxgb4ThatCannotBeOpenedIsNamed) {
  for (const std::string name : {"closed", "open"}) {
    root_.link("sys/devices/" + name + "/driver", "../drivers/cxgb4");
    root_.link("sys/class/infiniband/" + name + "/device", "../../../devices/" + name);
  }
  root_.write("sys/class/infiniband/other/fw_ver", "1\n");
  root_.write("sys/kernel/debug/iw_cxgb4/open/stats", "");
  settings_.read_profiles(RT_AT_START);
  EXPECT_EQ(news(),
            Strings{"device/closed debugfs_stats=cannot be opened: No such file or directory"});
}

}  // namespace
}  // namespace rdmatrace::test
