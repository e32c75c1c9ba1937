// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace::mlx5 {

RecordingProfile recording_profile() {
  return {
      .frames = {"mlx5"},
      .module = "mlx5_ib",
      .pci_vendor = 0x15b3,
      .core_module = "mlx5_core",
      .known_ops =
          {
              {Hook::op_modify_qp, "mlx5_ib_modify_qp"},
              {Hook::op_destroy_qp, "mlx5_ib_destroy_qp"},
              {Hook::op_drain_sq, "mlx5_ib_drain_sq"},
              {Hook::op_drain_rq, "mlx5_ib_drain_rq"},
              {Hook::op_dereg_mr, "mlx5_ib_dereg_mr"},
              {Hook::op_reg_user_mr, "mlx5_ib_reg_user_mr"},
              {Hook::op_rereg_user_mr, "mlx5_ib_rereg_user_mr"},
              {Hook::op_post_send, "mlx5_ib_post_send_nodrain"},
              {Hook::op_post_recv, "mlx5_ib_post_recv_nodrain"},
              {Hook::op_poll_cq, "mlx5_ib_poll_cq"},
              {Hook::op_post_srq_recv, "mlx5_ib_post_srq_recv"},
          },
      // These are `static inline`, which the kernel takes to mean `notrace`.
      .stubs = {{"mlx5_ib_post_send_nodrain", "mlx5_ib_post_send"},
                {"mlx5_ib_post_recv_nodrain", "mlx5_ib_post_recv"}},
      .tail_calls = {{"continue_with_rings", "shared_mlx5_call"}},
  };
}

}  // namespace rdmatrace::mlx5
