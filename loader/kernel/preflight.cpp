// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/preflight.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/capability.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/archive.h"
#include "base/error.h"
#include "base/strings.h"
#include "loader/kernel/probe_switches.h"

namespace rdmatrace {
namespace {

using Met = Requirement::State;

constexpr const char* kKprobeEvents = "sys/kernel/tracing/kprobe_events";
constexpr const char* kLeaveContainer =
    "record on the host, or in a container with --privileged --pid=host --userns=host "
    "--network=host -v /lib/modules:/lib/modules:ro";

// The words behind `key` on its line of a file such as /proc/self/status.
std::vector<std::string_view> status_words(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with(key)) return split(line.substr(key.size()), " \t");
  }
  return {};
}

Requirement examine_privileges(const Path& root) {
  const char* name = "privileges";
  const std::string status = read_value(root / "proc/self/status");
  const auto capabilities = status_words(status, "CapEff:");
  const auto ids = status_words(status, "Uid:");
  if (capabilities.empty() || ids.size() < 2) {
    return {name, Met::obstacle, "recording needs /proc", "run: mount -t proc proc /proc"};
  }
  if ((parse_number<uint64_t>(capabilities[0], 16).value_or(0) >> CAP_SYS_ADMIN & 1) == 0) {
    if (ids[1] != "0") {
      return {name, Met::obstacle, "recording needs root",
              "run it with sudo; `analyze` needs none"};
    }
    return {name, Met::obstacle, "recording needs CAP_SYS_ADMIN, which this root lacks",
            kLeaveContainer};
  }
  // Only the first user namespace maps every id, and only its capabilities count for BPF.
  const std::string id_map = read_value(root / "proc/self/uid_map");
  if (!id_map.empty() && !id_map.ends_with(" 4294967295")) {
    return {name, Met::obstacle, "recording needs the real root, not that of a user namespace",
            kLeaveContainer};
  }
  return {name, Met::ok, "CAP_SYS_ADMIN"};
}

Requirement examine_namespaces(const Path& root) {
  const char* name = "namespaces";
  const auto id = [&](const std::string& kind) { return link_name(root / "proc/self/ns" / kind); };
  // Probes give the thread ids of the first pid namespace, whose number is part of the kernel's
  // ABI. In any other, a thread that hangs would seem to have ended.
  if (const std::string own = id("pid"); !own.empty() && own != "pid:[4026531836]") {
    return {name, Met::obstacle, "recording cannot see the kernel's threads from a pid namespace",
            kLeaveContainer};
  }
  // Such a process can start no thread, and cannot learn the offset of its own clock.
  for (const std::string kind : {"pid", "time"}) {
    if (id(kind) == id(kind + "_for_children")) continue;
    return {name, Met::obstacle,
            fmt::format("this process has made a {} namespace, but is not in it", kind),
            kind == "pid" ? "leave out unshare's --pid" : "give unshare --fork"};
  }
  return {name, Met::ok, "all threads can be seen"};
}

// 0 if it can be opened.
int error_of_reading(const Path& path) { return open_file(path, O_RDONLY) ? 0 : errno; }

Requirement examine_lockdown(const Path& root) {
  const char* name = "lockdown";
  const std::string modes = read_value(root / "sys/kernel/security/lockdown");
  // Where securityfs is not mounted, tracefs tells: under lockdown it refuses with EPERM.
  const int refusal = error_of_reading(root / kKprobeEvents);
  if (contains(modes, "[confidentiality]") || (modes.empty() && refusal == EPERM)) {
    return {name, Met::obstacle,
            "the kernel is locked down (confidentiality), which forbids kprobes",
            "boot with lockdown=integrity or lockdown=none; Secure Boot may have to be off"};
  }
  if (!modes.empty() || refusal == 0 || !list_directory(root / "sys/kernel/security").empty()) {
    return {name, Met::ok, "does not forbid kprobes"};
  }
  return {name, Met::unknown, "neither securityfs nor tracefs can be read",
          "run: mount -t securityfs none /sys/kernel/security"};
}

Requirement examine_tracefs(const Path& root) {
  const char* name = "tracefs";
  const char* rebuild = "boot a kernel built with CONFIG_KPROBE_EVENTS=y";
  if (!contains(read_file(root / "proc/filesystems").value_or(""), "\ttracefs\n")) {
    return {name, Met::obstacle, "this kernel has no tracefs", rebuild};
  }
  const Path events = root / kKprobeEvents;
  const int refusal = access(events.c_str(), W_OK) == 0 ? 0 : errno;
  if (refusal == 0) return {name, Met::ok, "mounted, with kprobe events"};
  if (refusal == EROFS) {
    return {name, Met::obstacle, "it is mounted read-only",
            "run: mount -o remount,rw /sys/kernel/tracing"};
  }
  if (refusal == EACCES) return {name, Met::unknown, "it is closed to this user", "ask as root"};
  if (path_exists(events.parent_path() / "trace")) {
    return {name, Met::obstacle, "this kernel's tracefs has no kprobe_events", rebuild};
  }
  return {name, Met::ok, "not mounted; record will use a mount of its own"};
}

Requirement examine_options(const Path& root, const std::string& release) {
  const char* name = "options";
  for (const std::string& path : {std::string("proc/config.gz"), "boot/config-" + release,
                                  "lib/modules/" + release + "/config"}) {
    const std::string config = "\n" + read_unpacked(root / path).value_or("");
    if (!contains(config, "\nCONFIG_")) continue;
    std::vector<std::string> missing;
    for (const char* option :
         {"BPF_SYSCALL", "BPF_EVENTS", "PERF_EVENTS", "KPROBES", "KRETPROBES", "KPROBE_EVENTS"}) {
      std::string setting = fmt::format("CONFIG_{}=y", option);
      if (!contains(config, "\n" + setting)) missing.push_back(std::move(setting));
    }
    if (missing.empty()) return {name, Met::ok, "BPF and kprobes are built in"};
    return {name, Met::obstacle, fmt::format("/{} lacks BPF or kprobes", path),
            fmt::format("boot a kernel built with {}", fmt::join(missing, " "))};
  }
  return {name, Met::unknown, "the kernel's configuration is not in /proc, /boot or /lib/modules",
          "run: modprobe configs"};
}

Requirement examine_btf(const Path& root) {
  char first = 0;
  if (read(open_file(root / "sys/kernel/btf/vmlinux", O_RDONLY).get(), &first, 1) == 1) {
    return {"btf", Met::ok, "/sys/kernel/btf/vmlinux"};
  }
  return {"btf", Met::obstacle, "this kernel has no BTF (/sys/kernel/btf/vmlinux)",
          "boot one built with CONFIG_DEBUG_INFO_BTF=y and CONFIG_DEBUG_INFO_BTF_MODULES=y, or "
          "give --btf"};
}

Requirement examine_switches(const Path& root) {
  const char* name = "kprobes";
  const ProbeSwitches switches(root);
  if (const std::string remedy = switches.remedy(); !remedy.empty()) {
    return {name, Met::obstacle, "kprobes are switched off and would see nothing",
            "run: " + remedy};
  }
  if (switches.hidden_by() == 0) return {name, Met::ok, "no switch has turned them off"};
  if (examine_privileges(root).state != Met::ok) {
    return {name, Met::unknown, "their switch in debugfs is closed to this user", "ask as root"};
  }
  return {
      name, Met::obstacle,
      "cannot see whether kprobes are switched on: debugfs: " + error_text(switches.hidden_by()),
      "run: mount -t debugfs none /sys/kernel/debug; in a container, pass that folder in"};
}

Requirement examine_kernel_log(const Path& root) {
  const char* name = "kernel-log";
  const int refusal = error_of_reading(root / "dev/kmsg");
  if (refusal == 0) return {name, Met::ok, "/dev/kmsg"};
  if (refusal != ENOENT && examine_privileges(root).state != Met::ok) {
    return {name, Met::unknown, "/dev/kmsg is closed to this user", "ask as root"};
  }
  return {name, Met::obstacle, "cannot read /dev/kmsg: " + error_text(refusal),
          "in a container, pass it in with --device /dev/kmsg"};
}

Requirement examine_addresses(const Path& root) {
  if (read_value(root / "proc/sys/kernel/kptr_restrict") != "2") {
    return {"symbols", Met::ok, "root can see their addresses"};
  }
  return {"symbols", Met::warning,
          "their addresses are hidden, so the functions of hardware drivers cannot be traced",
          "run: sysctl kernel.kptr_restrict=1"};
}

// Every module of those stacks depends on mlx_compat. What is loaded goes before what is installed.
bool core_is_ofeds(const Path& root, const std::string& release) {
  if (path_exists(root / "sys/module/ib_core"))
    return path_exists(root / "sys/module/mlx_compat/holders/ib_core");
  const std::string dependencies = read_value(root / "lib/modules" / release / "modules.dep");
  for (const std::string_view line : split(dependencies, "\n")) {
    if (contains(line.substr(0, line.find(':')), "/ib_core.ko"))
      return contains(line, "/mlx_compat.ko");
  }
  return false;
}

std::string ofed_title(const Path& root) {
  const std::string name = path_exists(root / "opt/mellanox/doca") ? "DOCA" : "MLNX_OFED";
  const std::string version = read_value(root / "sys/module/mlx5_core/version");
  return version.empty() ? name : fmt::format("{} (driver {})", name, version);
}

std::string ofed_build_tree(const Path& root) {
  for (const char* folder : {"var/lib/dkms/mlnx-ofed-kernel", "var/lib/dkms/mlnx-ofa_kernel"}) {
    if (path_exists(root / folder)) return fmt::format("its DKMS tree, /{}", folder);
  }
  return "its build tree or its debuginfo package";
}

void insist_on(const Requirement& requirement) {
  if (requirement.state == Met::obstacle) throw Error(requirement.detail, requirement.fix);
}

}  // namespace

std::vector<Requirement> examine_requirements(const Path& root, const std::string& release) {
  return {examine_privileges(root), examine_namespaces(root),       examine_lockdown(root),
          examine_tracefs(root),    examine_options(root, release), examine_btf(root),
          examine_switches(root),   examine_kernel_log(root),       examine_addresses(root)};
}

std::optional<Requirement> examine_ofed(const Path& root, const std::string& release,
                                        bool has_types) {
  if (!core_is_ofeds(root, release)) return std::nullopt;
  const std::string detail = ofed_title(root) + " has replaced the kernel's RDMA modules";
  if (has_types) return Requirement{"ofed", Met::ok, detail + ", and they have BTF"};
  return Requirement{
      "ofed", Met::warning, detail + ", and the kernel's types do not fit them",
      fmt::format("take the unstripped modules from {}; for each that has no BTF, run `pahole "
                  "--btf_encode_detached=types/NAME NAME.ko`; then give record `--btf types`. If "
                  "they were stripped, build and install them again without that",
                  ofed_build_tree(root))};
}

void check_privileges() { insist_on(examine_privileges("/")); }

// The recorder finds out the rest by trying.
void check_kernel(const Path& root, bool needs_btf) {
  insist_on(examine_namespaces(root));
  insist_on(examine_lockdown(root));
  if (needs_btf) insist_on(examine_btf(root));
  insist_on(examine_switches(root));
}

}  // namespace rdmatrace
