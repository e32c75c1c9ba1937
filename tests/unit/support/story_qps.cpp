// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/transition_rules.h"
#include "tests/unit/support/story.h"

namespace rdmatrace::test {
namespace {

template <typename E>
Builder<E> work_event(Address qp, const Work& work) {
  Builder<E> event;
  event->qp = qp;
  event->wr_id = work.wr_id;
  event->length = work.length;
  event->key = work.key;
  event->side = work.side;
  event->opcode = work.side == RT_SIDE_SEND ? work.opcode : uint8_t{RT_OPCODE_UNKNOWN};
  return event;
}

}  // namespace

void Story::qp(Address address, uint32_t qp_num, const QpTraits& traits) {
  qps_[address] = {qp_num, traits, traits.flags == RT_EXISTING ? kernel::kRts : kernel::kReset};
  Builder<event::Qp> qp;
  qp.header().flags = traits.flags;
  qp->qp = address;
  qp->device = traits.device;
  qp->pid = traits.pid;
  traits.owner.copy(qp->owner, sizeof(qp->owner));
  qp->qp_num = qp_num;
  qp->qp_type = traits.type;
  add(std::move(qp));
}

void Story::modify_qp(Address qp, kernel::QpState state, uint32_t dest_qp_num) {
  KnownQp& known = qps_.at(qp);
  const TransitionRule rule = transition_rule(known.traits.type, known.state, state).value();
  Builder<event::ModifyQp> modify;
  modify->qp = qp;
  modify->mask = kernel::kAttrState | rule.required;
  modify->state = state;
  modify->dest_qp_num = dest_qp_num;
  modify->retry_cnt = modify->rnr_retry = 7;
  Builder<event::Transition> transition;
  transition->from = known.state;
  transition->to = state;
  transition->qp_type = known.traits.type;
  transition->mask = modify->mask;
  enter(Hook::modify_qp, modify);
  enter(Hook::check_transition, transition);
  leave(rule.allowed ? 1 : 0);
  leave(rule.allowed ? 0 : kernel::kEinval);
  if (rule.allowed) known.state = state;
}

void Story::bring_up(Address qp, uint32_t dest_qp_num) {
  modify_qp(qp, kernel::kInit);
  modify_qp(qp, kernel::kRtr, dest_qp_num);
  modify_qp(qp, kernel::kRts);
}

void Story::destroy_qp(Address qp) {
  Builder<event::Gone> gone;
  gone->kind = RT_OBJECT_QP;
  gone->object = qp;
  gone->device = qps_.at(qp).traits.device;
  gone->pid = qps_.at(qp).traits.pid;
  enter(Hook::destroy_qp, qp);
  add_from(Hook::object_del, gone);
  leave();
  qps_.erase(qp);
}

void Story::post(Address qp, int result, const Work& work) {
  auto post = work_event<event::Post>(qp, work);
  post->result = result;
  add_from(work.side == RT_SIDE_RECV ? Hook::op_post_recv : Hook::op_post_send, post, result != 0);
}

void Story::completion(Address qp, uint32_t status, const Work& work) {
  KnownQp& known = qps_.at(qp);
  if (status != kernel::kSuccess && known.traits.type == kernel::kRc) known.state = kernel::kErr;
  auto completion = work_event<event::Completion>(qp, work);
  completion->status = status;
  // A process polls its CQ without the kernel.
  add_from(known.traits.pid == 0 ? Hook::op_poll_cq : Hook::rxe_cq_post, completion,
           status != kernel::kSuccess && status != kernel::kFlush);
}

}  // namespace rdmatrace::test
