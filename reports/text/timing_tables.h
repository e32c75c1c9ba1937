// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/report.h"
#include "reports/text/mail_text.h"

namespace rdmatrace {

// The resets, and for each loop its spread per phase, histogram, outliers and growth.
void write_timing_tables(MailText& text, const Report& report);

}  // namespace rdmatrace
