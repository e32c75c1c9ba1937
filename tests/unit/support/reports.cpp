// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/reports.h"

#include <fmt/format.h>

#include "base/json.h"
#include "reports/dump/event_printer.h"
#include "reports/json/json_report.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {

std::string dump(const Events& events, bool json, const std::string& file) {
  EventPrinter printer(json, file, {});
  fmt::memory_buffer out;
  for (const OwnedEvent& event : events) {
    printer.observe(event.view());
    printer.print(event.view(), out);
  }
  return fmt::to_string(out);
}

void expect_fit_for_mail(const Report& report) {
  const std::string text = text_report(report, false);
  EXPECT_EQ(first_wide_line(text), "");
  EXPECT_EQ(first_unprintable_line(text), "");
  const std::string json = json_report(report);
  EXPECT_EQ(first_unprintable_line(json), "");
  EXPECT_EQ(Json::parse(json).at("findings").size(), report.findings.size());
}

}  // namespace rdmatrace::test
