// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The nvme target's core.
#include "bpf/probe.h"

// Waits until the backing device has finished the queue's commands.
TIMED_CALL(nvmet_wait_io, RETURNS_VOID)
