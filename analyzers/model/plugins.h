// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Look-ups across all protocols and drivers.
#pragma once

#include "analyzers/model/driver.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace {

// Each is null if there is none.
const Protocol* protocol_named(std::string_view name);
const Protocol* protocol_of_module(std::string_view module);
const Protocol* protocol_of_hook(Hook hook);
const Supply* supply_of(std::string_view module, Evidence what);

std::vector<std::string_view> drivers_with(Evidence what);

// Empty for a module that we have not heard of.
std::string_view role_of_module(std::string_view module);
bool is_driver_module(std::string_view module);
bool expects_lost_peers(std::string_view module);

// One without a phase or traits if nobody has declared it.
const Step& step_of(Hook hook);
std::vector<Hook> hooks_that_are(unsigned any_of_traits);

const Wordings& known_wordings();

}  // namespace rdmatrace
