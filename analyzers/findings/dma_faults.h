// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// What an IOMMU has refused an adapter. It counts only if the device is known to be an RDMA
// adapter, or if some trouble of RDMA follows at once.
void explain_dma_faults(Conclusion& conclusion);

}  // namespace rdmatrace
