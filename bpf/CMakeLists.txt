# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One BPF object per kernel module, since each is relocated against that module's own types.
set(protocols nvme_core nvme_fabrics nvme_rdma nvmet nvmet_rdma ib_srp scsi_transport_srp scsi_mod
    ib_srpt ib_iser ib_isert libiscsi rpcrdma)
set(adapters mlx5_core mlx5_ib mlx4_ib bnxt_re irdma)
set(pinned ib_core driver rdma_rxe mlx5_ib)
list(TRANSFORM pinned PREPEND pinned/pinned_)
list(TRANSFORM protocols PREPEND protocols/)
list(TRANSFORM adapters PREPEND adapters/)

include(BpfObjects)
add_bpf_objects(rdmatrace_bpf vmlinux ib_core driver rdma_rxe siw rdma_cm iw_cm ib_cm ib_uverbs
                ${protocols} ${adapters} ${pinned})
