// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Takes a device's MRs: --count of them or all, less --spare, until a signal comes.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "verbs.h"

void hog(struct pair* pair) {
  // The spare MRs are the last ones; the kernel frees the rest at exit.
  long slots = options.spare + 1, taken = 0;
  struct ibv_mr** latest = calloc(slots, sizeof(*latest));

  REQUIRE(latest);
  while (!options.count || taken < options.count) {
    struct ibv_mr* mr = ibv_reg_mr(pair->pd, pair->requester.buffer, 1, 0);
    if (!mr) {
      fact_text("refusal", strerrorname_np(errno));
      break;
    }
    latest[taken++ % slots] = mr;
  }
  REQUIRE(taken >= options.spare);
  for (long i = 0; i < options.spare; i++) REQUIRE(!ibv_dereg_mr(latest[--taken % slots]));
  free(latest);
  fact("held", taken);
  await_signal();
}
