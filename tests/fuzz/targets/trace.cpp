// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The trace reader, through to the reports and to dump's lines.
#include <bit>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include "base/error.h"
#include "base/json.h"
#include "reports/dump/event_printer.h"
#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"
#include "traces/format/reader.h"

namespace rdmatrace::fuzz {
namespace {

std::string chunk_of(uint64_t sequence, std::string_view events, bool swapped) {
  static ChunkPacker packer;
  const bool big_endian = (std::endian::native == std::endian::big) != swapped;
  const auto chunk =
      packer.pack({sequence, sequence == 0, big_endian}, events.substr(0, events.size() / 8 * 8));
  return {chunk.begin(), chunk.end()};
}

rt_header header_of(std::string_view event) {
  rt_header header{};
  std::memcpy(&header, event.data(), std::min(event.size(), sizeof(header)));
  return header;
}

std::string file_of(std::string_view events) {
  static const auto entries = [] {
    std::map<uint16_t, OwnedEvent> all;
    for (const EventSchema& schema : all_schemas()) all.emplace(schema.id, describe(schema));
    return all;
  }();
  // Only those that it needs, since the reader takes its time with each.
  EventBuffer schemas;
  std::set<uint16_t> types;
  for (const std::string_view event : split_events(events)) {
    const auto entry = entries.find(header_of(event).type);
    if (entry != entries.end() && types.insert(entry->first).second)
      schemas.append(entry->second.view());
  }
  const std::string start =
      file_header() + chunk_of(0, {schemas.bytes().data(), schemas.bytes().size()}, false);
  // One byte too many, which no mutation of an event leaves, asks for the other byte order.
  return start + chunk_of(1, events, events.size() % 8 == 1);
}

Inputs files_of(std::string_view input) {
  constexpr size_t kMaxTraces = 3;
  if (input.starts_with("\x89RDMA")) return {std::string(input)};
  Inputs parts(1);
  for (const std::string_view event : split_events(input)) {
    if (header_of(event).type == kNextTrace && parts.size() < kMaxTraces) parts.emplace_back();
    parts.back() += event;
  }
  for (std::string& part : parts) part = file_of(part);
  return parts;
}

using Printers = std::array<EventPrinter, 2>;  // of text, and of JSON

void dump(Printers& printers, Event event) {
  for (EventPrinter& printer : printers) printer.observe(event);
  // Printing costs more than all the rest, and a hash picks other events as they change.
  const size_t one_in = takes_turns ? 1 : 16;
  const std::string_view bytes(event.bytes().data(), event.bytes().size());
  if (std::hash<std::string_view>()(bytes) % one_in != 0) return;
  fmt::memory_buffer text;
  fmt::memory_buffer json;
  printers[0].print(event, text);
  printers[1].print(event, json);
  insist(is_plain_ascii({text.data(), text.size()}), "a line of dump is not plain ASCII");
  insist(Json::accept(json.begin(), json.end()), "a line of dump --json is not JSON");
}

void read_into(Model& model, const std::string& file, bool with_dump) {
  std::istringstream stream(file);
  TraceReader reader(stream, "input");
  std::optional<Printers> printers;
  if (with_dump)
    printers.emplace(Printers{EventPrinter(false, "", {}), EventPrinter(true, "", {})});
  while (const std::optional<Event> event = reader.next()) {
    model.push(*event);
    if (printers) dump(*printers, *event);
  }
}

// What describes the machine, and the events up to the last sign of trouble: most of a recording
// is routine, and a fuzzer needs short inputs.
std::string gist_of(const std::string& file) {
  constexpr size_t kWindow = 400;
  std::istringstream stream(file);
  TraceReader reader(stream, "a sample");
  std::vector<OwnedEvent> events;
  size_t end = 0;
  while (const std::optional<Event> event = reader.next()) {
    const uint16_t type = event->type();
    if (type == RT_EVENT_setting || type == RT_EVENT_hits || type == RT_EVENT_module) continue;
    events.emplace_back(*event);
    if (event->has(RT_URGENT) || event->has(RT_RETURN)) end = events.size();
    // The long samples repeat themselves.
    if (events.size() == 20 * kWindow) break;
  }
  std::string gist;
  uint64_t before = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event event = events[i].view();
    const bool describes = event.type() <= RT_EVENT_probe || event.type() == RT_EVENT_log ||
                           (event.type() >= RT_EVENT_driver_op && event.type() <= RT_EVENT_qp);
    if (!describes && !event.has(RT_URGENT) && i + kWindow < end) continue;
    auto& time = events[i].header().time;
    time -= std::exchange(before, time);
    gist.append(event.bytes().data(), event.bytes().size());
  }
  return gist;
}

}  // namespace

int run_trace(std::string_view input) {
  Reports reports(input);
  try {
    for (const std::string& file : files_of(input))
      read_into(reports.add_trace(), file, reports.wants(Reports::Form::dump));
  } catch (const Error&) {
    return -1;
  }
  return reports.finish();
}

// For libFuzzer: the machine and its devices, and a few events before each of some urgent ones.
static Inputs glimpses_of(const std::string& gist) {
  constexpr size_t kBefore = 24;
  constexpr size_t kMostGlimpses = 6;
  const auto events = split_events(gist);
  std::map<uint16_t, std::string_view> latest;
  Inputs glimpses;
  size_t covered = 0;
  for (size_t i = 0; i < events.size() && glimpses.size() < kMostGlimpses; ++i) {
    const rt_header header = header_of(events[i]);
    latest[header.type] = events[i];
    if (((header.flags & RT_URGENT) == 0 && i + 1 != events.size()) || i < covered) continue;
    std::string& glimpse = glimpses.emplace_back();
    glimpse.append(latest[RT_EVENT_environment]).append(latest[RT_EVENT_device]);
    glimpse.append(latest[RT_EVENT_cq]).append(latest[RT_EVENT_qp]);
    covered = std::min(i + kBefore / 4, events.size());
    for (size_t k = i - std::min(i, kBefore); k < covered; ++k) glimpse += events[k];
  }
  return glimpses;
}

Inputs trace_seeds() {
  Inputs seeds;
  if (takes_turns) {
    for (const std::string& sample : files_in("traces/samples", ".bin")) {
      for (std::string& glimpse : glimpses_of(gist_of(sample))) seeds.push_back(std::move(glimpse));
    }
    seeds.push_back(files_of(seeds.back()).at(0));
    return seeds;
  }
  for (const std::string& sample : files_in("traces/samples", ".bin"))
    seeds.push_back(gist_of(sample));
  const OwnedEvent next(kNextTrace, sizeof(rt_header));
  const std::string mark(next.view().bytes().data(), next.view().bytes().size());
  // Two traces of the same connections are put on one clock.
  const std::string frozen = files_in("tests/formats", ".bin").at(0);
  seeds.push_back(gist_of(frozen) + mark + gist_of(frozen));
  seeds.push_back(frozen.substr(0, 12000));
  return seeds;
}

}  // namespace rdmatrace::fuzz
