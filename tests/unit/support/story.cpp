// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/story.h"

#include "drivers/rxe/rxe.h"

namespace rdmatrace::test {

Story::Story(uint32_t page_size, Hook missing) {
  Builder<event::Environment> environment;
  environment->page_size = page_size;
  add(environment.set(&event::Environment::release, "made-up"));
  for (const HookInfo& hook : all_hooks()) {
    Builder<event::Symbol> symbol;
    symbol->id = index_of(hook.hook);
    add(symbol.set(&event::Symbol::name, hook.name).set(&event::Symbol::module, hook.module));
    if (is_driver_op(hook.hook)) continue;
    Builder<event::Probe> probe;
    probe->probe = probe->symbol = index_of(hook.hook);
    probe->state = hook.hook == missing ? RT_PROBE_UNAVAILABLE : RT_PROBE_ARMED;
    add(probe.set(&event::Probe::reason, hook.hook == missing ? "no such symbol" : ""));
  }
}

void Story::add(OwnedEvent event) {
  now_ += 1us;
  event.header().time = now_.count();
  event.header().tid = kThread;
  events_.push_back(std::move(event));
}

void Story::enter(Hook hook, OwnedEvent arguments) {
  rt_header& header = arguments.header();
  header.function = header.hook = index_of(hook);
  header.flags = RT_ENTRY;
  header.call = ++last_call_;
  open_.push_back(header);
  add(std::move(arguments));
}

void Story::enter(Hook hook, Address object) {
  Builder<event::Call> call;
  call->object = object;
  enter(hook, std::move(call));
}

void Story::close(OwnedEvent event, uint16_t flags) {
  rt_header& header = event.header();
  header.function = header.hook = open_.back().hook;
  header.call = open_.back().call;
  header.flags = flags;
  open_.pop_back();
  add(std::move(event));
}

void Story::leave(int result) {
  Builder<event::Result> event;
  event->result = result;
  close(std::move(event), RT_RETURN);
}

void Story::miss_return() { close(Builder<event::Unreturned>(), 0); }

void Story::make_light() {
  for (OwnedEvent& event : events_) {
    if (event.view().type() == RT_EVENT_environment)
      reinterpret_cast<event::Environment*>(event.data())->light = 1;
    if (const auto* probe = event.view().as<event::Probe>();
        probe != nullptr && is_on_io_path(to_hook(probe->probe)))
      reinterpret_cast<event::Probe*>(event.data())->state = RT_PROBE_UNAVAILABLE;
  }
}

void Story::device(const std::string& name, bool is_rxe, uint32_t flags, Address address) {
  Builder<event::Device> device;
  device.header().flags = flags;
  device->device = address;
  name.copy(device->name, sizeof(device->name));
  device->driver_id = is_rxe ? rxe::driver().id : 0;
  add(std::move(device));
  for (const HookInfo& hook : all_hooks()) {
    if (!is_driver_op(hook.hook)) continue;
    Builder<event::DriverOp> op;
    op->device = address;
    op->probe = op->symbol = index_of(hook.hook);
    op->armed = 1;
    add(std::move(op));
  }
}

void Story::use_driver(std::string_view name) {
  const auto last = std::find_if(events_.rbegin(), events_.rend(), [](const OwnedEvent& event) {
    return event.view().type() == RT_EVENT_device;
  });
  for (const Driver* driver : all_drivers()) {
    if (driver->name == name)
      reinterpret_cast<event::Device*>(last->data())->driver_id = driver->id;
  }
}

void Story::mr(Address address, const std::string& owner) {
  Builder<event::Mr> mr;
  mr->mr = address;
  mr->device = kDevice;
  owner.copy(mr->owner, sizeof(mr->owner));
  add(std::move(mr));
}

void Story::log(std::string_view text, uint8_t facility) {
  Builder<event::Log> log;
  log->log_time_ns = now_.count();
  log->level = 3;
  log->facility = facility;
  add(log.set(&event::Log::text, text));
}

void Story::stack(std::string_view frames, std::string_view state) {
  Builder<event::Stack> stack;
  stack->thread = kThread;
  add(stack.set(&event::Stack::task, "kworker/0:1")
          .set(&event::Stack::task_state, state)
          .set(&event::Stack::frames, frames));
}

void Story::loss(rt_loss_cause cause, Hook hook) {
  Builder<event::Loss> loss;
  loss->cause = cause;
  loss->probe = index_of(hook);
  loss->count = 3;
  add(std::move(loss));
}

void Story::add_from(Hook hook, OwnedEvent event, bool error) {
  rt_header& header = event.header();
  header.function = header.hook = index_of(hook);
  if (error) header.flags |= RT_URGENT;
  add(std::move(event));
}

Story on_rxe(uint32_t page_size, Hook missing) {
  Story story(page_size, missing);
  story.device("rxe0", true);
  return story;
}

}  // namespace rdmatrace::test
