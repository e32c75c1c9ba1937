// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/cm_ids.h"

MAKES_ID(iw_create_id)
DESTROYS_ID(iw_destroy_id)
