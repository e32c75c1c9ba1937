// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only the software driver can show.
#include "bpf/network/rxe_resends.h"
#include "bpf/rxe_keys.h"
#include "bpf/rxe_pages.h"
#include "bpf/rxe_queues.h"
