// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/forecast.h"

#include "analyzers/analysis.h"
#include "drivers/rxe/rxe.h"

namespace rdmatrace {
namespace {

// The checks themselves know what they need, so they are asked about an idle machine like this one.
std::vector<CheckResult> rehearse(const Survey& survey, bool with_rxe, bool doubts_come_true) {
  Analysis analysis({});
  Model& model = analysis.add_trace("").model();
  Builder<event::Environment> environment;
  environment->page_size = survey.page_size;
  model.push(environment.view());
  for (const auto& [hook, foreseen] : survey.probes) {
    Builder<event::Probe> probe;
    probe->probe = index_of(hook);
    probe->state =
        doubts_come_true && !foreseen.doubt.empty() ? RT_PROBE_UNAVAILABLE : foreseen.state;
    model.push(probe.set(&event::Probe::reason, foreseen.doubt).view());
  }
  if (with_rxe) {
    Builder<event::Device> device;
    device->driver_id = rxe::driver().id;
    model.push(device.view());
  }
  // A device's link in sysfs leads to the module of its PCI function, whose name starts alike.
  for (const Survey::Device& present : survey.devices) {
    for (const Driver* driver : all_drivers()) {
      if (driver == &rxe::driver() || !present.driver.starts_with(driver->name.substr(0, 4)))
        continue;
      Builder<event::Device> device;
      device->device = device->driver_id = driver->id;
      model.push(device.view());
    }
  }
  return analysis.verdicts().checks;
}

}  // namespace

std::vector<CheckForecast> forecast_checks(const Survey& survey) {
  using Status = CheckForecast::Status;
  const bool has_rxe = survey.rxe_storage.has_value();
  const std::vector<CheckResult> at_best = rehearse(survey, has_rxe, false);
  const std::vector<CheckResult> at_worst = rehearse(survey, has_rxe, true);
  const std::vector<CheckResult> without_rxe = rehearse(survey, false, false);
  const auto fails = [](const CheckResult& check) {
    return check.status == CheckResult::Status::not_checked;
  };
  std::vector<CheckForecast> forecasts;
  for (size_t i = 0; i < at_best.size(); ++i) {
    const std::string& kind = at_best[i].kind;
    if (fails(at_best[i])) {
      forecasts.push_back({kind, Status::cannot_run, at_best[i].reason});
    } else if (fails(at_worst[i])) {
      forecasts.push_back({kind, Status::unsure, at_worst[i].reason});
    } else {
      forecasts.push_back({kind, fails(without_rxe[i]) ? Status::rxe_only : Status::runs});
    }
  }
  return forecasts;
}

}  // namespace rdmatrace
