// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// iSCSI's timeouts. It gives a command more time while the target answers, and aborts it only then.
#include "bpf/protocols/scsi.h"

ENTER(iscsi_abort) {
  struct scsi_cmnd* command = ARG(1, struct scsi_cmnd*);
  struct Scsi_Host* host = READ(command, device, host);
  struct scsi_path* path = bpf_map_lookup_elem(&shared_hosts, &host);
  if (path) finish_scsi_timeout(p, command, *path);
}

ENTER(iscsi_issue) {
  struct Scsi_Host* host = ARG(1, struct Scsi_Host*);
  struct scsi_path* path = bpf_map_lookup_elem(&shared_hosts, &host);
  if (path) begin_block_request(request_of(ARG(2, struct scsi_cmnd*)), path->qp);
}
