// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The SRP initiator's reconnect, removal and timeouts.
#include "bpf/async_events.h"
#include "bpf/protocols/scsi.h"

// clang-format off
struct srp_rdma_ch { struct ib_qp* qp; } KERNEL_TYPE;
struct srp_rport { void* lld_data; } KERNEL_TYPE;
struct srp_target_port {
  __u32 ch_count;
  struct srp_rdma_ch* ch;
  struct Scsi_Host* scsi_host;
  struct work_struct remove_work;
} KERNEL_TYPE;
// clang-format on

static __always_inline void send_target(struct probe* p, struct srp_target_port* target) {
  SEND_ENTRY(srp_target) {
    e->target = (__u64)target;
    e->scsi_host = READ(target, scsi_host, host_no);
    e->channels = READ(target, ch_count);
  }
}

ENTER(srp_reconnect) { send_target(p, READ(ARG(1, struct srp_rport*), lld_data)); }
RETURNS_INT(srp_reconnect)

ENTER(srp_remove) {
  struct srp_target_port* target = CONTAINER(ARG(1, __u64), struct srp_target_port, remove_work);
  send_session_end(p, target);
  send_target(p, target);
}
RETURNS_VOID(srp_remove)

TIMED_CALL(srp_resolve, RETURNS_INT)
TIMED_CALL(srp_create_channel, RETURNS_INT)
TIMED_CALL(srp_login, RETURNS_INT)
TIMED_CALL(srp_free_channel, RETURNS_VOID)

static __always_inline struct scsi_path path_of(struct scsi_cmnd* command) {
  struct Scsi_Host* host = READ(command, device, host);
  struct srp_target_port* target = (void*)host + bpf_core_field_offset(host->hostdata);
  __u64 index = READ(request_of(command), mq_hctx, queue_num);
  struct srp_rdma_ch* channel =
      (void*)READ(target, ch) + index * bpf_core_type_size(struct srp_rdma_ch);
  return (struct scsi_path){target, READ(channel, qp)};
}

// Only a timeout needs the session, so it is told here.
ENTER(srp_abort) {
  struct scsi_cmnd* command = ARG(1, struct scsi_cmnd*);
  struct scsi_path path = path_of(command);
  p->flags = RT_EXISTING;
  SEND(session) {
    e->session = (__u64)path.session;
    NAME_MODULE("ib_srp");
    e->number = READ(command, device, host, host_no);
  }
  p->flags = 0;
  finish_scsi_timeout(p, command, path);
}

ENTER(srp_issue) {
  struct scsi_cmnd* command = ARG(2, struct scsi_cmnd*);
  begin_block_request(request_of(command), path_of(command).qp);
}

EVENT_HANDLER(srp_qp_event)
