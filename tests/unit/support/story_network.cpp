// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/story.h"

namespace rdmatrace::test {

void Story::setting(std::string_view scope, std::string_view key, std::string_view value) {
  Builder<event::Setting> setting;
  add(setting.set(&event::Setting::scope, scope)
          .set(&event::Setting::key, key)
          .set(&event::Setting::value, value));
}

void Story::counter(const std::string& device, std::string_view name, uint64_t value) {
  setting("device/" + device + "/1/counters", name, std::to_string(value));
}

void Story::resend(Address qp, uint32_t position, uint32_t payload) {
  wait(500ms);
  Builder<event::Resend> resend;
  resend->qp = qp;
  resend->waited_ns = Duration(500ms).count();
  resend->position = resend->sent = position;
  resend->payload = payload;
  add_from(Hook::rxe_resend_timer, std::move(resend));
}

void Story::link(std::string_view interface, bool up, bool carrier) {
  Builder<event::Link> link;
  interface.copy(link->interface, sizeof(link->interface) - 1);
  link->up = up ? 1 : 0;
  link->carrier = carrier ? 1 : 0;
  add(std::move(link));
}

}  // namespace rdmatrace::test
