# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One BPF object per kernel module, since each is relocated against that module's own types.
set(modules vmlinux ib_core driver rdma_rxe siw rdma_cm nvme_core nvme_fabrics nvme_rdma nvmet
    nvmet_rdma ib_srp scsi_transport_srp scsi_mod ib_uverbs ib_srpt ib_iser ib_isert
    adapters/mlx5_core adapters/mlx5_ib adapters/mlx4_ib adapters/bnxt_re adapters/irdma)

include(BpfObjects)
add_bpf_objects(rdmatrace_bpf ${modules})
