// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/probe_switches.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "loader/kernel/private_mount.h"

namespace rdmatrace {

ProbeSwitches::ProbeSwitches(const Path& root)
    : ftrace_(root / "proc/sys/kernel/ftrace_enabled"),
      kprobes_(root / "sys/kernel/debug/kprobes/enabled") {
  if (root == "/" && !path_exists(kprobes_)) {
    debugfs_ = mount_privately("debugfs");
    if (!debugfs_) {
      hidden_by_ = errno == ENODEV ? 0 : errno;
      return;
    }
    kprobes_ = debugfs_.path() / "kprobes/enabled";
  }
  // A locked-down kernel refuses with EPERM, and then lets nobody write the switch either.
  if (!open_file(kprobes_, O_RDONLY) && errno != ENOENT && errno != EPERM) hidden_by_ = errno;
}

std::string ProbeSwitches::remedy() const {
  if (read_value(ftrace_).starts_with('0')) return "echo 1 > /proc/sys/kernel/ftrace_enabled";
  if (!read_value(kprobes_).starts_with('0')) return "";
  return std::string(debugfs_ ? "mount -t debugfs none /sys/kernel/debug; " : "") +
         "echo 1 > /sys/kernel/debug/kprobes/enabled";
}

void ProbeSwitches::watch() {
  // A sysctl that nobody has open may get a new inode, which the watch would not cover.
  ftrace_pin_ = open_file(ftrace_, O_RDONLY);
  writes_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  for (const Path& path : {ftrace_, kprobes_})
    inotify_add_watch(writes_.get(), path.c_str(), IN_MODIFY);
  was_off_ = !remedy().empty();
}

bool ProbeSwitches::may_have_been_off() {
  bool written = false;
  for (std::array<char, 4096> events{}; read(writes_.get(), events.data(), events.size()) > 0;)
    written = true;
  const bool off = !remedy().empty();
  return std::exchange(was_off_, off) || off || written;
}

}  // namespace rdmatrace
