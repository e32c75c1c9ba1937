// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Objects that are older than the recording. The BPF side is bpf/inventory.h.
#pragma once

#include <functional>

#include "loader/probes/accounting.h"
#include "loader/probes/bpf_object.h"

namespace rdmatrace {

// Makes each device announce itself with a device event.
void query_devices();

// Sends an event for each PD, CQ, QP and MR of the device. `drain` must empty the rings.
void list_objects(const BpfObject& core, Address device, const std::function<void()>& drain,
                  const Post& post);

// The same for the kernel's connections, whose QPs must have been listed.
void list_connections(const BpfObject& core, const BpfObject& manager, Address device,
                      const std::function<void()>& drain);

}  // namespace rdmatrace
