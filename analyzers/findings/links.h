// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What findings can have in common, so that an effect goes under its cause.
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/types.h"

namespace rdmatrace {

void link_to(Finding& finding, const Connection& connection);
void link_to(Finding& finding, const Session& session);
void link_to(Finding& finding, const Qp& qp, const QpLife& life);
Link consumer_link(const Owner& owner);
Link service_link(std::string_view service);

}  // namespace rdmatrace
