// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Every protocol: the name of its folder, which is also that of its namespace.
#pragma once

// clang-format off
#define RT_PROTOCOLS(P) \
  P(nvme) \
  P(srp) \
  P(iser) \
  P(nfs) \
  P(rds) \
  P(smc) \
  P(ipoib) \
  P(rtrs) \
  P(smb)
// clang-format on
