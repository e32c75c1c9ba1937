// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A step of SRP's removal.
#include "bpf/probe.h"

TIMED_CALL(srp_remove_host, RETURNS_VOID)
