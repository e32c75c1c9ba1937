// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The SCSI RDMA Protocol.
#pragma once

#include "analyzers/model/protocol.h"

namespace rdmatrace::srp {

const Protocol& protocol();
WordingTable wordings();

}  // namespace rdmatrace::srp
