// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Every driver that we know more of than the RDMA core shows: the name of its folder, which is also
// that of its namespace.
#pragma once

// clang-format off
#define RT_DRIVERS(D) \
  D(rxe) \
  D(siw) \
  D(mlx5) \
  D(mlx4) \
  D(cxgb4) \
  D(bnxt_re) \
  D(irdma)
// clang-format on
