// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Events that no kernel would send.
#pragma once

#include <functional>

#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"
#include "traces/events/schema.h"

namespace rdmatrace::test {

// The strings of an event all become `text`, and its integers whatever `number` gives.
OwnedEvent filled_event(const EventSchema& schema, std::string_view text,
                        const std::function<uint64_t(const Field&)>& number);

// Nonsense in random order, from so few values that events often refer to each other.
Events random_events(uint32_t seed, size_t count);

}  // namespace rdmatrace::test
