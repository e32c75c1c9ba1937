// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/preflight.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "traces/error.h"
#include "traces/strings.h"

namespace rdmatrace {

void check_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> data{};
  syscall(SYS_capget, &header, data.data());
  if ((data[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) != 0) return;
  if (geteuid() != 0) throw Error("recording needs root", "run it with sudo; `analyze` needs none");
  throw Error("recording needs CAP_SYS_ADMIN, which this root lacks",
              "record on the host, or in a privileged container");
}

void check_kernel(const Path& root, bool needs_btf) {
  if (contains(read_value(root / "sys/kernel/security/lockdown"), "[confidentiality]")) {
    throw Error("the kernel is locked down (confidentiality), which forbids kprobes",
                "boot with lockdown=integrity or lockdown=none; Secure Boot may have to be off");
  }
  char first = 0;
  if (needs_btf &&
      read(open_file(root / "sys/kernel/btf/vmlinux", O_RDONLY).get(), &first, 1) != 1) {
    throw Error("this kernel has no BTF (/sys/kernel/btf/vmlinux)",
                "boot one built with CONFIG_DEBUG_INFO_BTF=y and CONFIG_DEBUG_INFO_BTF_MODULES=y, "
                "or give --btf");
  }
  if (const auto path = disabled_probe_switch(root)) {
    throw Error("kprobes are switched off and would see nothing", "run: echo 1 > " + *path);
  }
}

std::optional<std::string> disabled_probe_switch(const Path& root) {
  for (const char* path : {"proc/sys/kernel/ftrace_enabled", "sys/kernel/debug/kprobes/enabled"}) {
    if (read_value(root / path).starts_with('0')) return std::string("/") + path;
  }
  return std::nullopt;
}

}  // namespace rdmatrace
