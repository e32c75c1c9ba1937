// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/private_mount.h"

#include <sys/mount.h>

namespace rdmatrace {

Fd mount_privately(const char* type) {
  const Fd context(fsopen(type, FSOPEN_CLOEXEC));
  if (!context || fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
    return Fd();
  return Fd(fsmount(context.get(), FSMOUNT_CLOEXEC, 0));
}

}  // namespace rdmatrace
