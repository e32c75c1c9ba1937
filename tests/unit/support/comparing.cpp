// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/comparing.h"

#include "analyzers/analysis.h"

namespace rdmatrace::test {

Comparison compare_events(const Events& good, const Events& bad) {
  Analysis first({});
  Analysis second({});
  Model& good_model = first.add_trace("good").model();
  Model& bad_model = second.add_trace("bad").model();
  const RunProfile good_run(good_model, nullptr);
  const RunProfile bad_run(bad_model, &good_run);
  for (const OwnedEvent& event : good) good_model.push(event.view());
  for (const OwnedEvent& event : bad) bad_model.push(event.view());
  return compare_runs(good_run, first.verdicts(), bad_run, second.verdicts());
}

}  // namespace rdmatrace::test
