// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "drivers/recording_registry.h"
#include "loader/kernel/survey.h"

namespace rdmatrace::rxe {
namespace {

// Only software devices have a `parent`.
bool is_software_roce(const Path& device) {
  return path_exists(device / "parent") && !contains(read_value(device / "node_type"), "RNIC");
}

// The same rule as page_storage() in bpf/rxe/pages.h.
void survey_page_storage(const Path& root, const ModuleBuild& build, Survey& survey) {
  const std::set<std::string> members = members_of_struct(root, "rdma_rxe", build, "rxe_mr");
  const bool map = members.contains("map") || members.contains("cur_map_set");
  survey.rxe_storage = members.contains("page_info")   ? RT_STORAGE_PAGE_INFO
                       : members.contains("page_list") ? RT_STORAGE_PAGE_LIST
                       : map                           ? RT_STORAGE_MAP
                                                       : RT_STORAGE_UNKNOWN;
}

}  // namespace

RecordingProfile recording_profile() {
  return {
      .workqueues = {"rxe"},
      .frames = {"rxe"},
      .module = "rdma_rxe",
      .owns_device = is_software_roce,
      .known_ops =
          {
              {Hook::op_modify_qp, "rxe_modify_qp"},
              {Hook::op_destroy_qp, "rxe_destroy_qp"},
              {Hook::op_dereg_mr, "rxe_dereg_mr"},
              {Hook::op_reg_user_mr, "rxe_reg_user_mr"},
              {Hook::op_rereg_user_mr, "rxe_rereg_user_mr"},
              {Hook::op_post_send, "rxe_post_send"},
              {Hook::op_post_recv, "rxe_post_recv"},
              {Hook::op_poll_cq, "rxe_poll_cq"},
              {Hook::op_post_srq_recv, "rxe_post_srq_recv"},
          },
      .stand_ins = {{"rxe_poll_cq", Hook::rxe_cq_post}},
      .tail_calls = {{"continue_with_queues", "shared_rxe_call"}},
      .survey = survey_page_storage,
  };
}

}  // namespace rdmatrace::rxe
