// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/report.h"
#include "reports/text/mail_text.h"

namespace rdmatrace {

// One row for each run of a blktests test.
void write_test_table(MailText& text, const Report& report);

}  // namespace rdmatrace
