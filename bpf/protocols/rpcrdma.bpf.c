// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NFS over RDMA: the client's transports and timeouts, and the server's teardown.
#include "bpf/io/timing.h"
#include "bpf/pending.h"
#include "bpf/protocols/sessions.h"

// clang-format off
struct rpc_xprt { const char* servername; } KERNEL_TYPE;
struct rdma_cm_id { struct ib_qp* qp; } KERNEL_TYPE;
struct rpcrdma_ep { struct rdma_cm_id* re_id; int re_connect_status; } KERNEL_TYPE;
struct rpcrdma_xprt { struct rpcrdma_ep* rx_ep; } KERNEL_TYPE;  // It starts with its rpc_xprt.
struct rpc_procinfo { const char* p_name; } KERNEL_TYPE;
struct rpc_message { const struct rpc_procinfo* rpc_proc; } KERNEL_TYPE;
struct xdr_buf { unsigned int page_len; } KERNEL_TYPE;
struct rpc_rqst {
  struct rpc_xprt* rq_xprt;
  struct xdr_buf rq_snd_buf, rq_rcv_buf;
  __be32 rq_xid;
  void* rq_buffer;
} KERNEL_TYPE;
struct rpcrdma_rep { struct rpc_rqst* rr_rqst; } KERNEL_TYPE;
struct rpc_task { struct rpc_message tk_msg; struct rpc_rqst* tk_rqstp; } KERNEL_TYPE;
// clang-format on

#define TRANSPORT ARG(1, struct rpcrdma_xprt*)

// Those whose next disconnect is the answer to a timeout.
MAP(timed_out, LRU_HASH, __u64, __u32, 1024);

static __always_inline void send_transport(struct probe* p, struct rpcrdma_xprt* transport,
                                           bool live) {
  SEND(session) {
    e->session = (__u64)transport;
    NAME_MODULE("rpcrdma");
    e->live = live;
    bpf_probe_read_kernel_str(e->service, sizeof(e->service),
                              READ((struct rpc_xprt*)transport, servername));
  }
}

ENTER(nfs_connect) {
  send_transport(p, TRANSPORT, false);
  SEND_ENTRY(session_call) { e->session = ARG(1, __u64); }
}
RETURNS_INT(nfs_connect)

ENTER(nfs_disconnect) {
  __u64 transport = ARG(1, __u64);
  bool after_timeout = !bpf_map_delete_elem(&timed_out, &transport);
  SEND_ENTRY(session_call) {
    e->session = transport;
    e->after_error = after_timeout || READ(TRANSPORT, rx_ep, re_connect_status) < 0;
  }
}
RETURNS_VOID(nfs_disconnect)

ENTER(nfs_destroy) { remember(p, (struct rt_pending){{ARG(1, __u64)}}); }

LEAVE(nfs_destroy) {
  struct rt_pending call;
  if (recall(p, &call)) send_session_end(p, (void*)call.args[0]);
}

ENTER(nfs_timeout) {
  struct rpc_task* task = ARG(2, struct rpc_task*);
  struct ib_qp* qp = READ(TRANSPORT, rx_ep, re_id, qp);
  __u64 transport = ARG(1, __u64);
  __u32 yes = 1;
  bpf_map_update_elem(&timed_out, &transport, &yes, BPF_ANY);
  if (!within_rate(p)) return;
  SEND_ERROR(request_timeout) {
    e->session = transport;
    e->qp = (__u64)qp;
    bpf_probe_read_kernel_str(e->command, sizeof(e->command), READ(task, tk_msg.rpc_proc, p_name));
    e->tag = bpf_ntohl(READ(task, tk_rqstp, rq_xid));
  }
  finish_timeout(p, qp);
}

// Without a buffer it is the answer to a callback, and gets no reply.
ENTER(nfs_issue) {
  struct rpc_rqst* request = ARG(1, struct rpc_rqst*);
  struct rpcrdma_xprt* transport = (struct rpcrdma_xprt*)READ(request, rq_xprt);
  if (!READ(request, rq_buffer)) return;
  begin_request((__u64)request, (__u64)READ(transport, rx_ep, re_id, qp), RT_STAGE_COMMAND,
                READ(request, rq_snd_buf.page_len) + READ(request, rq_rcv_buf.page_len),
                (struct witness){(__u64)FIELD(request, rq_xid), ~0U, READ(request, rq_xid)});
}

ENTER(nfs_complete) { end_request((__u64)READ(ARG(1, struct rpcrdma_rep*), rr_rqst)); }

TIMED_CALL(nfsd_release, RETURNS_VOID)

// Argument: a QP that this module owns. Only the server's have a context.
ON_REQUEST(describe_owned_qp) {
  struct ib_qp* qp = (struct ib_qp*)args[0];
  struct rpcrdma_xprt* transport = READ(qp, send_cq, cq_context);
  if (READ(qp, qp_context) || READ(transport, rx_ep, re_id, qp) != qp) return 0;
  send_transport(p, transport, true);
  send_channel(p, transport, qp, READ(transport, rx_ep, re_id));
  return 0;
}
