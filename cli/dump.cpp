// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/dump.h"

#include <fmt/ranges.h>

#include <list>

#include "analyzers/relating/alignment.h"
#include "analyzers/selecting/life_filter.h"
#include "analyzers/selecting/test_filter.h"
#include "base/console.h"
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
  std::optional<Time> first = {};  // as printed
  Time last = Time::min();

  // Related traces are interleaved; unrelated ones follow each other.
  std::pair<size_t, Time> order() const { return {clock.base, next->time() + clock.offset}; }
};

void study(std::list<Source>& sources, const DumpOptions& options) {
  std::vector<std::vector<Handshake>> handshakes;
  std::vector<const TestRuns*> tests;
  for (Source& source : sources) {
    if (options.qp_num || options.rkey)
      source.filter = std::make_unique<LifeFilter>(options.qp_num, options.rkey, options.qp_device);
    if (!options.selection.test.empty()) {
      source.test = std::make_unique<TestFilter>(options.selection.test);
      tests.push_back(&source.test->runs());
    }
    // The test filter has a model already.
    const auto model = sources.size() > 1 && !source.test ? std::make_unique<Model>() : nullptr;
    source.input.read([&](Event event) {
      if (model) model->push(event);
      if (source.filter) source.filter->study(event);
      if (source.test) source.test->study(event);
    });
    if (source.test) source.test->end_study();
    const Model* studied = source.test ? &source.test->model() : model.get();
    handshakes.push_back(studied != nullptr ? studied->connections.handshakes()
                                            : std::vector<Handshake>());
  }
  if (!tests.empty()) insist_on_test(tests, options.selection.test);
  const std::vector<Clock> clocks = align_clocks(handshakes);
  auto clock = clocks.begin();
  for (Source& source : sources) source.clock = *clock++;
}

using DevicesOf = const std::set<std::string>& (LifeFilter::*)() const;

std::vector<std::string> list_devices(const std::list<Source>& sources, DevicesOf devices_of,
                                      const std::string& only = "") {
  std::vector<std::string> list;
  for (const Source& source : sources) {
    for (const std::string& device : std::invoke(devices_of, *source.filter)) {
      if (!only.empty() && device != only) continue;
      list.push_back(
          printable(sources.size() > 1 ? device + " in " + source.input.name() : device));
    }
  }
  return list;
}

// True if the number or the key stands for unrelated objects, on several devices or machines.
bool warn_of_namesakes(const std::list<Source>& sources, const DumpOptions& options) {
  const std::string& device = options.qp_device;
  const auto qps = list_devices(sources, &LifeFilter::qp_devices, device);
  if (qps.empty() && !device.empty()) {
    const auto others = list_devices(sources, &LifeFilter::qp_devices);
    throw Error(fmt::format("no QP {} was recorded on {}", options.qp_num.value_or(0), device),
                others.empty() ? "`rdmatrace dump` shows each QP's number as qp_num"
                               : fmt::format("there is one on {}", fmt::join(others, ", ")));
  }
  const auto mrs = list_devices(sources, &LifeFilter::mr_devices);
  const char* marks = sources.size() > 1 ? "`file` and `life` tell" : "`life` tells";
  if (qps.size() > 1) {
    write_stderr(
        fmt::format("rdmatrace: different QPs have the number {0}, on {1}\n"
                    "  On each line, {2} which is meant. To see one, give --qp DEVICE/{0}{3}.\n",
                    options.qp_num.value_or(0), fmt::join(qps, ", "), marks,
                    sources.size() > 1 ? " and one file" : ""));
  }
  if (mrs.size() > 1) {
    write_stderr(
        fmt::format("rdmatrace: different MRs have the key {:#x}, on {}\n"
                    "  On each line that names an MR, {} which is meant.\n",
                    options.rkey.value_or(0), fmt::join(mrs, ", "), marks));
  }
  return qps.size() > 1 || mrs.size() > 1;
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

// The report counts from a trace's start, and the first column from the machine's boot.
std::optional<Time> time_as_in_report(const Source& source, const Selection& selection) {
  for (const std::optional<Time>& given : {selection.since, selection.until}) {
    if (given && *given > Time() && *given < *source.first && *given <= source.last - *source.first)
      return given;
  }
  return std::nullopt;
}

void explain_selection(const Source& source, const Selection& selection, bool empty) {
  if (empty) write_stderr("rdmatrace: no event is selected\n");
  if (!source.first || (!selection.since && !selection.until)) return;
  const std::optional<Time> mistaken = time_as_in_report(source, selection);
  if (!empty && !mistaken) return;
  write_stderr(fmt::format(
      "rdmatrace: times are those of the first column, where {} runs from {:.3f} to {:.3f}\n",
      printable(source.input.name()), seconds(*source.first), seconds(source.last)));
  if (mistaken) {
    write_stderr(fmt::format("  What the report has at {:.3f} s is {:.3f} there.\n",
                             seconds(*mistaken), seconds(*source.first + *mistaken)));
  }
}

}  // namespace

int dump(const DumpOptions& options) {
  const bool filters = options.qp_num || options.rkey || !options.selection.test.empty();
  std::list<Source> sources;
  for (Input& input : open_inputs(options.files, filters || options.files.size() > 1))
    sources.push_back({std::move(input)});
  const bool several = sources.size() > 1;
  if (filters || several) study(sources, options);
  const bool namesakes = (options.qp_num || options.rkey) && warn_of_namesakes(sources, options);
  const auto start = [&](Source& source, bool named) {
    source.printer.emplace(options.json, named ? source.input.name() : "", source.clock.offset);
    source.next = source.reader.emplace(source.input.stream(), source.input.name()).next();
  };
  for (Source& source : sources) start(source, several);

  fmt::memory_buffer out;
  const auto flush = [&] {
    write_stdout({out.data(), out.size()});
    out.clear();
  };
  bool empty = true;
  while (Source* source = earliest(sources)) {
    const Event event = *source->next;
    const Time time = source->order().second;
    source->first = source->first.value_or(time);
    source->last = std::max(source->last, time);
    source->printer->observe(event);
    source->ended |= event.type() == RT_EVENT_end;
    // Each filter has to see every event.
    const std::string* life = source->filter ? source->filter->select(event) : nullptr;
    bool selected = !source->filter || life != nullptr;
    selected &= !source->test || is_of_test(*source, sources, event);
    if (selected && time >= options.selection.since.value_or(Time::min()) &&
        time <= options.selection.until.value_or(Time::max())) {
      empty = false;
      source->printer->print(event, out, namesakes && life != nullptr ? *life : std::string_view());
    }
    if (out.size() > 65536) flush();
    source->next = source->reader->next();
    if (source->next) continue;
    if (std::optional<Input> next = source->input.following())
      start(sources.emplace_back(Source{std::move(*next)}), true);
  }
  flush();
  explain_selection(sources.front(), options.selection, empty);
  for (const Source& source : sources) {
    if (!source.ended)
      write_stderr(fmt::format("rdmatrace: {} is cut off here\n", printable(source.input.name())));
  }
  return 0;
}

}  // namespace rdmatrace
