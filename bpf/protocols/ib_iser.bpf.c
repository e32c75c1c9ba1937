// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The iSER initiator. iscsid connects first, and then binds the connection to a session.
#include "bpf/async_events.h"
#include "bpf/pending.h"
#include "bpf/protocols/scsi.h"

// clang-format off
struct iscsi_cls_session { unsigned int sid; void* dd_data; } KERNEL_TYPE;
struct iscsi_cls_conn { void* dd_data; } KERNEL_TYPE;
struct iscsi_session {
  struct iscsi_cls_session* cls_session;
  char* targetname;
  struct Scsi_Host* host;
} KERNEL_TYPE;
struct iscsi_conn { void* dd_data; struct iscsi_session* session; } KERNEL_TYPE;
struct ib_conn { void* cma_id; struct ib_qp* qp; } KERNEL_TYPE;
struct iser_conn { struct ib_conn ib_conn; struct iscsi_conn* iscsi_conn; } KERNEL_TYPE;
// clang-format on

enum { STOP_CONN_RECOVER = 3 };

static __always_inline void describe_session(struct probe* p, struct iscsi_conn* connection,
                                             bool live) {
  struct iscsi_session* session = READ(connection, session);
  struct iser_conn* transport = READ(connection, dd_data);
  if (!session || !transport) return;
  struct scsi_path path = {session, READ(transport, ib_conn.qp)};
  struct Scsi_Host* host = READ(session, host);
  if (bpf_map_update_elem(&shared_hosts, &host, &path, BPF_ANY)) COUNT(map_full, 1);
  SEND(session) {
    e->session = (__u64)session;
    NAME_MODULE("ib_iser");
    e->number = READ(session, cls_session, sid);
    e->live = live;
    bpf_probe_read_kernel_str(e->service, sizeof(e->service), READ(session, targetname));
  }
  send_channel(p, session, path.qp, READ(transport, ib_conn.cma_id));
}

static __always_inline struct iscsi_conn* connection_of(__u64 class_connection) {
  return READ((struct iscsi_cls_conn*)class_connection, dd_data);
}

ENTER(iser_bind) { remember(p, (struct rt_pending){{ARG(2, __u64)}}); }

LEAVE(iser_bind) {
  struct rt_pending call;
  if (recall(p, &call) && !RETURNED(int)) describe_session(p, connection_of(call.args[0]), false);
}

// The login has succeeded.
ENTER(iser_start) { describe_session(p, connection_of(ARG(1, __u64)), true); }

ENTER(iser_stop) {
  SEND_ENTRY(session_call) {
    e->session = (__u64)READ(connection_of(ARG(1, __u64)), session);
    e->after_error = ARG(2, int) == STOP_CONN_RECOVER;
  }
}
RETURNS_VOID(iser_stop)

ENTER(iser_destroy) {
  struct iscsi_session* session = READ(ARG(1, struct iscsi_cls_session*), dd_data);
  struct Scsi_Host* host = READ(session, host);
  bpf_map_delete_elem(&shared_hosts, &host);
  send_session_end(p, session);
}

// Argument: a QP that this module owns. An iser_conn starts with its ib_conn.
ON_REQUEST(describe_owned_qp) {
  struct iser_conn* transport = READ((struct ib_qp*)args[0], qp_context);
  if ((__u64)READ(transport, ib_conn.qp) == args[0])
    describe_session(p, READ(transport, iscsi_conn), true);
  return 0;
}

EVENT_HANDLER(iser_qp_event)
