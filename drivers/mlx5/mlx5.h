// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ConnectX-4 and later.
#pragma once

#include "analyzers/model/driver.h"

namespace rdmatrace::mlx5 {

// firmware.cpp
const FirmwareTable& firmware();

// wordings.cpp
WordingTable wordings();
void read_dump(const Message& row, Message& head);

}  // namespace rdmatrace::mlx5
