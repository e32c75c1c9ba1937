// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/story.h"

namespace rdmatrace::test {
namespace {

constexpr std::string_view kSubsystem = "nqn.made-up";
constexpr uint32_t kQueueSize = 128;
constexpr uint32_t kKeepAliveSeconds = 5;

Address queue_of(Address qp) { return qp + 0xe'0000'0000; }

}  // namespace

NvmeHost Story::nvme_host(uint32_t instance, uint32_t io_queues, Address device) {
  NvmeHost host{Address{instance + 1} << 24};
  Builder<event::NvmeCtrl> ctrl;
  ctrl->ctrl = host.ctrl;
  ctrl->instance = instance;
  ctrl->state = nvme::kConnecting;
  ctrl->cntlid = instance + 1;
  ctrl->io_queues = ctrl->io_queues_wanted = io_queues;
  ctrl->queue_size = kQueueSize;
  ctrl->keep_alive_s = kKeepAliveSeconds;
  kSubsystem.copy(ctrl->subsystem, sizeof(ctrl->subsystem));

  enter(Hook::nvme_create);
  for (uint32_t qid = 0; qid <= io_queues; ++qid) {
    const Address address = host.qps.emplace_back(host.ctrl + Address{qid + 1} * 0x100);
    const uint32_t number = 100 * (instance + 1) + qid;
    if (qid <= 1) add_from(Hook::nvme_alloc_queue, ctrl);
    Builder<event::CtrlQueue> arguments;
    arguments->ctrl = host.ctrl;
    arguments->qid = qid;
    enter(Hook::nvme_alloc_queue, arguments);
    Builder<event::NvmeQueue> queue;
    queue->queue = queue_of(address);
    queue->ctrl = host.ctrl;
    queue->cm_id = cm_id_of(address);
    queue->qid = qid;
    queue->queue_size = kQueueSize;
    enter(Hook::nvme_cm_handler, queue);
    qp(address, number, {.owner = "nvme_rdma", .device = device});
    leave();
    connect({"10.0.0.1", static_cast<uint16_t>(40000 + number), address},
            {.ip = "10.0.0.2", .port = 4420, .qp_num = 1000 + number});
    queue->qp = address;
    enter(Hook::nvme_cm_handler, queue);
    leave();
    leave();
  }
  nvme_state(host, nvme::kConnecting, nvme::kLive);
  Builder<event::Result> created;
  created->object = host.ctrl;
  close(created, RT_RETURN);
  return host;
}

void Story::nvme_state(const NvmeHost& host, nvme::State from, nvme::State to) {
  Builder<event::CtrlState> change;
  change->ctrl = host.ctrl;
  change->from = from;
  change->to = to;
  enter(Hook::nvme_state, change);
  leave(1);
}

void Story::nvme_timeout(const NvmeHost& host, uint32_t qid, uint32_t awaited) {
  constexpr uint32_t kRead = 2;
  Builder<event::CommandTimeout> timeout;
  timeout->ctrl = host.ctrl;
  timeout->qp = host.qps.at(qid);
  timeout->qid = qid;
  timeout->tag = 7;
  timeout->opcode = kRead;
  timeout->awaited = awaited;
  timeout->state = nvme::kLive;
  add_from(Hook::nvme_timeout, timeout, true);
}

void Story::nvmet_queue(Address qp, uint32_t qid) {
  Builder<event::NvmetQueue> queue;
  queue->queue = queue_of(qp);
  queue->cm_id = cm_id_of(qp);
  queue->qp = qp;
  queue->qid = qid;
  queue->queue_size = kQueueSize;
  queue->keep_alive_s = kKeepAliveSeconds;
  kSubsystem.copy(queue->subsystem, sizeof(queue->subsystem));
  add_from(Hook::nvmet_create_queue, queue);
}

}  // namespace rdmatrace::test
