// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/adapters/firmware.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

// A driver may try something and go on without it, so only a call that fails passes it on.
void pass_failure_on(const Call& call) {
  if (!call.failed_command || call.result >= 0) return;
  call.failed_command->failed_a_call = true;
  if (call.parent != nullptr) call.parent->failed_command = call.failed_command;
}

}  // namespace

Firmware::Firmware(Feed& feed, Objects& objects) : feed_(feed), objects_(objects) {
  feed.on<event::FirmwareCommand>([this](const event::FirmwareCommand& e) { note_entry(e); });
  feed.on<event::FirmwareAnswer>([this](const event::FirmwareAnswer& e) { note_answer(e); });
  std::vector<Hook> verbs = every_hook();
  std::erase_if(
      verbs, [](Hook hook) { return !is_driver_op(hook) && hook_info(hook).module != "ib_core"; });
  feed.on_return(verbs, pass_failure_on);
  feed.on<event::Setting>([this](const event::Setting& e) {
    constexpr size_t kMaxReaders = 256;
    if (text_of(e, e.scope) != "recorder") return;
    const std::string_view key = text_of(e, e.key);
    if (key.starts_with("sampler ") && samplers_.size() < kMaxReaders)
      samplers_[std::string(key)] = parse_number<uint32_t>(text_of(e, e.value)).value_or(0);
    if (key != "reader") return;
    if (readers_.size() == kMaxReaders) readers_.pop_front();
    readers_.emplace_back(parse_number<uint32_t>(text_of(e, e.value)).value_or(0), time_of(e));
  });
}

// The kernel uses a thread's id again, and a command gives up after a minute or two.
bool Firmware::is_reader(uint32_t thread) const {
  for (const auto& [device, sampler] : samplers_) {
    if (sampler == thread) return thread != 0;
  }
  return thread != 0 && std::any_of(readers_.begin(), readers_.end(), [&](const auto& reader) {
           return reader.first == thread && feed_.now() - reader.second < std::chrono::minutes(10);
         });
}

DevicePtr Firmware::device_of(const Call& command) const {
  if (command.qp) return command.qp->device;
  const auto* entry = command.args<event::FirmwareCommand>();
  if (entry == nullptr) return nullptr;
  const std::vector<DevicePtr> devices =
      objects_.devices_of(driver_of_command(entry->command), text_of(entry->adapter));
  return devices.size() == 1 ? devices[0] : nullptr;
}

std::string Firmware::adapter_of(const Call& command) const {
  if (const DevicePtr device = device_of(command)) return device->name;
  const auto* entry = command.args<event::FirmwareCommand>();
  return entry == nullptr || entry->adapter[0] == 0 ? "an adapter"
                                                    : std::string(text_of(entry->adapter));
}

void Firmware::note_entry(const event::FirmwareCommand& entry) {
  Call* call = feed_.current();
  if (call == nullptr || call->header().call != entry.header.call) return;
  call->begin -= std::min(to_time(entry.held_ns), call->begin);
  const Driver* driver = driver_of_command(entry.command);
  if (call->parent != nullptr || entry.by_process == 0 || driver == nullptr ||
      driver->firmware == nullptr ||
      entry.command != command_of(*driver, driver->firmware->create_qp))
    return;
  for (const DevicePtr& device : objects_.devices_of(driver, text_of(entry.adapter)))
    device->bypassed = device->used = device->used_by_processes = true;
}

void Firmware::note_answer(const event::FirmwareAnswer& answer) {
  const Call* call = feed_.current();
  const auto* entry = call == nullptr ? nullptr : call->args<event::FirmwareCommand>();
  if (entry == nullptr || entry->header.call != answer.header.call || is_reader(answer.header.tid))
    return;
  const Duration time = feed_.now() - call->begin;
  std::shared_ptr<FailedCommand> failure;
  if (answer.result != 0) {
    failure = std::make_shared<FailedCommand>(FailedCommand{
        entry->command, outcome_of(entry->command, answer), answer.result, answer.status,
        answer.syndrome, adapter_of(*call), call->begin, feed_.now(), entry->by_process != 0});
    if (call->parent != nullptr && !call->parent->failed_command)
      call->parent->failed_command = failure;
  }
  answered({*call, entry->command, time, std::min(to_time(answer.waited_ns), time), failure});
}

}  // namespace rdmatrace
