// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/report.h"
#include "reports/text/mail_text.h"

namespace rdmatrace {

// Nothing unless requests were timed.
void write_latencies(MailText& text, const Report& report);

}  // namespace rdmatrace
