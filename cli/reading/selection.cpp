// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/selection.h"

#include "analyzers/selecting/excerpt.h"
#include "analyzers/selecting/test_filter.h"
#include "base/error.h"

namespace rdmatrace {

void read_selection(Input& input, const Selection& selection, const EventSink& sink) {
  if (selection.is_whole()) return input.read(sink);
  std::optional<TestFilter> filter;
  if (!selection.test.empty()) {
    filter.emplace(selection.test);
    input.read([&](Event event) { filter->study(event); });
    filter->end_study();
    insist_on_test({&filter->runs()}, selection.test);
  }
  const Time since = selection.since.value_or(Time::min());
  const Time until = selection.until.value_or(Time::max());
  Excerpt excerpt(filter ? RT_CUT_TEST : RT_CUT_TIME, sink);
  Time now = Time::min();
  input.read([&](Event event) {
    using Choice = Excerpt::Choice;
    // A late event must not end a stretch, or start one.
    now = std::max(now, event.time());
    const bool inside = now >= since && now <= until && (!filter || filter->covers(now, now));
    const bool wanted = !filter || filter->selects(event) || event.type() == RT_EVENT_end;
    const auto* loss = event.as<event::Loss>();
    const bool hindsight =
        loss != nullptr ? to_time(loss->since_ns) <= until : event.type() == RT_EVENT_test_result;
    excerpt.offer(event, !inside ? Choice::outside : wanted ? Choice::wanted : Choice::foreign);
    if (!inside && wanted && hindsight) excerpt.append(event);
  });
  if (!excerpt.finish()) {
    throw Error(input.name() + " has no event in that time",
                "take --since and --until from the first column of `rdmatrace dump`");
  }
}

}  // namespace rdmatrace
