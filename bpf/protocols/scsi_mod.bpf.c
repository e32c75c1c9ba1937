// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Steps of SRP's removal.
#include "bpf/probe.h"

TIMED_CALL(scsi_remove_host, RETURNS_VOID)
TIMED_CALL(scsi_release_host, RETURNS_VOID)
