// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <bpf/btf.h>
#include <fmt/format.h>
#include <zlib.h>

#include <filesystem>
#include <set>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/doctor.h"
#include "cli/recording/profiles.h"
#include "loader/kernel/survey.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

const std::string kConfig =
    "CONFIG_BPF_SYSCALL=y\nCONFIG_BPF_EVENTS=y\nCONFIG_PERF_EVENTS=y\nCONFIG_KPROBES=y\n"
    "CONFIG_KRETPROBES=y\nCONFIG_KPROBE_EVENTS=y\n";

// A made-up machine with everything built in, on which root can record.
class Doctor : public testing::Test {
 protected:
  Doctor() {
    set_user(0, "000001ffffffffff");
    root_.write("proc/self/uid_map", "         0          0 4294967295\n");
    root_.write("proc/filesystems", "nodev\tsysfs\nnodev\ttracefs\n");
    root_.write("sys/kernel/tracing/trace", "");
    root_.write("sys/kernel/tracing/kprobe_events", "");
    root_.write("boot/config-1.2.3", kConfig);
    root_.write("dev/kmsg", "");
    set_rxe_member("page_info");
    set_symbols({});
  }

  void set_user(int id, const std::string& capabilities) {
    root_.write(
        "proc/self/status",
        fmt::format("Name:\tx\nUid:\t{0}\t{0}\t{0}\t{0}\nCapEff:\t{1}\n", id, capabilities));
  }

  void set_rxe_member(const char* member) {
    const std::unique_ptr<btf, decltype(&btf__free)> types(btf__new_empty(), btf__free);
    const int number = btf__add_int(types.get(), "int", 4, 0);
    btf__add_struct(types.get(), "rxe_mr", 4);
    btf__add_field(types.get(), member, number, 0, 0);
    uint32_t size = 0;
    const void* bytes = btf__raw_data(types.get(), &size);
    root_.write("sys/kernel/btf/vmlinux", {static_cast<const char*>(bytes), size});
  }

  // `missing` names hooks or whole modules. `loaded` is a module, and has no BTF.
  void set_symbols(const std::set<std::string_view>& missing, const std::string& loaded = "") {
    std::string symbols;
    for (const HookInfo& hook : all_hooks()) {
      if (hook.symbols.empty() || missing.contains(hook.name) || missing.contains(hook.module))
        continue;
      symbols += fmt::format("0000000000000000 t {}{}\n", split(hook.symbols, " ").front(),
                             hook.module == loaded ? "\t[" + loaded + "]" : "");
    }
    root_.write("proc/kallsyms", symbols);
    if (!loaded.empty()) root_.write("sys/module/" + loaded + "/initstate", "live\n");
  }

  void remove(const std::string& name) { std::filesystem::remove(root_.path() / name); }
  Survey survey() const {
    return survey_machine(recording_profiles(), root_.path(), "1.2.3", page_size_);
  }
  Json json() const { return Json::parse(doctor_json(survey())); }

  // The verdict, then each requirement that is not simply met.
  std::string complaints() const {
    const Json answer = json();
    std::string text = answer["verdict"];
    for (const Json& requirement : answer["requirements"]) {
      if (requirement["status"] == "ok") continue;
      text += fmt::format("; {} {}: {}", requirement.value("status", ""),
                          requirement.value("name", ""), requirement.value("fix", ""));
    }
    return text;
  }

  std::string forecast(const std::string& kind) const {
    const Json answer = json();
    for (const Json& check : answer["checks"]) {
      if (check["kind"] == kind) return check.value("status", "") + " " + check.value("reason", "");
    }
    return "";
  }

  Folder root_;
  size_t page_size_ = 4096;
};

TEST_F(Doctor, AHealthyMachineIsReady) {
  EXPECT_EQ(complaints(), "ready");
  EXPECT_EQ(json()["checks"].size(), all_kinds().size());
  EXPECT_EQ(forecast("slow-teardown"), "runs ");
  EXPECT_EQ(forecast("stale-rkey"), "rxe_only ");
  EXPECT_TRUE(doctor_text(survey()).starts_with("Recording can work here.\nLinux 1.2.3, 4 KiB"));
}

TEST_F(Doctor, TellsAUserFromAContainersRoot) {
  set_user(1000, "0000000000000000");
  EXPECT_EQ(complaints(), "blocked; obstacle privileges: run it with sudo; `analyze` needs none");
  EXPECT_EQ(forecast("slow-teardown"), "runs ");
  const std::string confined =
      "blocked; obstacle privileges: record on the host, or in a container with --privileged "
      "--pid=host --userns=host --network=host -v /lib/modules:/lib/modules:ro";
  set_user(0, "00000000a80425fb");
  EXPECT_EQ(complaints(), confined);
  set_user(0, "000001ffffffffff");
  root_.write("proc/self/uid_map", "         0       1000          1\n");
  EXPECT_EQ(complaints(), confined);
}

TEST_F(Doctor, NamesEveryObstacleAtOnce) {
  root_.write("sys/kernel/security/lockdown", "none integrity [confidentiality]\n");
  root_.write("proc/sys/kernel/ftrace_enabled", "0\n");
  remove("sys/kernel/btf/vmlinux");
  remove("dev/kmsg");
  const std::string text = doctor_text(survey());
  EXPECT_TRUE(text.starts_with("Recording cannot work: 4 obstacles.")) << text;
  for (const char* fix : {"lockdown=integrity", "echo 1 > /proc/sys/kernel/ftrace_enabled",
                          "CONFIG_DEBUG_INFO_BTF=y", "--device /dev/kmsg"}) {
    EXPECT_TRUE(contains(text, fix)) << fix;
  }
  EXPECT_EQ(first_wide_line(text), "");
}

TEST_F(Doctor, TracefsNeedNotBeMountedButMustHaveKprobes) {
  const std::string blocked =
      "blocked; obstacle tracefs: boot a kernel built with CONFIG_KPROBE_EVENTS=y";
  root_.write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
  remove("sys/kernel/tracing/kprobe_events");
  EXPECT_EQ(complaints(), blocked);
  remove("sys/kernel/tracing/trace");
  EXPECT_EQ(complaints(), "ready");
  root_.write("proc/filesystems", "nodev\tsysfs\n");
  EXPECT_EQ(complaints(), blocked);
}

TEST_F(Doctor, WhatCannotBeSeenIsNotCalledFine) {
  remove("boot/config-1.2.3");
  EXPECT_EQ(complaints(), "unsure; unknown options: run: modprobe configs");
  remove("sys/kernel/tracing/kprobe_events");
  remove("sys/kernel/tracing/trace");
  EXPECT_TRUE(complaints().starts_with("unsure; unknown lockdown: run: mount")) << complaints();
}

TEST_F(Doctor, TheRunningKernelsOwnConfigurationComesFirst) {
  gzFile file = gzopen((root_.path() / "proc/config.gz").c_str(), "wb");
  gzputs(file, kConfig.substr(0, kConfig.find("CONFIG_KRET")).c_str());
  gzputs(file, "# CONFIG_KPROBE_EVENTS is not set\n");
  gzclose(file);
  EXPECT_EQ(complaints(),
            "blocked; obstacle options: boot a kernel built with CONFIG_KRETPROBES=y "
            "CONFIG_KPROBE_EVENTS=y");
}

TEST_F(Doctor, HiddenAddressesAreOnlyAWarning) {
  root_.write("proc/sys/kernel/kptr_restrict", "2\n");
  EXPECT_EQ(complaints(), "ready; warning symbols: run: sysctl kernel.kptr_restrict=1");
}

TEST_F(Doctor, AMissingSymbolCostsOnlyItsChecks) {
  set_symbols({"mr_pool_get", "rdma_rxe"});
  EXPECT_EQ(forecast("mr-pool-empty"), "cannot_run ib_core has no symbol ib_mr_pool_get");
  EXPECT_EQ(forecast("mr-pool-failure"), "runs ");
  EXPECT_EQ(forecast("stale-rkey"), "cannot_run rxe, siw and mlx5 only");
  set_symbols({"ib_core"});
  EXPECT_EQ(forecast("mr-pool-failure"), "cannot_run this kernel has no ib_core");
  EXPECT_TRUE(contains(complaints(), "warning modules: install")) << complaints();
}

TEST_F(Doctor, AModuleWithoutTypesLeavesItsChecksInDoubt) {
  set_symbols({}, "nvme_rdma");
  EXPECT_EQ(forecast("command-timeout"), "unsure nvme_rdma has no BTF");
  EXPECT_EQ(forecast("mr-pool-failure"), "runs ");
  EXPECT_TRUE(contains(complaints(), "CONFIG_DEBUG_INFO_BTF_MODULES=y")) << complaints();
}

TEST_F(Doctor, NamesOfedAndDocaAndSaysHowToGetTheirTypes) {
  const auto ofed = [&] {
    const Requirement last = survey().requirements.back();
    return last.name == "ofed" ? last.detail + ". " + last.fix : "";
  };
  set_symbols({}, "ib_core");
  root_.write("sys/module/mlx_compat/holders/mlx5_core", "");
  EXPECT_EQ(ofed(), "");

  root_.write("sys/module/mlx_compat/holders/ib_core", "");
  root_.write("sys/module/mlx5_core/version", "24.10-1.1.4\n");
  EXPECT_TRUE(ofed().starts_with("MLNX_OFED (driver 24.10-1.1.4) has replaced")) << ofed();
  EXPECT_TRUE(complaints().starts_with("ready; warning modules: see `ofed`; warning ofed: "));
  for (const char* step : {"debuginfo", "pahole --btf_encode_detached=types/", "--btf types"})
    EXPECT_TRUE(contains(ofed(), step)) << step;

  root_.write("opt/mellanox/doca/tools/doca-kernel-support", "");
  root_.write("var/lib/dkms/mlnx-ofed-kernel/24.10/source", "");
  EXPECT_TRUE(ofed().starts_with("DOCA (driver")) << ofed();
  EXPECT_TRUE(contains(doctor_text(survey()), "/var/lib/dkms/mlnx-ofed-kernel;"));
  EXPECT_EQ(first_wide_line(doctor_text(survey())), "");

  root_.write("sys/kernel/btf/ib_core", "types");
  EXPECT_TRUE(contains(ofed(), "they have BTF")) << ofed();
  EXPECT_EQ(complaints(), "ready");
}

TEST_F(Doctor, KnowsOfedBeforeItIsLoaded) {
  const auto is_ofed = [&](const std::string& dependencies) {
    root_.write("lib/modules/1.2.3/modules.dep", dependencies);
    return examine_ofed(root_.path(), "1.2.3", false).has_value();
  };
  EXPECT_TRUE(
      is_ofed("updates/dkms/ib_cm.ko: updates/dkms/ib_core.ko\n"
              "updates/dkms/ib_core.ko.zst: updates/dkms/mlx_compat.ko.zst\n"));
  EXPECT_FALSE(is_ofed("updates/mlx5_core.ko: updates/mlx_compat.ko\nkernel/ib_core.ko:\n"));
}

TEST_F(Doctor, WarnsOfRxeByItsTypesAndOnlyWithLargePages) {
  for (const auto& [member, kind] :
       {std::pair{"page_list", "lost-page-offset"}, std::pair{"page_info", "mr-page-overrun"},
        std::pair{"map", ""}}) {
    set_rxe_member(member);
    page_size_ = 4096;
    EXPECT_TRUE(json()["known_faults"].empty()) << member;
    page_size_ = 65536;
    const Json faults = json()["known_faults"];
    EXPECT_EQ(faults.empty() ? "" : faults[0].value("kind", "?"), kind);
  }
}

TEST_F(Doctor, ListsDevicesAndKeepsTheirNamesText) {
  root_.write("sys/class/infiniband/mlx5_0/fw_ver", "12.28.2006\n");
  root_.write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "InfiniBand\n");
  root_.link("sys/class/infiniband/mlx5_0/device/driver", "../../bus/pci/drivers/mlx5_core");
  root_.write("sys/class/infiniband/soft/parent", "eth0\n");
  root_.write("sys/class/infiniband/soft/ports/1/gid_attrs/ndevs/0", kHostile);
  const std::string text = doctor_text(survey());
  EXPECT_TRUE(contains(text, "  mlx5_0: mlx5_core, fw 12.28.2006; port 1 InfiniBand\n")) << text;
  EXPECT_EQ(first_unprintable_line(text), "");
  EXPECT_EQ(json()["devices"][1]["driver"], "rdma_rxe");
}

// tests/release pins the other keys; these show only on some machines.
TEST_F(Doctor, ReleasedKeysOfDevicesAndKnownFaultsKeepTheirTypes) {
  root_.write("sys/class/infiniband/rxe0/ports/1/link_layer", "Ethernet\n");
  page_size_ = 65536;
  const Json answer = json();
  for (const char* key :
       {"/devices/0/name", "/devices/0/driver", "/devices/0/firmware", "/devices/0/ports/0/port",
        "/devices/0/ports/0/link_layer", "/devices/0/ports/0/netdev", "/known_faults/0/kind",
        "/known_faults/0/detail", "/known_faults/0/fix"}) {
    EXPECT_TRUE(answer.at(Json::json_pointer(key)).is_string()) << key;
  }
}

TEST_F(Doctor, RefusesAPidNamespaceAsRecordDoes) {
  const auto enter = [&](const std::string& name, const std::string& id) {
    remove("proc/self/ns/" + name);
    root_.link("proc/self/ns/" + name, id);
  };
  const auto refusal = [&] { return error_of([&] { check_kernel(root_.path()); }); };
  for (const char* name : {"pid", "pid_for_children"}) enter(name, "pid:[4026531836]");
  for (const char* name : {"time", "time_for_children"}) enter(name, "time:[4026532200]");
  EXPECT_EQ(complaints() + refusal(), "ready");
  enter("time", "time:[4026531834]");
  EXPECT_EQ(complaints(), "blocked; obstacle namespaces: give unshare --fork");
  for (const char* name : {"pid", "pid_for_children"}) enter(name, "pid:[4026532201]");
  EXPECT_TRUE(contains(complaints(), "--pid=host")) << complaints();
  EXPECT_TRUE(contains(refusal(), "--pid=host")) << refusal();
}

}  // namespace
}  // namespace rdmatrace::test
