// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keys that rxe refuses.
#pragma once

#include "bpf/key_history.h"
#include "bpf/local_keys.h"
#include "bpf/rxe/types.h"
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

static __always_inline bool is_refusal(__u8 syndrome) {
  return syndrome >= AETH_NAK_INVALID_REQUEST && syndrome <= AETH_NAK_LAST;
}

// `packet` is NULL once it has been freed.
static __always_inline void send_nak(struct probe* p, struct rxe_qp* qp, __u8 syndrome,
                                     struct rxe_pkt_info* packet) {
  __u32 rkey = READ(qp, resp.rkey);
  send_key_history(p->hook, (__u64)READ(qp, ibqp.device), rkey);
  SEND_ERROR(nak) {
    e->qp = (__u64)FIELD(qp, ibqp);
    e->iova = READ(qp, resp.va);
    // An atomic operation sets only the second.
    e->length = packet ? READ(qp, resp.length) : READ(qp, resp.resid);
    e->rkey = rkey;
    e->syndrome = syndrome;
    e->packet_opcode = RT_OPCODE_UNKNOWN;
    if (packet) {
      __u8 pad = 0;
      bpf_probe_read_kernel(&pad, 1, READ(packet, hdr) + 1);
      e->packet_opcode = READ(packet, opcode);
      e->payload = READ(packet, paylen) - BTH_AND_ICRC - (pad >> 4 & 3);
    }
    DESCRIBE_KEY_HOLDER(e->qp, rkey);
  }
}

static __always_inline void send_failed_invalidation(struct probe* p, struct rxe_qp* qp, __u32 key,
                                                     int result) {
  send_key_history(p->hook, (__u64)READ(qp, ibqp.device), key);
  SEND_ERROR(invalidate) {
    e->qp = (__u64)FIELD(qp, ibqp);
    e->key = key;
    e->result = result;
    DESCRIBE_KEY_HOLDER(e->qp, key);
  }
}
