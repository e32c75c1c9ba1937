// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/event_printer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "analyzers/model/kernel.h"
#include "traces/names.h"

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
      {"rnr_retry", kernel::kAttrRnrRetry}, {"dest_qp_num", kernel::kAttrDestQpn}};
  const auto bit = bits.find(field);
  return bit == bits.end() ? 0 : bit->second;
}

// An object that is described on the way keeps its own name; the rest is named after its call.
bool is_named_after_call(uint16_t type) {
  return (type >= RT_EVENT_mapping && type <= RT_EVENT_pool_empty) || type == RT_EVENT_nak ||
         type == RT_EVENT_invalidate || type == RT_EVENT_cq_full ||
         type == RT_EVENT_command_timeout;
}

}  // namespace

// Writes straight into the buffer's spare room; fmt's appends cost several times as much.
class EventPrinter::Line {
 public:
  explicit Line(fmt::memory_buffer& out)
      : out_(out), at_(out.data() + out.size()), end_(out.data() + out.capacity()) {}

  void finish() { out_.resize(at_ - out_.data()); }

  static constexpr size_t kBlock = 16;

  [[gnu::always_inline]] void put(std::string_view text) {
    if (text.empty()) return;
    make_room(text.size());
    std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
  }

  void put_key(const Column& column) {
    const std::string_view blocks = column.key;
    make_room(blocks.size());
    char* const start = at_;
    for (size_t done = 0; done < blocks.size(); done += kBlock)
      std::memcpy(start + done, blocks.data() + done, kBlock);
    at_ = start + column.key_size;
  }

  template <typename Integer>
  void decimal(Integer value) {
    make_room(kLongestNumber);
    at_ = std::to_chars(at_, end_, value).ptr;
  }

  template <size_t Width>
  void padded(uint64_t value, char fill) {
    make_room(kLongestNumber);
    char* const start = at_;
    std::memset(start, fill, Width);
    char* digit = start + Width;
    uint64_t rest = value;
    do {
      *--digit = static_cast<char>('0' + rest % 10);
      rest /= 10;
    } while (rest != 0 && digit != start);
    at_ = rest == 0 ? start + Width : std::to_chars(start, end_, value).ptr;
  }

  void hex(uint64_t value) {
    make_room(kLongestNumber);
    *at_++ = '0';
    *at_++ = 'x';
    at_ = std::to_chars(at_, end_, value, 16).ptr;
  }

 private:
  static constexpr size_t kLongestNumber = 24;

  [[gnu::always_inline]] void make_room(size_t size) {
    if (size > static_cast<size_t>(end_ - at_)) grow(size);
  }

  [[gnu::noinline]] void grow(size_t size) {
    finish();
    out_.reserve(out_.size() + size);
    at_ = out_.data() + out_.size();
    end_ = out_.data() + out_.capacity();
  }

  fmt::memory_buffer& out_;
  char* at_;
  char* end_;
};

EventPrinter::EventPrinter(bool json, std::string file, Duration shift)
    : json_(json), file_(std::move(file)), shift_(shift), layouts_(all_schemas().size() + 1) {
  if (!file_.empty()) file_ = key("file") + quote(file_);
  for (const EventSchema& schema : all_schemas()) {
    Layout& layout = layouts_[schema.id];
    layout.name = quote(schema.name);
    layout.named_after_call = is_named_after_call(schema.id);
    for (const Field& field : schema.fields) layout.columns.push_back(column(schema, field));
  }
}

EventPrinter::Column EventPrinter::column(const EventSchema& schema, const Field& field) const {
  Column column{&field, key(field.name), key(field.name).size(), 0, {}};
  column.key.resize((column.key_size + Line::kBlock - 1) / Line::kBlock * Line::kBlock);
  if (schema.id == RT_EVENT_modify_qp) column.mask_bit = modify_mask_bit(field.name);
  // Only those of the I/O path are worth it.
  if (field.meaning == Meaning::side || field.meaning == Meaning::wr_opcode ||
      field.meaning == Meaning::wc_status) {
    for (uint64_t value = 0; value <= UINT8_MAX; ++value)
      column.names.push_back(quote(name_of(field.meaning, value)));
  }
  return column;
}

std::string EventPrinter::quote(std::string_view text) const {
  if (needs_no_quotes(text)) return json_ ? fmt::format("\"{}\"", text) : std::string(text);
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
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

void EventPrinter::print_value(Event event, const Column& column, Line& line) const {
  const Field& field = *column.field;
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
      if (field.storage == Storage::signed_integer)
        return line.decimal(static_cast<int64_t>(value));
      return line.decimal(value);
    case Meaning::boolean: return line.put(value != 0 ? "true" : "false");
    case Meaning::hex:
    case Meaning::address:
    case Meaning::key:
      if (json_) line.put("\"");
      line.hex(value);
      if (json_) line.put("\"");
      return;
    case Meaning::symbol: return line.put(symbol(value).empty() ? "\"\"" : symbol(value));
    default:
      if (value < column.names.size()) return line.put(column.names[value]);
      return line.put(quote(name_of(field.meaning, value)));
  }
}

void EventPrinter::print_head(Event event, std::string_view name, Line& line) const {
  const rt_header& header = event.header();
  const bool entry = event.has(RT_ENTRY);
  const bool exit = event.has(RT_RETURN);
  const int64_t time = (event.time() + shift_).count();
  if (json_) {
    line.put(R"({"time_ns":)");
    line.decimal(time);
    line.put(R"(,"event":)");
    line.put(name);
    line.put(R"(,"type":)");
    line.put(layouts_[event.type()].name);
    line.put(R"(,"tid":)");
    line.decimal(header.tid);
    line.put(R"(,"cpu":)");
    line.decimal(header.cpu);
    if (entry || exit) line.put(entry ? R"(,"phase":"entry")" : R"(,"phase":"return")");
    return;
  }
  const uint64_t magnitude = time < 0 ? -time : time;
  if (time < 0) line.put("-");
  line.padded<5>(magnitude / 1'000'000'000, ' ');
  line.put(".");
  line.padded<6>(magnitude / 1000 % 1'000'000, '0');
  line.put(" ");
  line.padded<7>(header.tid, ' ');
  line.put(" ");
  line.padded<3>(header.cpu, ' ');
  line.put(entry ? " > " : exit ? " < " : "   ");
  line.put(name);
}

void EventPrinter::print(Event event, fmt::memory_buffer& out) const {
  const Layout& layout = layouts_.at(event.type());
  const rt_header& header = event.header();
  const std::string_view function = symbol(header.function);
  const bool call =
      !function.empty() && (layout.named_after_call || event.has(RT_ENTRY) || event.has(RT_RETURN));
  Line line(out);
  print_head(event, call ? function : layout.name, line);
  if (header.call != 0) {
    line.put(json_ ? R"(,"call":)" : " call=");
    line.decimal(header.call);
  }
  if (!call && !function.empty()) {
    line.put(json_ ? R"(,"function":)" : " function=");
    line.put(function);
  }
  line.put(file_);
  for (const Column& column : layout.columns) {
    if (column.mask_bit != 0 && (event.as<event::ModifyQp>()->mask & column.mask_bit) == 0)
      continue;
    line.put_key(column);
    print_value(event, column, line);
  }
  if (event.has(RT_INTERRUPT)) line.put(json_ ? R"(,"interrupt":true)" : " interrupt=true");
  if (event.has(RT_LATE)) line.put(json_ ? R"(,"late_event":true)" : " late_event=true");
  if (event.has(RT_EXISTING)) line.put(json_ ? R"(,"existing":true)" : " existing=true");
  line.put(json_ ? "}\n" : "\n");
  line.finish();
}

}  // namespace rdmatrace
