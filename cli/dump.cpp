// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/dump.h"

#include <list>

#include "analyzers/relating/alignment.h"
#include "analyzers/selecting/life_filter.h"
#include "analyzers/selecting/test_filter.h"
#include "cli/support.h"
#include "reports/dump/event_printer.h"
#include "traces/events/names.h"
#include "traces/format/reader.h"

namespace rdmatrace {
namespace {

struct Source {
  Input input;
  std::unique_ptr<LifeFilter> filter = {};
  std::unique_ptr<TestFilter> test = {};
  Clock clock = {};
  std::optional<TraceReader> reader = {};
  std::optional<EventPrinter> printer = {};
  std::optional<Event> next = {};
  bool ended = false;

  // Related traces are interleaved; unrelated ones follow each other.
  std::pair<size_t, Time> order() const { return {clock.base, next->time() + clock.offset}; }
};

void study(std::list<Source>& sources, const DumpOptions& options) {
  std::vector<std::vector<Handshake>> handshakes;
  std::vector<const TestRuns*> tests;
  for (Source& source : sources) {
    if (options.qp_num || options.rkey)
      source.filter = std::make_unique<LifeFilter>(options.qp_num, options.rkey);
    if (!options.selection.test.empty()) {
      source.test = std::make_unique<TestFilter>(options.selection.test);
      tests.push_back(&source.test->runs());
    }
    Model model;
    source.input.read([&](Event event) {
      if (sources.size() > 1) model.push(event);
      if (source.filter) source.filter->study(event);
      if (source.test) source.test->study(event);
    });
    handshakes.push_back(model.connections.handshakes());
  }
  if (!tests.empty()) insist_on_test(tests, options.selection.test);
  const std::vector<Clock> clocks = align_clocks(handshakes);
  auto clock = clocks.begin();
  for (Source& source : sources) source.clock = *clock++;
}

// A trace without tests, such as a target's, goes by the time of the test on a related machine.
bool is_of_test(Source& source, const std::list<Source>& sources, Event event) {
  if (!source.test->runs().all().empty()) return source.test->selects(event);
  return std::any_of(sources.begin(), sources.end(), [&](const Source& other) {
    const Time there = event.time() + source.clock.offset - other.clock.offset;
    return other.clock.base == source.clock.base && other.test->covers(there, there);
  });
}

Source* earliest(std::list<Source>& sources) {
  Source* first = nullptr;
  for (Source& source : sources) {
    if (source.next && (first == nullptr || source.order() < first->order())) first = &source;
  }
  return first;
}

}  // namespace

int dump(const DumpOptions& options) {
  const bool filters = options.qp_num || options.rkey || !options.selection.test.empty();
  std::list<Source> sources;
  for (Input& input : open_inputs(options.files, filters || options.files.size() > 1))
    sources.push_back({std::move(input)});
  const bool several = sources.size() > 1;
  if (filters || several) study(sources, options);
  for (Source& source : sources) {
    source.printer.emplace(options.json, several ? source.input.name() : "", source.clock.offset);
    source.next = source.reader.emplace(source.input.stream(), source.input.name()).next();
  }

  fmt::memory_buffer out;
  const auto flush = [&] {
    write_stdout({out.data(), out.size()});
    out.clear();
  };
  while (Source* source = earliest(sources)) {
    const Event event = *source->next;
    const Time time = source->order().second;
    source->printer->observe(event);
    source->ended |= event.type() == RT_EVENT_end;
    // Each filter has to see every event.
    bool selected = !source->filter || source->filter->selects(event);
    selected &= !source->test || is_of_test(*source, sources, event);
    if (selected && time >= options.selection.since.value_or(Time::min()) &&
        time <= options.selection.until.value_or(Time::max())) {
      source->printer->print(event, out);
    }
    if (out.size() > 65536) flush();
    source->next = source->reader->next();
  }
  flush();
  for (const Source& source : sources) {
    if (!source.ended)
      write_stderr(fmt::format("rdmatrace: {} is cut off here\n", printable(source.input.name())));
  }
  return 0;
}

}  // namespace rdmatrace
