// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/dump/event_printer.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analyzers/model/adapters/firmware_commands.h"
#include "base/json.h"
#include "rdma/constants.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

bool needs_no_quotes(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\';
  });
}

// An attribute of a modify is whatever was on the caller's stack, unless the mask names it.
uint32_t modify_mask_bit(std::string_view field) {
  static const std::unordered_map<std::string_view, uint32_t> bits{
      {"state", kernel::kAttrState},        {"access", kernel::kAttrAccess},
      {"timeout", kernel::kAttrTimeout},    {"retry_cnt", kernel::kAttrRetryCount},
      {"rnr_retry", kernel::kAttrRnrRetry}, {"dest_qp_num", kernel::kAttrDestQpn},
      {"dest_gid", kernel::kAttrAv},        {"port", kernel::kAttrPort}};
  const auto bit = bits.find(field);
  return bit == bits.end() ? 0 : bit->second;
}

// An object that is described on the way keeps its own name; the rest is named after its call.
bool is_named_after_call(uint16_t type) {
  return (type >= RT_EVENT_mapping && type <= RT_EVENT_pool_empty) || type == RT_EVENT_nak ||
         type == RT_EVENT_invalidate || type == RT_EVENT_cq_full ||
         type == RT_EVENT_command_timeout;
}

uint64_t bits_in_word(const Field& field) {
  uint64_t bits = 0;
  std::memset(reinterpret_cast<char*>(&bits) + field.offset % sizeof(bits), 0xff, field.size);
  return bits;
}

enum HeadPlace : uint32_t { kTimePlace = 1, kSecondsPlace, kThreadPlace, kFirstColumnPlace };

}  // namespace

EventPrinter::EventPrinter(bool json, std::string file, Duration shift)
    : json_(json), file_(std::move(file)), shift_(shift), layouts_(all_schemas().size() + 1) {
  if (!file_.empty()) file_ = key("file") + quote(file_);
  uint32_t place = kFirstColumnPlace;
  for (const EventSchema& schema : all_schemas()) {
    Layout& layout = layouts_[schema.id];
    layout.name = quote(schema.name);
    layout.named_after_call = is_named_after_call(schema.id);
    for (const Field& field : schema.fields) {
      const bool fixed = field.is_integer() && field.meaning != Meaning::symbol;
      layout.columns.push_back({&field, key(field.name), fixed ? place++ : 0,
                                schema.id == RT_EVENT_modify_qp ? modify_mask_bit(field.name) : 0,
                                field.offset / sizeof(uint64_t), fixed ? bits_in_word(field) : 0});
    }
  }
}

std::string EventPrinter::quote(std::string_view text) const {
  if (needs_no_quotes(text)) return json_ ? fmt::format("\"{}\"", text) : std::string(text);
  return Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string EventPrinter::key(std::string_view name) const {
  return json_ ? fmt::format(",\"{}\":", name) : fmt::format(" {}=", name);
}

void EventPrinter::observe(Event event) {
  if (const auto* symbol = event.as<event::Symbol>()) {
    const std::string_view name = event.text(symbol->name);
    symbols_[symbol->id] = name.empty() ? "" : quote(name);
  }
}

std::string_view EventPrinter::symbol(uint64_t id) const {
  const auto found = symbols_.find(id);
  return found == symbols_.end() ? std::string_view() : found->second;
}

void EventPrinter::print_value(Event event, const Field& field, LineWriter& line) const {
  if (field.storage == Storage::chars || field.storage == Storage::text)
    return line.put(quote(field.string(event)));
  if (field.storage == Storage::bytes) {
    const std::span<const uint8_t, 16> bytes(
        reinterpret_cast<const uint8_t*>(field.string(event).data()), 16);
    return line.put(quote(field.meaning == Meaning::ip
                              ? ip_text(bytes)
                              : fmt::format("{:02x}", fmt::join(bytes, ""))));
  }
  const uint64_t value = field.integer(event);
  switch (field.meaning) {
    case Meaning::error:
      if (static_cast<int64_t>(value) < 0)
        return line.put(quote(errno_name(static_cast<int64_t>(value))));
      [[fallthrough]];
    case Meaning::number:
    case Meaning::qp_num:
      if (field.storage == Storage::signed_integer) return line.number(static_cast<int64_t>(value));
      return line.number(value);
    case Meaning::boolean: return line.put(value != 0 ? "true" : "false");
    case Meaning::hex:
    case Meaning::address:
    case Meaning::key:
      line.put(json_ ? "\"0x" : "0x");
      line.number<16>(value);
      if (json_) line.put("\"");
      return;
    case Meaning::firmware_command: return line.put(quote(command_name(value)));
    case Meaning::symbol: return line.put(symbol(value).empty() ? "\"\"" : symbol(value));
    default: return line.put(quote(name_of(field.meaning, value)));
  }
}

void EventPrinter::print_head(Event event, std::string_view name, LineWriter& line) const {
  const rt_header& header = event.header();
  const bool entry = event.has(RT_ENTRY);
  const bool exit = event.has(RT_RETURN);
  const int64_t time = (event.time() + shift_).count();
  const uint64_t thread = uint64_t{header.cpu} << 32 | header.tid;
  if (json_) {
    line.put(R"({"time_ns":)");
    line.number(time);
    line.put(R"(,"event":)");
    line.put(name);
    line.put(R"(,"type":)");
    line.put(layouts_[event.type()].name);
    line.repeat_or(kThreadPlace, thread,
                   [&] { line.put(fmt::format(R"(,"tid":{},"cpu":{})", header.tid, header.cpu)); });
    if (entry || exit) line.put(entry ? R"(,"phase":"entry")" : R"(,"phase":"return")");
    return;
  }
  const uint64_t magnitude = time < 0 ? -time : time;
  if (time < 0) line.put("-");
  const uint64_t milliseconds = magnitude / 1'000'000;
  line.repeat_or(kTimePlace, milliseconds, [&] {
    const uint64_t seconds = milliseconds / 1000;
    line.repeat_or(kSecondsPlace, seconds, [&] { line.put(fmt::format("{:5}.", seconds)); });
    line.three_digits(milliseconds % 1000);
  });
  line.three_digits(magnitude / 1000 % 1000);
  line.repeat_or(kThreadPlace, thread,
                 [&] { line.put(fmt::format(" {:7} {:3}", header.tid, header.cpu)); });
  line.put({entry ? " > " : exit ? " < " : "   ", 3});
  line.put(name);
}

void EventPrinter::print(Event event, fmt::memory_buffer& out, std::string_view life) const {
  const Layout& layout = layouts_.at(event.type());
  const rt_header& header = event.header();
  const std::string_view function = symbol(header.function);
  const bool call =
      !function.empty() && (layout.named_after_call || event.has(RT_ENTRY) || event.has(RT_RETURN));
  LineWriter line(out, memory_);
  print_head(event, call ? function : layout.name, line);
  if (header.call != 0) {
    line.put(json_ ? R"(,"call":)" : " call=");
    line.number(header.call);
  }
  if (!call && !function.empty()) {
    line.put(json_ ? R"(,"function":)" : " function=");
    line.put(function);
  }
  line.put(file_);
  if (!life.empty()) line.put(key("life") + quote(life));
  const auto* words = reinterpret_cast<const uint64_t*>(&header);
  for (const Column& column : layout.columns) {
    if (column.mask_bit != 0 && (event.as<event::ModifyQp>()->mask & column.mask_bit) == 0)
      continue;
    const auto write = [&] {
      line.put(column.key);
      print_value(event, *column.field, line);
    };
    if (column.place == 0) {
      write();
    } else {
      line.repeat_or(column.place, words[column.word] & column.bits, write);
    }
  }
  if (event.has(RT_INTERRUPT)) line.put(json_ ? R"(,"interrupt":true)" : " interrupt=true");
  if (event.has(RT_LATE)) line.put(json_ ? R"(,"late_event":true)" : " late_event=true");
  if (event.has(RT_EXISTING)) line.put(json_ ? R"(,"existing":true)" : " existing=true");
  if (json_) line.put("}");
  line.put("\n");
  line.finish();
}

}  // namespace rdmatrace
