// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "drivers/recording_registry.h"

namespace rdmatrace::siw {
namespace {

bool is_software_iwarp(const Path& device) {
  return read_value(device / "node_desc").starts_with("Software iWARP") ||
         (path_exists(device / "parent") && contains(read_value(device / "node_type"), "RNIC"));
}

}  // namespace

RecordingProfile recording_profile() {
  return {
      .frames = {"siw"},
      .module = "siw",
      .owns_device = is_software_iwarp,
      .known_ops =
          {
              {Hook::op_modify_qp, "siw_verbs_modify_qp"},
              {Hook::op_destroy_qp, "siw_destroy_qp"},
              {Hook::op_dereg_mr, "siw_dereg_mr"},
              {Hook::op_reg_user_mr, "siw_reg_user_mr"},
              {Hook::op_post_send, "siw_post_send"},
              {Hook::op_post_recv, "siw_post_receive"},
              {Hook::op_poll_cq, "siw_poll_cq"},
              {Hook::op_post_srq_recv, "siw_post_srq_recv"},
          },
  };
}

}  // namespace rdmatrace::siw
