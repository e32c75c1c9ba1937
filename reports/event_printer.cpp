// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/event_printer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "traces/names.h"

namespace rdmatrace {
namespace {

void put(fmt::memory_buffer& out, std::string_view text) { out.append(text); }

bool needs_no_quotes(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\';
  });
}

// An attribute of a modify is whatever was on the caller's stack, unless the mask names it.
bool holds_value(Event event, const Field& field) {
  const auto* modify = event.as<event::ModifyQp>();
  if (modify == nullptr) return true;
  static const std::unordered_map<std::string_view, unsigned> bits{
      {"state", 0},      {"access", 3},     {"timeout", 9},
      {"retry_cnt", 10}, {"rnr_retry", 11}, {"dest_qp_num", 20}};
  const auto bit = bits.find(field.name);
  return bit == bits.end() || (modify->mask >> bit->second & 1) != 0;
}

}  // namespace

void EventPrinter::observe(Event event) {
  if (const auto* symbol = event.as<event::Symbol>())
    symbols_[symbol->id] = event.text(symbol->name);
}

std::string_view EventPrinter::symbol(uint64_t id) const {
  const auto found = symbols_.find(id);
  return found == symbols_.end() ? "" : std::string_view(found->second);
}

void EventPrinter::print_string(std::string_view text, fmt::memory_buffer& out) const {
  if (needs_no_quotes(text)) {
    if (json_) out.push_back('"');
    put(out, text);
    if (json_) out.push_back('"');
  } else {
    put(out, nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }
}

void EventPrinter::print_key(std::string_view key, fmt::memory_buffer& out) const {
  put(out, json_ ? ",\"" : " ");
  put(out, key);
  put(out, json_ ? "\":" : "=");
}

void EventPrinter::print_value(Event event, const Field& field, fmt::memory_buffer& out) const {
  if (field.storage == Storage::chars || field.storage == Storage::text)
    return print_string(field.string(event), out);
  if (field.storage == Storage::bytes) {
    const std::span<const uint8_t, 16> bytes(
        reinterpret_cast<const uint8_t*>(field.string(event).data()), 16);
    return print_string(
        field.meaning == Meaning::ip ? ip_text(bytes) : fmt::format("{:02x}", fmt::join(bytes, "")),
        out);
  }
  const uint64_t value = field.integer(event);
  const auto to = fmt::appender(out);
  switch (field.meaning) {
    case Meaning::error:
      if (static_cast<int64_t>(value) < 0)
        return print_string(errno_name(static_cast<int64_t>(value)), out);
      [[fallthrough]];
    case Meaning::number:
    case Meaning::qp_num:
      if (field.storage == Storage::signed_integer)
        return put(out, fmt::format_int(static_cast<int64_t>(value)).c_str());
      return put(out, fmt::format_int(value).c_str());
    case Meaning::boolean: return put(out, value != 0 ? "true" : "false");
    case Meaning::hex:
    case Meaning::address:
    case Meaning::key:
      if (json_) out.push_back('"');
      fmt::format_to(to, FMT_COMPILE("{:#x}"), value);
      if (json_) out.push_back('"');
      return;
    case Meaning::symbol: return print_string(symbol(value), out);
    default: return print_string(name_of(field.meaning, value), out);
  }
}

void EventPrinter::print(Event event, fmt::memory_buffer& out) const {
  const EventSchema& schema = *find_schema(event.type());
  const rt_header& header = event.header();
  const std::string_view function = symbol(header.function);
  const bool entry = event.has(RT_ENTRY);
  const bool exit = event.has(RT_RETURN);
  // An object that is described on the way keeps its own name; the rest is named after its call.
  const bool call =
      !function.empty() &&
      (entry || exit || (event.type() >= RT_EVENT_mapping && event.type() <= RT_EVENT_pool_empty) ||
       event.as<event::Nak>() != nullptr || event.as<event::Invalidate>() != nullptr ||
       event.as<event::CqFull>() != nullptr || event.as<event::CommandTimeout>() != nullptr);
  const int64_t time = (event.time() + shift_).count();
  const auto to = fmt::appender(out);
  if (json_) {
    fmt::format_to(to, FMT_COMPILE("{{\"time_ns\":{},\"event\":"), time);
    print_string(call ? function : schema.name, out);
    fmt::format_to(to, FMT_COMPILE(",\"type\":\"{}\",\"tid\":{},\"cpu\":{}"), schema.name,
                   header.tid, header.cpu);
    if (entry || exit) put(out, entry ? R"(,"phase":"entry")" : R"(,"phase":"return")");
  } else {
    const uint64_t magnitude = time < 0 ? -time : time;
    fmt::format_to(to, FMT_COMPILE("{}{:5}.{:06} {:7} {:3} {} "), time < 0 ? "-" : "",
                   magnitude / 1'000'000'000, magnitude / 1000 % 1'000'000, header.tid, header.cpu,
                   entry  ? '>'
                   : exit ? '<'
                          : ' ');
    print_string(call ? function : schema.name, out);
  }
  if (header.call != 0) {
    print_key("call", out);
    put(out, fmt::format_int(header.call).c_str());
  }
  for (const auto& [key, text] :
       {std::pair<std::string_view, std::string_view>{"function", call ? "" : function},
        {"file", file_}}) {
    if (text.empty()) continue;
    print_key(key, out);
    print_string(text, out);
  }
  for (const Field& field : schema.fields) {
    if (!holds_value(event, field)) continue;
    print_key(field.name, out);
    print_value(event, field, out);
  }
  for (const auto& [flag, name] :
       {std::pair{RT_INTERRUPT, "interrupt"}, {RT_LATE, "late_event"}, {RT_EXISTING, "existing"}}) {
    if (!event.has(flag)) continue;
    print_key(name, out);
    put(out, "true");
  }
  put(out, json_ ? "}\n" : "\n");
}

}  // namespace rdmatrace
