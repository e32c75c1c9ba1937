// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keys that rxe refuses.
#pragma once

#include "bpf/key_history.h"
#include "bpf/local_keys.h"
#include "bpf/pending.h"
#include "bpf/rxe_types.h"
#include "bpf/xarray.h"

static __always_inline void* pool_object(__u64 head, __u32 key) {
  struct rxe_pool_elem* element = (struct rxe_pool_elem*)xa_load(head, key >> 8);
  return element ? READ(element, obj) : NULL;
}

// Indices are handed out in turn, so an empty one below the next was a window's: that leaves `mr`
// 0.
#define DESCRIBE_KEY_HOLDER(qp, key)                                                             \
  do {                                                                                           \
    struct rxe_dev* rxe = CONTAINER(READ((struct ib_qp*)(qp), device), struct rxe_dev, ib_dev);  \
    struct rxe_mr* mr = pool_object((__u64)READ(rxe, mr_pool.xa.xa_head), key);                  \
    struct rxe_mw* mw = pool_object((__u64)READ(rxe, mw_pool.xa.xa_head), key);                  \
    if (mr) {                                                                                    \
      e->holder = RT_HOLDER_MR;                                                                  \
      e->mr = (__u64)FIELD(mr, ibmr);                                                            \
      e->mr_pd = (__u64)READ(mr, ibmr.pd);                                                       \
      e->mr_iova = READ(mr, ibmr.iova);                                                          \
      e->mr_length = READ(mr, ibmr.length);                                                      \
      e->mr_lkey = READ(mr, lkey);                                                               \
      e->mr_rkey = READ(mr, rkey);                                                               \
      e->mr_access = READ(mr, access);                                                           \
      e->mr_valid = READ(mr, state) == RXE_MR_STATE_VALID;                                       \
    } else if (mw) {                                                                             \
      e->holder = RT_HOLDER_WINDOW;                                                              \
      e->mr = (__u64)mw;                                                                         \
      e->mr_pd = (__u64)READ(mw, ibmw.pd);                                                       \
      e->mr_iova = READ(mw, addr);                                                               \
      e->mr_length = READ(mw, length);                                                           \
      e->mr_rkey = READ(mw, rkey);                                                               \
      e->mr_access = READ(mw, access);                                                           \
      e->mr_valid = READ(mw, state) == RXE_MW_STATE_VALID;                                       \
    } else if (key >> 8 >= READ(rxe, mw_pool.limit.min) && key >> 8 < READ(rxe, mw_pool.next)) { \
      e->holder = RT_HOLDER_WINDOW;                                                              \
    }                                                                                            \
  } while (0)

DEFINE_SEND_LOCAL_KEY(rxe_qp_error, struct rxe_sge, addr)

static __always_inline void send_bad_buffer(struct ib_qp* qp, struct rxe_dma_info* dma,
                                            bool written) {
  send_local_key((__u64)qp, FIELD(dma, sge), READ(dma, num_sge), written);
}

enum {
  AETH_NAK_SEQUENCE = 0x60,
  AETH_NAK_INVALID_REQUEST,
  AETH_NAK_LAST = 0x64,
  BTH_AND_ICRC = 16
};

// The key check itself is inlined. Here its verdict is known, the packet is still queued, and
// good traffic passes once a message and not once a packet.
ENTER(rxe_ack) {
  __u8 syndrome = ARG(6, __u8);
  struct rxe_qp* qp = ARG(1, struct rxe_qp*);
  if (syndrome == AETH_NAK_SEQUENCE && within_rate(p)) {
    SEND(gap) { e->qp = (__u64)FIELD(qp, ibqp); }
  }
  if (syndrome < AETH_NAK_INVALID_REQUEST || syndrome > AETH_NAK_LAST) return;
  struct ib_device* device = READ(qp, ibqp.device);
  struct sk_buff* skb = READ(qp, req_pkts.next);
  struct rxe_pkt_info* packet = FIELD(skb, cb);
  __u32 rkey = READ(qp, resp.rkey);
  send_key_history(p->hook, (__u64)device, rkey);
  SEND_ERROR(nak) {
    e->qp = (__u64)FIELD(qp, ibqp);
    e->iova = READ(qp, resp.va);
    e->length = READ(qp, resp.length);
    e->rkey = rkey;
    e->syndrome = syndrome;
    e->packet_opcode = READ(packet, opcode);
    __u8 pad = 0;
    bpf_probe_read_kernel(&pad, 1, READ(packet, hdr) + 1);
    e->payload = READ(packet, paylen) - BTH_AND_ICRC - (pad >> 4 & 3);
    DESCRIBE_KEY_HOLDER(e->qp, rkey);
  }
}

ENTER(rxe_invalidate_mr) { remember(p, (struct rt_pending){{ARG(1, __u64), ARG(2, __u32)}}); }

LEAVE(rxe_invalidate_mr) {
  struct rt_pending call;
  if (!recall(p, &call) || !RETURNED(int) || !within_rate(p)) return;
  struct rxe_qp* qp = (struct rxe_qp*)call.args[0];
  struct ib_device* device = READ(qp, ibqp.device);
  __u32 key = call.args[1];
  send_key_history(p->hook, (__u64)device, key);
  SEND_ERROR(invalidate) {
    e->qp = (__u64)FIELD(qp, ibqp);
    e->key = key;
    e->result = RETURNED(int);
    DESCRIBE_KEY_HOLDER(e->qp, key);
  }
}
