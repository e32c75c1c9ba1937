// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/scrubber.h"

#include <algorithm>

#include "base/strings.h"
#include "traces/events/test_marker.h"
#include "traces/scrub/forms.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kRemoved = "(removed)";

bool holds_text(const Field& field) {
  return field.storage == Storage::text || field.storage == Storage::chars;
}

// The names of the kernel's code, and of its builds.
bool is_public(Event event, const Field& field) {
  const uint16_t type = event.type();
  return field.meaning == Meaning::word && (type == RT_EVENT_symbol || type == RT_EVENT_module ||
                                            type == RT_EVENT_probe || type == RT_EVENT_setting);
}

// How much of it has a layout that we know to hold only sizes, ids of queues, and statuses.
size_t harmless_private_bytes(std::string_view owner, std::string_view data) {
  constexpr size_t kNvmeRequest = 10;
  constexpr size_t kSrpReject = 8;
  if (owner.starts_with("nvme") && data[0] == 0 && data[1] == 0) return kNvmeRequest;
  return owner.starts_with("ib_srp") && data[0] == '\xc2' ? kSrpReject : 0;
}

template <typename E>
void copy_private_data(Event from, OwnedEvent& to) {
  const E* e = from.as<E>();
  if (e == nullptr) return;
  const std::string_view data(reinterpret_cast<const char*>(e->private_data),
                              sizeof(e->private_data));
  const size_t length =
      std::min<size_t>(e->private_length, harmless_private_bytes(text_of(e->owner), data));
  std::copy_n(e->private_data, length, reinterpret_cast<E*>(to.data())->private_data);
}

// What the mask does not name is whatever was on the caller's stack.
void clear_unset_attributes(event::ModifyQp& modify) {
  const auto clear = [&](auto& attribute, unsigned bit) {
    if ((modify.mask >> bit & 1) == 0) attribute = 0;
  };
  clear(modify.state, 0);
  clear(modify.access, 3);
  clear(modify.timeout, 9);
  clear(modify.retry_cnt, 10);
  clear(modify.rnr_retry, 11);
  clear(modify.dest_qp_num, 20);
}

bool is_test_name(std::string_view word) {
  const auto parts = split(word, "/");
  return parts.size() == 2 && word.front() != '/' && parts[1].size() == 3 &&
         parse_number<unsigned>(parts[1]) &&
         std::all_of(parts[0].begin(), parts[0].end(), is_alphanumeric);
}

}  // namespace

void Scrubber::study(Event event) {
  const EventSchema& schema = *find_schema(event.type());
  if (const auto* environment = event.as<event::Environment>())
    addresses_.widen_pages(environment->page_size);
  if (const auto* setting = event.as<event::Setting>()) study_setting(*setting);
  study_ranges(event, schema);
  for (const Field& field : schema.fields) {
    if (field.meaning == Meaning::address) {
      addresses_.add(field.integer(event));
    } else if (field.meaning == Meaning::host) {
      names_.learn(Pseudonyms::Kind::host, field.string(event));
    } else if (field.meaning == Meaning::nqn) {
      text_.study_nqn(field.string(event));
    } else if (holds_text(field) && !is_public(event, field)) {
      text_.study(field.string(event));
    }
  }
}

void Scrubber::learn(std::string_view sort, std::string_view name) {
  using Kind = Pseudonyms::Kind;
  // The end of its sentence.
  if (name.ends_with('.') || name.ends_with('!')) name.remove_suffix(1);
  if (sort == "nqn") return text_.study_nqn(name);
  if (sort == "path" && is_public_path(name)) return;
  names_.learn(sort == "host" ? Kind::host : sort == "path" ? Kind::path : Kind::serial, name);
}

// Checks ask whether an access lies within an MR, and by how much it misses it.
void Scrubber::study_ranges(Event event, const EventSchema& schema) {
  const auto value = [&](std::string_view name) {
    const auto field = std::find_if(schema.fields.begin(), schema.fields.end(),
                                    [&](const Field& known) { return known.name == name; });
    return field == schema.fields.end() ? 0 : field->integer(event);
  };
  for (const Field& field : schema.fields) {
    if (field.name == "iova") addresses_.add(field.integer(event), value("length"));
    if (field.name == "mr_iova") addresses_.add(field.integer(event), value("mr_length"));
  }
  // An access and the MR that refused it keep their distance.
  if (value("holder") == RT_HOLDER_NONE) return;
  const auto [low, high] = std::minmax<Address>({value("iova"), value("mr_iova")});
  if (low != 0) addresses_.add(low, high - low);
}

void Scrubber::study_setting(const event::Setting& setting) {
  const std::string_view scope = text_of(setting, setting.scope);
  const std::string_view key = text_of(setting, setting.key);
  const std::string_view value = text_of(setting, setting.value);
  const std::string_view subject = scope.substr(scope.find('/') + 1);
  // A namespace's number may follow.
  const size_t last = subject.rfind('/');
  const bool numbered =
      last != std::string_view::npos && parse_number<uint32_t>(subject.substr(last + 1));
  if (scope.starts_with("nvmet/")) text_.study_nqn(numbered ? subject.substr(0, last) : subject);
  if (scope.starts_with("nfs/")) learn("host", subject);
  if (scope == "log" && key == "host") learn("host", value);
  if (key.ends_with("nqn")) text_.study_nqn(value);
  if (contains(key, "serial")) names_.learn(Pseudonyms::Kind::serial, value);
  if (key.ends_with("path") && value.starts_with('/')) learn("path", value);
}

// Arguments can be anything: peers, users, passwords.
std::string Scrubber::command_line(std::string_view command) {
  const auto words = split(command, " \n");
  if (words.empty()) return "";
  std::string kept(words[0].substr(words[0].rfind('/') + 1));
  bool dropped = false;
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (is_test_name(word)) {
      kept.append(" ").append(word);
    } else {
      dropped = true;
    }
  }
  return text_.scrub(kept) + (dropped ? " ..." : "");
}

std::string Scrubber::log_line(const event::Log& log) {
  const std::string_view line = text_of(log, log.text);
  if (log.facility != 0 && !as_test_marker(Event(log.header))) return std::string(kRemoved);
  // Instructions hold addresses; audit records hold users and commands.
  for (const std::string_view start : {"Code: ", "Kernel Offset: ", "PHYS_OFFSET: ", "audit: "}) {
    if (line.starts_with(start)) return std::string(start).append(kRemoved);
  }
  return text_.scrub(line);
}

std::string Scrubber::text(Event event, const Field& field) {
  const std::string_view original = field.string(event);
  if (original.empty() || is_public(event, field)) return std::string(original);
  if (field.meaning == Meaning::host) return names_.name(Pseudonyms::Kind::host, original);
  if (event.type() == RT_EVENT_environment) {
    if (field.name == "command") return command_line(original);
    const bool unmarked = field.name == "recorder" && !original.ends_with(" scrubbed");
    return text_.scrub_names(original) + (unmarked ? " scrubbed" : "");
  }
  if (const auto* log = event.as<event::Log>(); log != nullptr && field.name == "text")
    return log_line(*log);
  if (const auto* setting = event.as<event::Setting>();
      setting != nullptr && field.name == "value") {
    const std::string_view key = event.text(setting->key);
    if (key == "host" && event.text(setting->scope) == "log")
      return names_.name(Pseudonyms::Kind::host, original);
    if (key == "fw_ver") return text_.scrub_names(original);
    // A file is often named after its machine.
    if (key == "file" && event.text(setting->scope) == "console") return "console.log";
  }
  return text_.scrub(original);
}

OwnedEvent Scrubber::scrub(Event event) {
  const EventSchema& schema = *find_schema(event.type());
  OwnedEvent result(schema.id, schema.size);
  const uint16_t size = result.header().size;
  result.header() = event.header();
  result.header().size = size;
  for (const Field& field : schema.fields) {
    const auto put = [&](const auto& value) {
      std::memcpy(result.data() + field.offset, &value, sizeof(value));
    };
    const char* source = event.bytes().data() + field.offset;
    if (field.storage == Storage::text) {
      put(result.append(text(event, field)));
    } else if (field.storage == Storage::chars) {
      text(event, field).copy(result.data() + field.offset, field.size);
    } else if (field.meaning == Meaning::address) {
      put(addresses_.replace(field.integer(event)));
    } else if (field.meaning == Meaning::ip) {
      Pseudonyms::Ip ip{};
      std::memcpy(ip.data(), source, ip.size());
      put(names_.ip(ip));
    } else if (field.storage != Storage::bytes) {
      std::memcpy(result.data() + field.offset, source, field.size);
    }
  }
  copy_private_data<event::CmCall>(event, result);
  copy_private_data<event::CmEvent>(event, result);
  if (event.type() == RT_EVENT_modify_qp)
    clear_unset_attributes(*reinterpret_cast<event::ModifyQp*>(result.data()));
  return result;
}

}  // namespace rdmatrace
