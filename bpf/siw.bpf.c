// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only the software iWARP driver can show. Its QP, CQ and device start with the core's.
#include "bpf/async_events.h"
#include "bpf/key_history.h"
#include "bpf/local_keys.h"
#include "bpf/network/tcp_resends.h"
#include "bpf/xarray.h"

// clang-format off
struct socket { struct sock* sk; } KERNEL_TYPE;
struct siw_mem {
  __u64 va, len;
  __u32 stag;
  __u8 stag_valid;
  enum ib_access_flags { IB_ACCESS_NONE } perms;
  struct ib_pd* pd;
} KERNEL_TYPE;
struct siw_device { struct xarray mem_xa; } KERNEL_TYPE;
struct siw_sge { __u64 laddr; __u32 length, lkey; } KERNEL_TYPE;
struct siw_sqe {
  __u64 id, base_mr;
  __u8 num_sge, opcode;
  __u32 rkey;
  struct siw_sge sge[1];
} KERNEL_TYPE;
struct siw_rqe { __u8 num_sge; struct siw_sge sge[1]; } KERNEL_TYPE;
struct siw_wqe {
  struct siw_sqe sqe;
  struct siw_rqe rqe;
  enum siw_wr_state { SIW_WR_IDLE } wr_status;
  __u32 bytes, processed;
} KERNEL_TYPE;
struct siw_iwarp_tx { struct siw_wqe wqe_active; } KERNEL_TYPE;
struct siw_rx_fpdu { struct siw_wqe wqe_active; } KERNEL_TYPE;
struct siw_rx_stream {
  union iwarp_hdr { __u8 first; } hdr;
  int fpdu_part_rem;
  __u32 inval_stag;
} KERNEL_TYPE;
struct siw_qp_attrs { struct socket* sk; } KERNEL_TYPE;
struct siw_qp {
  struct siw_qp_attrs attrs;
  struct siw_iwarp_tx tx_ctx;
  struct siw_rx_stream rx_stream;
  struct siw_rx_fpdu rx_tagged, rx_untagged;
  struct { __u8 valid; } term_info;
} KERNEL_TYPE;

// The header of a tagged packet, as RFC 5041 has it.
struct tagged_header { __be16 length; __u8 ddp, rdmap; __be32 key; __be64 address; };
enum { TAGGED_HEADER_BYTES = 14, RDMAP_WRITE = 0, RDMAP_READ_RESPONSE = 2 };
enum { LAYER_RDMAP, LAYER_DDP, TYPE_CATASTROPHIC = 0, TYPE_PROTECTION, LAST_KEY_CODE = 3,
       CODE_CANNOT_INVALIDATE = 9 };
enum { SIW_OP_INVAL_STAG = 10, SIW_OP_REG_MR, SIW_QP_ATTR_LLP_HANDLE = 4 };
// A refusal is told in the terms of InfiniBand, which the other drivers use.
enum { NAK_ACCESS = 0x62, PACKET_WRITE = 0x0a, PACKET_READ = 0x0c };
// clang-format on

static __always_inline struct siw_mem* find_mem(__u64 qp, __u32 key) {
  struct siw_device* device = (struct siw_device*)READ((struct ib_qp*)qp, device);
  return (struct siw_mem*)xa_load((__u64)READ(device, mem_xa.xa_head), key >> 8);
}

#define DESCRIBE_KEY_HOLDER(qp, key)           \
  do {                                         \
    struct siw_mem* mem = find_mem(qp, key);   \
    if (!mem) break;                           \
    e->holder = RT_HOLDER_MR;                  \
    e->mr_pd = (__u64)READ(mem, pd);           \
    e->mr_iova = READ(mem, va);                \
    e->mr_length = READ(mem, len);             \
    e->mr_lkey = e->mr_rkey = READ(mem, stag); \
    e->mr_access = READ(mem, perms);           \
    e->mr_valid = READ(mem, stag_valid) != 0;  \
  } while (0)

static __always_inline void send_history(struct probe* p, __u64 qp, __u32 key) {
  send_key_history(p->hook, (__u64)READ((struct ib_qp*)qp, device), key);
}

static __always_inline void send_refusal(struct probe* p, __u64 qp, __u8 packet, __u32 key,
                                         __u64 iova, __u32 length) {
  send_history(p, qp, key);
  SEND_ERROR(nak) {
    e->qp = qp;
    e->iova = iova;
    e->length = e->payload = length;
    e->rkey = key;
    e->syndrome = NAK_ACCESS;
    e->packet_opcode = packet;
    DESCRIBE_KEY_HOLDER(qp, key);
  }
}

static __always_inline void send_failed_invalidation(struct probe* p, __u64 qp, __u32 key) {
  struct siw_mem* holder = find_mem(qp, key);
  if (holder && READ(holder, pd) == READ((struct ib_qp*)qp, pd)) return;
  send_history(p, qp, key);
  SEND_ERROR(invalidate) {
    e->qp = qp;
    e->key = key;
    e->result = holder ? -EACCES : -EINVAL;
    DESCRIBE_KEY_HOLDER(qp, key);
  }
}

DEFINE_SEND_LOCAL_KEY(siw_terminate, struct siw_sge, laddr)

// A read is checked only when its response is to be sent.
static __always_inline void explain_sending(struct probe* p, struct siw_qp* qp, __u8 type) {
  struct siw_sqe* request = FIELD(qp, tx_ctx.wqe_active.sqe);
  struct siw_sge* sge = FIELD(request, sge);
  if (type == TYPE_PROTECTION)
    send_refusal(p, (__u64)qp, PACKET_READ, READ(sge, lkey), READ(sge, laddr), READ(sge, length));
  else if (READ(qp, tx_ctx.wqe_active.wr_status) != SIW_WR_IDLE)
    send_local_key((__u64)qp, sge, READ(request, num_sge), false);
}

static __always_inline void explain_placement(struct probe* p, struct siw_qp* qp, __u8 type,
                                              __u8 code) {
  struct tagged_header header = {};
  bpf_probe_read_kernel(&header, sizeof(header), FIELD(qp, rx_stream.hdr));
  __u8 opcode = header.rdmap & 0xf;
  struct siw_sqe* read = FIELD(qp, rx_tagged.wqe_active.sqe);
  struct siw_rqe* receive = FIELD(qp, rx_untagged.wqe_active.rqe);
  if (opcode == RDMAP_READ_RESPONSE) {
    send_local_key((__u64)qp, FIELD(read, sge), 1, true);
  } else if (opcode != RDMAP_WRITE && type == TYPE_CATASTROPHIC) {
    send_local_key((__u64)qp, FIELD(receive, sge), READ(receive, num_sge), true);
  } else if (opcode == RDMAP_WRITE && type == TYPE_PROTECTION && code <= LAST_KEY_CODE) {
    send_refusal(p, (__u64)qp, PACKET_WRITE, bpf_ntohl(header.key), bpf_be64_to_cpu(header.address),
                 bpf_ntohs(header.length) - TAGGED_HEADER_BYTES);
  }
}

// It runs only on errors, and only a QP's first one is sent to the peer.
ENTER(siw_terminate) {
  struct siw_qp* qp = ARG(1, struct siw_qp*);
  __u8 layer = ARG(2, __u8), type = ARG(3, __u8), code = ARG(4, __u8);
  if (READ(qp, term_info.valid)) return;
  if (ARG(5, int))
    explain_sending(p, qp, type);
  else if (layer == LAYER_DDP)
    explain_placement(p, qp, type, code);
  else if (layer == LAYER_RDMAP && code == CODE_CANNOT_INVALIDATE)
    send_failed_invalidation(p, (__u64)qp, READ(qp, rx_stream.inval_stag));
  SEND_ERROR(terminate) {
    e->qp = (__u64)qp;
    e->layer = layer;
    e->error_type = type;
    e->code = code;
    if (READ(qp, rx_untagged.wqe_active.wr_status) != SIW_WR_IDLE) {
      e->room = READ(qp, rx_untagged.wqe_active.bytes);
      e->message = READ(qp, rx_untagged.wqe_active.processed) + READ(qp, rx_stream.fpdu_part_rem);
    }
  }
}

// The poll that would show it comes in a softirq, just while the probes of this failure are
// running, and is often skipped. A bad key may not lead to its MR, so the history goes by the MR's
// own.
static __always_inline void send_failed_registration(struct probe* p, __u64 qp,
                                                     struct siw_sqe* request) {
  send_history(p, qp, READ((struct ib_mr*)READ(request, base_mr), lkey));
  SEND_ERROR(completion) {
    e->qp = qp;
    e->wr_id = READ(request, id);
    e->key = READ(request, rkey);
    e->side = RT_SIDE_SEND;
    e->opcode = IB_WR_REG_MR;
    e->status = IB_WC_LOC_QP_OP_ERR;
  }
}

// Every error ends here, and healthy I/O never does. A local request that fails causes no
// TERMINATE.
ENTER(siw_drop) {
  struct siw_qp* qp = ARG(1, struct siw_qp*);
  struct siw_sqe* request = FIELD(qp, tx_ctx.wqe_active.sqe);
  // The receiving side only schedules the drop, and may find a good request under way.
  if (!ARG(2, int) && READ(qp, tx_ctx.wqe_active.wr_status) != SIW_WR_IDLE) {
    if (READ(request, opcode) == SIW_OP_INVAL_STAG)
      send_failed_invalidation(p, (__u64)qp, READ(request, rkey));
    if (READ(request, opcode) == SIW_OP_REG_MR) send_failed_registration(p, (__u64)qp, request);
  }
  SEND(qp_dropped) { e->qp = (__u64)qp; }
}

ENTER(siw_modify) {
  if (ARG(3, __u32) & SIW_QP_ATTR_LLP_HANDLE)
    follow_socket(p, ARG(1, __u64), READ(ARG(2, struct siw_qp_attrs*), sk, sk));
}

// Arguments: QP, occasion.
ON_REQUEST(inspect_qp) {
  if (args[1] == RT_AT_START &&
      READ((struct ib_qp*)args[0], device, ops.driver_id) == RDMA_DRIVER_SIW)
    follow_socket(p, args[0], READ((struct siw_qp*)args[0], attrs.sk, sk));
  return 0;
}

// The core gives its own CQs no handler, so their events end here.
ENTER(siw_cq_event) {
  send_async_event(p, (struct async_event){.element = ARG(1, __u64), .type = ARG(2, __u32)});
}
