// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The layout and meaning of every event, as data.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

// clang-format off
// What a field is. That decides how it is printed, and whether it gives away the machine.
#define RT_MEANINGS(M) \
  M(number) M(hex) M(boolean) M(address) M(key) M(qp_num) M(error) M(symbol) M(hook) \
  M(word) M(prose) M(host) M(nqn) M(ip) \
  M(occasion) M(probe_state) M(module_change) M(loss_cause) M(end_reason) M(object) \
  M(page_storage) M(side) M(key_action) M(key_holder) M(cut) \
  M(node_type) M(qp_type) M(qp_state) M(qp_mask) M(mr_type) M(access) M(rereg_flags) \
  M(cm_event) M(ctrl_state) M(wr_opcode) M(wc_status) M(async_event) M(firmware_command) M(stage) \
  M(port_state)
// clang-format on

#define RT_MEANING_ENUMERATOR(name) name,
enum class Meaning : uint8_t { RT_MEANINGS(RT_MEANING_ENUMERATOR) };
#undef RT_MEANING_ENUMERATOR

enum class Storage : uint8_t { unsigned_integer, signed_integer, chars, bytes, text };

struct Field {
  std::string_view name;
  std::string_view type;
  Storage storage;
  Meaning meaning;
  uint16_t offset;
  uint16_t size;

  // Signed fields are extended.
  uint64_t integer(Event event) const;
  std::string_view string(Event event) const;
  bool is_integer() const { return storage <= Storage::signed_integer; }
};

struct EventSchema {
  uint16_t id;
  std::string_view name;
  uint16_t size;
  std::vector<Field> fields;
};

std::span<const EventSchema> all_schemas();
// Null for an event of a later release.
const EventSchema* find_schema(uint16_t id);

// The address of what an event is about, which is its first field; 0 if that is something else.
Address subject_of(Event event);

// The birth or discovery of a PD, CQ, QP or MR.
constexpr bool is_resource(uint16_t type) {
  return type == RT_EVENT_pd || type == RT_EVENT_cq || type == RT_EVENT_qp || type == RT_EVENT_mr;
}

// The form stored in a trace: "name:type:offset:meaning" for each field, joined by spaces.
OwnedEvent describe(const EventSchema& schema);

}  // namespace rdmatrace
