// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The timeout of a SCSI command.
#pragma once

#include "bpf/protocols/block_requests.h"
#include "bpf/protocols/sessions.h"

// clang-format off
struct Scsi_Host { unsigned int host_no; unsigned long hostdata[0]; } KERNEL_TYPE;
struct scsi_device { struct Scsi_Host* host; } KERNEL_TYPE;
struct scsi_cmnd { struct scsi_device* device; unsigned char cmnd[32]; } KERNEL_TYPE;
struct scsi_cmnd___apart { unsigned char* cmnd; } KERNEL_TYPE;
// clang-format on

// iSCSI's own module knows nothing of the transport, so iSER's leaves it here, by SCSI host.
struct scsi_path {
  void* session;
  struct ib_qp* qp;
};
MAP(shared_hosts, LRU_HASH, __u64, struct scsi_path, 4096);

static __always_inline struct request* request_of(struct scsi_cmnd* command) {
  return (void*)command - bpf_core_type_size(struct request);
}

static __always_inline void finish_scsi_timeout(struct probe* p, struct scsi_cmnd* command,
                                                struct scsi_path path) {
  const void* bytes = bpf_core_field_exists(((struct scsi_cmnd___apart*)0)->cmnd)
                          ? READ((struct scsi_cmnd___apart*)command, cmnd)
                          : (void*)command + bpf_core_field_offset(command->cmnd);
  __u8 opcode = 0;
  bpf_probe_read_kernel(&opcode, 1, bytes);
  SEND_ERROR(request_timeout) {
    e->session = (__u64)path.session;
    e->qp = (__u64)path.qp;
    e->opcode = opcode;
    e->tag = READ(request_of(command), tag);
    e->channel = READ(request_of(command), mq_hctx, queue_num);
  }
  finish_timeout(p, path.qp);
}
