// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which events describe objects, for code that follows their lives without a model.
#pragma once

#include <optional>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

// The device, PD, CQ, QP, MR or session that this event tells of. A gone event ends its life.
// Devices and sessions are described again whenever they change.
std::optional<Address> described_object(Event event);

// A session's use of a QP. Either address is 0 while there is no such object.
struct DescribedChannel {
  Address qp;
  Address cm_id;
};
std::optional<DescribedChannel> described_channel(Event event);

// The types of the events that no longer hold once an object of that rt_object kind has gone.
std::vector<uint16_t> descriptions_of(uint32_t kind);

// A call in which a session does the work that a change of its state has asked for.
bool is_session_work(Hook hook);

}  // namespace rdmatrace
