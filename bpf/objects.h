// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Describes devices and their objects, alike when they are born and when they are found later.
#pragma once

#include "bpf/io/timing_rounds.h"
#include "bpf/owner.h"
#include "bpf/qp_io.h"

static __always_inline void send_device(struct probe* p, struct ib_device* device) {
  SEND(device) {
    e->device = (__u64)device;
    BPF_CORE_READ_STR_INTO(&e->name, device, name);
    e->driver_id = READ(device, ops.driver_id);
    e->node_type = READ(device, node_type);
    e->max_mr = READ(device, attrs.max_mr);
    e->max_qp = READ(device, attrs.max_qp);
    e->max_cq = READ(device, attrs.max_cq);
    e->max_qp_wr = READ(device, attrs.max_qp_wr);
    e->max_cqe = READ(device, attrs.max_cqe);
    e->max_pages = READ(device, attrs.max_fast_reg_page_list_len);
    e->max_sgl_rd = READ(device, attrs.max_sgl_rd);
    e->modify_qp = (__u64)READ(device, ops.modify_qp);
    e->destroy_qp = (__u64)READ(device, ops.destroy_qp);
    e->drain_sq = (__u64)READ(device, ops.drain_sq);
    e->drain_rq = (__u64)READ(device, ops.drain_rq);
    e->dereg_mr = (__u64)READ(device, ops.dereg_mr);
    e->reg_user_mr = (__u64)READ(device, ops.reg_user_mr);
    e->rereg_user_mr = (__u64)READ(device, ops.rereg_user_mr);
    e->post_send = (__u64)READ(device, ops.post_send);
    e->post_recv = (__u64)READ(device, ops.post_recv);
    e->poll_cq = (__u64)READ(device, ops.poll_cq);
    e->post_srq_recv = (__u64)READ(device, ops.post_srq_recv);
    bpf_probe_read_kernel_str(e->adapter, sizeof(e->adapter), READ(device, dma_device, kobj.name));
  }
}

#define DESCRIBE_OWNER(object)             \
  e->object = (__u64)object;               \
  e->device = (__u64)READ(object, device); \
  e->pid = owner_pid(res);                 \
  read_owner(&e->owner, res)

// Too large for the stack; only ever read.
struct qp_io blank_qp_io;

// On an adapter, a process's I/O never enters the kernel.
static __always_inline bool has_io_in_sight(struct ib_qp* qp) {
  enum rdma_driver_id driver = READ(qp, device, ops.driver_id);
  return !owner_pid(&qp->res) || driver == RDMA_DRIVER_RXE || driver == RDMA_DRIVER_SIW ||
         driver == RDMA_DRIVER_HFI1 || driver == RDMA_DRIVER_QIB;
}

static __always_inline void drop_qp_io(struct ib_qp* qp) {
  __u32 home = home_of(qp);
  struct qp_io* io = bpf_map_lookup_elem(&shared_qp_homes, &home);
  if (io && io->qp == qp) {
    io->qp = NULL;
    bpf_map_delete_elem(&shared_qp_claims, &home);
  } else {
    bpf_map_delete_elem(&shared_qp_io, &qp);
  }
}

// NULL if there is no room.
static __always_inline struct qp_io* add_qp_io(struct ib_qp* qp) {
  __u32 home = home_of(qp);
  struct qp_io* io;
  if (bpf_map_update_elem(&shared_qp_claims, &home, &home, BPF_NOEXIST)) {
    bpf_map_update_elem(&shared_qp_io, &qp, &blank_qp_io, BPF_NOEXIST);
    io = bpf_map_lookup_elem(&shared_qp_io, &qp);
  } else {
    bpf_map_update_elem(&shared_qp_homes, &home, &blank_qp_io, BPF_ANY);
    io = bpf_map_lookup_elem(&shared_qp_homes, &home);
  }
  if (io) io->qp = qp;
  return io;
}

static __always_inline void track_qp(struct probe* p, struct ib_qp* qp) {
  if (!has_io_in_sight(qp)) return;
  bool existing = p->flags & RT_EXISTING;
  struct qp_number number = qp_number(qp);
  bpf_map_update_elem(&shared_qp_nums, &number, &qp, BPF_ANY);
  // The end of an earlier QP at that address may have been missed.
  if (!existing) drop_qp_io(qp);
  struct qp_io* io = find_qp_io(qp) ?: add_qp_io(qp);
  if (!io) {
    COUNT(map_full, 1);
    return;
  }
  io->number = number;
  if (!existing) io->whole = true;
}

static __always_inline void send_object(struct probe* p, struct rdma_restrack_entry* res) {
  enum rdma_restrack_type type = READ(res, type);
  if (type == RDMA_RESTRACK_MR) {
    struct ib_mr* mr = CONTAINER(res, struct ib_mr, res);
    SEND(mr) {
      DESCRIBE_OWNER(mr);
      e->mr_type = READ(mr, type);
      e->pd = (__u64)READ(mr, pd);
      e->iova = READ(mr, iova);
      e->length = READ(mr, length);
      e->lkey = READ(mr, lkey);
      e->rkey = READ(mr, rkey);
    }
  } else if (type == RDMA_RESTRACK_QP) {
    struct ib_qp* qp = CONTAINER(res, struct ib_qp, res);
    track_qp(p, qp);
    SEND(qp) {
      DESCRIBE_OWNER(qp);
      // The core names rdma_cm as the owner of every QP made through it. The PD tells for whom.
      struct ib_pd* pd = READ(qp, pd);
      if (!e->pid && pd) read_owner(&e->owner, &pd->res);
      e->qp_num = READ(qp, qp_num);
      e->pd = (__u64)pd;
      e->send_cq = (__u64)READ(qp, send_cq);
      e->recv_cq = (__u64)READ(qp, recv_cq);
      e->srq = (__u64)READ(qp, srq);
      e->qp_type = READ(qp, qp_type);
      e->port = BPF_CORE_READ_BITFIELD_PROBED(qp, port);
    }
  } else if (type == RDMA_RESTRACK_CQ) {
    struct ib_cq* cq = CONTAINER(res, struct ib_cq, res);
    SEND(cq) {
      DESCRIBE_OWNER(cq);
      e->cqe = READ(cq, cqe);
      e->shared = BPF_CORE_READ_BITFIELD_PROBED(cq, shared);
    }
  } else if (type == RDMA_RESTRACK_PD) {
    struct ib_pd* pd = CONTAINER(res, struct ib_pd, res);
    SEND(pd) { DESCRIBE_OWNER(pd); }
  }
}

static __always_inline void send_gone(struct probe* p, enum rt_object kind, void* object,
                                      struct ib_device* device, __u32 pid) {
  SEND(gone) {
    e->object = (__u64)object;
    e->device = (__u64)device;
    e->pid = pid;
    e->kind = kind;
  }
}

#define SEND_GONE(kind, type) \
  send_gone(p, kind, CONTAINER(res, type, res), READ(CONTAINER(res, type, res), device), pid)

static __always_inline void forget_object(struct probe* p, struct rdma_restrack_entry* res) {
  enum rdma_restrack_type type = READ(res, type);
  __u32 pid = owner_pid(res);
  if (type == RDMA_RESTRACK_MR) {
    SEND_GONE(RT_OBJECT_MR, struct ib_mr);
  } else if (type == RDMA_RESTRACK_QP) {
    struct ib_qp* qp = CONTAINER(res, struct ib_qp, res);
    struct qp_number number = qp_number(qp);
    send_qp_counts(p, qp, RT_AT_DESTROY);
    drop_qp_io(qp);
    for (__u32 stage = 0; config.timing && stage < RT_STAGES; stage++)
      send_traffic((__u64)qp, stage, true);
    // The driver has already freed the number, and a new QP may have taken it.
    __u64* holder = bpf_map_lookup_elem(&shared_qp_nums, &number);
    if (holder && *holder == (__u64)qp) bpf_map_delete_elem(&shared_qp_nums, &number);
    SEND_GONE(RT_OBJECT_QP, struct ib_qp);
  } else if (type == RDMA_RESTRACK_CQ) {
    SEND_GONE(RT_OBJECT_CQ, struct ib_cq);
  } else if (type == RDMA_RESTRACK_PD) {
    SEND_GONE(RT_OBJECT_PD, struct ib_pd);
  }
}
