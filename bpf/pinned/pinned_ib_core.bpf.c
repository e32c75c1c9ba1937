// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The core's part of the I/O path, on fexit.
#define RT_PINNED
#include "bpf/io/mrs.h"
