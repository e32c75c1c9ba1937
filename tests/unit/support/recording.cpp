// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/recording.h"

#include <fmt/ranges.h>

#include "base/json.h"
#include "tests/unit/support/text.h"
#include "traces/events/event.h"

namespace rdmatrace::test {

Report verdicts_on(const Events& events) {
  Analysis analysis({});
  Model& model = analysis.add_trace("").model();
  for (const OwnedEvent& event : events) model.push(event.view());
  return analysis.verdicts();
}

Strings outline_of(const Report& report) {
  Strings lines;
  for (const Finding& finding : report.findings) {
    lines.push_back(fmt::format("{} x{}: {} {} {}", finding.kind, finding.count, finding.title,
                                Json(finding.facts).dump(), fmt::join(finding.consequences, "; ")));
  }
  for (const CheckResult& check : report.checks) {
    if (check.status == CheckResult::Status::not_checked) lines.push_back("no " + check.kind);
  }
  return lines;
}

uint64_t events_accounted_for(const Events& events) {
  uint64_t sum = events.size();
  for (const event::Cut* cut : all_of_type<event::Cut>(events)) sum += cut->events - 1;
  return sum;
}

OwnedEvent noisy_line(Time time, uint32_t number) {
  Builder<event::Log> log(time);
  log->level = 7;
  log->sequence = number;
  log.set(&event::Log::text, noise(number, 2000));
  return log;
}

}  // namespace rdmatrace::test
