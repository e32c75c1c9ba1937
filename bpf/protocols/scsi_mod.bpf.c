// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Steps of SRP's removal, and the end of a command.
#include "bpf/io/timing.h"

TIMED_CALL(scsi_remove_host, RETURNS_VOID)
TIMED_CALL(scsi_release_host, RETURNS_VOID)

ENTER(scsi_complete) { end_request(ARG(1, __u64)); }
