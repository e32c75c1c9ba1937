// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The fields of rdma_rxe that we read.
#pragma once

#include "bpf/kernel.h"

// clang-format off
struct xa_limit { __u32 min; } KERNEL_TYPE;
struct rxe_pool { struct xarray xa; struct xa_limit limit; __u32 next; } KERNEL_TYPE;
struct rxe_pool_elem { void* obj; } KERNEL_TYPE;
struct rxe_dev { struct ib_device ib_dev; struct rxe_pool mr_pool, mw_pool; } KERNEL_TYPE;

enum rxe_mr_state { RXE_MR_STATE_VALID = 2 };
struct rxe_mr {
  struct ib_mr ibmr;
  __u32 lkey, rkey;
  enum rxe_mr_state state;
  int access;
  __u32 nbuf;
  // One of these holds the pages; which one tells how rxe treats an offset.
  void** map;
  void* cur_map_set;
  struct xarray page_list;
  void* page_info;
} KERNEL_TYPE;

enum rxe_mw_state { RXE_MW_STATE_VALID = 2 };
struct ib_mw { struct ib_pd* pd; } KERNEL_TYPE;
struct rxe_mw {
  struct ib_mw ibmw;
  enum rxe_mw_state state;
  __u32 rkey;
  int access;
  __u64 addr, length;
} KERNEL_TYPE;

struct rxe_queue_buf { __u32 producer_index, consumer_index; __u8 data[]; } KERNEL_TYPE;
struct rxe_queue {
  struct rxe_queue_buf* buf;
  unsigned int log2_elem_size;
  __u32 index_mask;
} KERNEL_TYPE;
struct rxe_cq { struct ib_cq ibcq; struct rxe_queue* queue; bool is_user; } KERNEL_TYPE;
struct ib_uverbs_wc { __u64 wr_id; __u32 status, opcode, vendor_err, byte_len, qp_num; } KERNEL_TYPE;

struct rxe_sge { __u64 addr; __u32 length, lkey; } KERNEL_TYPE;
struct rxe_dma_info { __u32 length, resid, num_sge; struct rxe_sge sge[0]; } KERNEL_TYPE;
struct rxe_send_wr {
  __u64 wr_id;
  __u32 opcode, send_flags;
  union { __u32 invalidate_rkey; } ex;
  union { struct { struct ib_mr* mr; __u32 key; } reg; } wr;
} KERNEL_TYPE;
enum wqe_state { wqe_state_error = 4 };
struct rxe_send_wqe {
  struct rxe_send_wr wr;
  __u32 status, state, first_psn;
  struct rxe_dma_info dma;
} KERNEL_TYPE;
struct rxe_recv_wqe { __u64 wr_id; struct rxe_dma_info dma; } KERNEL_TYPE;

struct sk_buff { char cb[48]; } KERNEL_TYPE;
struct sk_buff_head { struct sk_buff* next; __u32 qlen; } KERNEL_TYPE;
struct rxe_pkt_info { __u16 paylen; __u8 opcode; __u8* hdr; } KERNEL_TYPE;

struct rxe_sq { int max_wr; struct rxe_queue* queue; } KERNEL_TYPE;
struct rxe_rq { int max_wr; struct rxe_queue* queue; } KERNEL_TYPE;
struct rxe_req_info { int wqe_index; __u32 psn; int wait_for_rnr_timer; } KERNEL_TYPE;
struct rxe_comp_info { __u32 psn; } KERNEL_TYPE;
struct timer_list { unsigned long expires; } KERNEL_TYPE;
struct rxe_resp_info {
  __u8 aeth_syndrome;
  enum ib_wc_status status;
  __u64 va;
  __u32 rkey, length, resid;
} KERNEL_TYPE;
struct rxe_qp {
  struct ib_qp ibqp;
  struct ib_qp_attr attr;
  struct rxe_cq *scq, *rcq;
  struct rxe_sq sq;
  struct rxe_rq rq;
  struct sk_buff_head req_pkts, resp_pkts;
  struct rxe_req_info req;
  struct rxe_comp_info comp;
  struct timer_list retrans_timer;
  struct rxe_resp_info resp;
} KERNEL_TYPE;
// clang-format on
