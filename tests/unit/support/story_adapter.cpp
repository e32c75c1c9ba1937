// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/adapters/firmware_commands.h"
#include "tests/unit/support/story.h"

namespace rdmatrace::test {

void Story::adapter(const std::string& name, std::string_view driver, Address address) {
  const size_t first = events_.size();
  device(name, false, 0, address);
  use_driver(driver);
  auto* described = reinterpret_cast<event::Device*>(events_[first].data());
  kAdapter.copy(described->adapter, sizeof(described->adapter));
}

void Story::async_event(kernel::AsyncEvent type, uint64_t object, Address device) {
  Builder<event::AsyncEvent> event;
  event->device = device;
  event->async_event = type;
  if (kernel::is_qp_error(type)) event->qp = object;
  if (type == kernel::kCqError) event->cq = object;
  if (type == kernel::kSrqError) event->srq = object;
  if (type == kernel::kPortError || type == kernel::kPortActive) event->port = object;
  add_from(kernel::is_qp_error(type) ? Hook::qp_event : Hook::device_event, event, true);
}

void Story::send_command(uint32_t opcode, bool by_process) {
  Builder<event::FirmwareCommand> command;
  command->command = command_of(*driver_named("mlx5"), opcode);
  command->by_process = by_process ? 1 : 0;
  kAdapter.copy(command->adapter, sizeof(command->adapter));
  enter(Hook::mlx5_command, command);
}

void Story::answer(int result, uint32_t status, Duration waited) {
  Builder<event::FirmwareAnswer> answer;
  answer->result = result;
  answer->status = status;
  answer->syndrome = status == 0 ? 0 : 0x12ab;
  answer->waited_ns = waited.count();
  close(answer, RT_RETURN);
}

void Story::refused_write(Address qp, uint32_t key, uint64_t iova, uint32_t length) {
  completion(qp, kernel::kRemoteAccess, {.side = RT_SIDE_UNKNOWN, .wr_id = 0});
  Builder<event::FailedRequest> request;
  request->qp = qp;
  request->side = RT_SIDE_SEND;
  request->opcode = kernel::kWrite;
  request->key = key;
  request->iova = iova;
  request->length = length;
  add_from(Hook::op_poll_cq, request, true);
}

void Story::key_step(uint32_t key, rt_key_action action, Time at, uint32_t access) {
  Builder<event::KeyStep> step;
  step->mr = 0xa000;
  step->device = kDevice;
  step->at_ns = at.count();
  step->iova = 0x1000;
  step->length = 4096;
  step->key = key;
  step->action = action;
  step->access = access;
  add(step);
}

Story on_mlx5(Hook missing) {
  Story story(4096, missing);
  story.adapter("mlx5_0", "mlx5");
  return story;
}

}  // namespace rdmatrace::test
