// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/nonsense.h"

#include <array>
#include <random>

#include "drivers/rxe/rxe.h"
#include "rdma/constants.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

template <typename T>
void store(char* place, uint64_t value) {
  const auto narrow = static_cast<T>(value);
  std::memcpy(place, &narrow, sizeof(narrow));
}

// The kind of event that a hook's entry carries, where the model reads its arguments.
uint16_t entry_type(Hook hook) {
  switch (hook) {
    case Hook::alloc_mr: return RT_EVENT_alloc_mr;
    case Hook::mr_pool_init: return RT_EVENT_mr_pool;
    case Hook::create_qp: return RT_EVENT_create_qp;
    case Hook::modify_qp: return RT_EVENT_modify_qp;
    case Hook::check_transition: return RT_EVENT_transition;
    case Hook::op_reg_user_mr: return RT_EVENT_reg_mr;
    case Hook::op_rereg_user_mr: return RT_EVENT_rereg_mr;
    case Hook::cm_event: return RT_EVENT_cm_event;
    case Hook::cm_resolve_addr:
    case Hook::cm_connect:
    case Hook::cm_accept:
    case Hook::cm_reject:
    case Hook::cm_disconnect: return RT_EVENT_cm_call;
    case Hook::nvme_state: return RT_EVENT_ctrl_state;
    case Hook::nvme_property_set: return RT_EVENT_property_set;
    case Hook::nvme_connect_io: return RT_EVENT_ctrl_queue;
    case Hook::nvme_cm_handler: return RT_EVENT_nvme_queue;
    case Hook::nvmet_create_queue:
    case Hook::nvmet_release_queue: return RT_EVENT_nvmet_queue;
    case Hook::srp_reconnect: return RT_EVENT_srp_target;
    default: return RT_EVENT_call;
  }
}

}  // namespace

OwnedEvent filled_event(const EventSchema& schema, std::string_view text,
                        const std::function<uint64_t(const Field&)>& number) {
  OwnedEvent event(schema.id, schema.size);
  for (const Field& field : schema.fields) {
    if (field.storage == Storage::text) {
      const rt_text place = event.append(text);
      std::memcpy(event.data() + field.offset, &place, sizeof(place));
    } else if (field.storage == Storage::chars || field.storage == Storage::bytes) {
      text.copy(event.data() + field.offset, field.size);
    } else {
      const auto put = field.size == 1   ? store<uint8_t>
                       : field.size == 2 ? store<uint16_t>
                       : field.size == 4 ? store<uint32_t>
                                         : store<uint64_t>;
      put(event.data() + field.offset, number(field));
    }
  }
  return event;
}

Events random_events(uint32_t seed, size_t count) {
  // No distributions: their results differ from library to library.
  std::mt19937_64 random(seed);
  const auto one_of = [&](const auto& values) { return values[random() % values.size()]; };
  const std::array<uint64_t, 10> edges{rxe::driver().id, kernel::kNakAccess, 4096,      16384,
                                       INT32_MAX,        0x80000000,         INT64_MAX, 1ULL << 63,
                                       UINT64_MAX,       UINT64_MAX - 11};
  const Strings texts{"",           kHostile,   "nvme_rdma",         "ib_srp",
                      "nvme_reset", "BUG: bad", "destroy_qp+0x10\n", "nvmet/a/1"};
  const auto number = [&](const Field& field) -> uint64_t {
    if (field.meaning == Meaning::address) return random() % 3;
    const uint64_t choice = random() % 10;
    if (choice == 0) return random();
    return choice < 3 ? one_of(edges) : random() % (choice < 7 ? 3 : 13);
  };

  Events events = Story(seed % 2 == 0 ? 4096 : 16384).events();
  std::array<std::vector<rt_header>, 3> open;
  uint64_t now = events.back().header().time;
  for (uint32_t serial = 1; serial <= count; ++serial) {
    const uint32_t thread = random() % open.size();
    const uint64_t choice = random() % 20;
    const bool enters = choice < 4;
    const bool returns = choice >= 4 && choice < 9 && !open[thread].empty();
    Hook hook = one_of(all_hooks()).hook;
    uint16_t type = one_of(all_schemas().subspan(1)).id;
    if (choice > 0 && enters) type = entry_type(hook);
    if (returns) type = RT_EVENT_result;
    OwnedEvent event = filled_event(*find_schema(type), one_of(texts), number);
    if (choice == 9) {
      for (size_t at = sizeof(rt_header); at < event.header().size; ++at) {
        event.data()[at] = static_cast<char>(random());
      }
    }
    rt_header& header = event.header();
    header.call = serial;
    header.flags = enters ? RT_ENTRY : returns ? RT_RETURN : 0;
    if (choice == 10) header.flags = random();
    if (returns) {
      header.call = open[thread].back().call;
      hook = to_hook(open[thread].back().hook);
      open[thread].pop_back();
    }
    now += random() % (choice % 8 == 5 ? 2'000'000'000 : 1'000'000);
    header.time = seed % 4 == 0 && random() % 100 == 0 ? random() : now;
    header.tid = thread;
    header.function = header.hook = index_of(hook);
    if (enters) open[thread].push_back(header);
    events.push_back(std::move(event));
  }
  return events;
}

}  // namespace rdmatrace::test
