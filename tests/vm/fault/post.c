// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Work requests of kernel consumers that get lost, refused or damaged.
#include <linux/nvme.h>

#include "fault.h"

// Another key for the same MR, and a key for no MR at all.
#define WRONG_KEY(key) ((key) ^ 0x55)
#define WRONG_INDEX(key) ((key) ^ 0x40000000)

// The nvme command that a chain ends with, if any.
static const struct nvme_command* command_in(struct ib_qp* qp, const struct ib_send_wr* last) {
  if (last->opcode != IB_WR_SEND || !fault_owned_by(qp->pd, "nvme_rdma")) return NULL;
  // A software device's DMA addresses are kernel addresses.
  return ib_uses_virt_dma(qp->device) ? (void*)(uintptr_t)last->sg_list[0].addr : NULL;
}

// The admin queue uses the same opcodes, but not on the lab's namespace.
static bool is_io(const struct nvme_command* command) {
  return command && le32_to_cpu(command->common.nsid) == 1 &&
         (command->common.opcode == nvme_cmd_read || command->common.opcode == nvme_cmd_write);
}

static bool is_admin_connect(const struct nvme_command* command) {
  return command && command->common.opcode == nvme_fabrics_command &&
         command->connect.fctype == nvme_fabrics_type_connect && command->connect.qid == 0;
}

static bool is_property_get(const struct nvme_command* command) {
  return command && command->common.opcode == nvme_fabrics_command &&
         command->prop_get.fctype == nvme_fabrics_type_property_get;
}

static bool is_drain(const struct ib_send_wr* wr) {
  return wr->opcode == IB_WR_RDMA_WRITE && wr->num_sge == 0;
}

static void damage_reply(struct ib_qp* qp, struct ib_send_wr* wr) {
  static struct ib_qp* last_qp;
  static u32 last_key, other_qps_key;

  if (qp != last_qp) other_qps_key = last_key;
  last_qp = qp;
  last_key = wr->ex.invalidate_rkey;

  if (FAULT(bad_local_inv) > 0) {
    // The host invalidates a key itself only when the reply did not.
    wr->opcode = IB_WR_SEND;
  } else if (FAULT_STRIKES(bad_remote_inv)) {
    wr->ex.invalidate_rkey = WRONG_KEY(last_key);
  } else if (other_qps_key && FAULT_STRIKES(other_remote_inv)) {
    wr->ex.invalidate_rkey = other_qps_key;
  }
}

// In place, since consumers fill in a work request anew for each post.
static void damage_keys(struct ib_qp* qp, struct ib_send_wr* wr) {
  if (wr->opcode == IB_WR_REG_MR) {
    struct ib_reg_wr* reg = container_of(wr, struct ib_reg_wr, wr);

    if (FAULT_STRIKES(bad_reg_key)) reg->key = WRONG_KEY(reg->key);
    if (FAULT_STRIKES(bad_reg_index)) reg->key = WRONG_INDEX(reg->key);
  } else if (wr->opcode == IB_WR_LOCAL_INV && FAULT_STRIKES(bad_local_inv)) {
    wr->ex.invalidate_rkey = WRONG_KEY(wr->ex.invalidate_rkey);
  } else if (wr->opcode == IB_WR_SEND_WITH_INV) {
    damage_reply(qp, wr);
  } else if (wr->opcode == IB_WR_RDMA_WRITE && !is_drain(wr)) {
    struct ib_rdma_wr* write = container_of(wr, struct ib_rdma_wr, wr);
    // The host counts a key's low byte up for each use of its MR.
    if (FAULT_STRIKES(stale_rkey)) write->rkey = (write->rkey & ~0xff) | (u8)(write->rkey - 1);
    if (FAULT_STRIKES(long_write)) write->remote_addr += 512;
  }
}

noinline int fault_post_send(struct ib_qp* qp, const struct ib_send_wr* wr,
                             const struct ib_send_wr** bad) {
  FAULT_DEVICE(device, qp->device);
  const struct nvme_command* command;
  struct ib_send_wr* last = (struct ib_send_wr*)wr;

  if (!wr || qp->uobject) return device->real.post_send(qp, wr, bad);

  for (damage_keys(qp, last); last->next; damage_keys(qp, last)) last = last->next;
  command = command_in(qp, last);
  if (is_io(command)) {
    if (FAULT_STRIKES(swallow_commands)) return 0;
    if (FAULT_STRIKES(refuse_commands)) {
      *bad = wr;
      return -ENOMEM;
    }
    if (FAULT_STRIKES(bad_lkey)) last->sg_list[0].lkey = WRONG_INDEX(last->sg_list[0].lkey);
    fault_command_posted(qp);
  }
  if (is_property_get(command) && FAULT_STRIKES(swallow_property_gets)) return 0;
  if (is_admin_connect(command) && FAULT(leak_per_connect)) fault_leak_soon();
  if (!command) fault_reply_posted(qp);
  if (is_drain(wr)) fault_drain_posted(qp);
  return device->real.post_send(qp, wr, bad);
}

noinline int fault_post_srq_recv(struct ib_srq* srq, const struct ib_recv_wr* wr,
                                 const struct ib_recv_wr** bad) {
  FAULT_DEVICE(device, srq->device);
  if (!FAULT_STRIKES(refuse_srq_posts)) return device->real.post_srq_recv(srq, wr, bad);
  *bad = wr;
  return -ENOMEM;
}
