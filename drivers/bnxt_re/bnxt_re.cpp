// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Broadcom's RoCE adapters. This follows the driver's source; no such adapter has run it.
#include <array>

#include "analyzers/model/driver.h"

namespace rdmatrace::bnxt_re {
namespace {

using Kind = Message::Kind;
using Status = FirmwareTable::Status;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::firmware_refused, "bnxt_en {adapter:w}: QPLIB: cmdq[{:d}]={opcode:d} status {status:d}", Wording::rdma},
    {Kind::firmware_silent, "bnxt_en {adapter:w}: QPLIB: {:w}: FW STALL Detected. cmdq[{:d}]={opcode:d} {}", Wording::rdma},  // 6.12, 7.2
    {Kind::firmware_silent, "bnxt_en {adapter:w}: QPLIB: cmdq[{:d}]={opcode:d} timedout {}", Wording::rdma},  // 5.10, 6.1
});
// clang-format on

constexpr auto kStatuses = std::to_array<Status>({
    {1, "failed"},
    {2, "no resources", Status::limit},
    {3, "invalid command", Status::parameter},
    {4, "not implemented", Status::parameter},
    {5, "invalid parameter", Status::parameter},
    {6, "hardware error"},
    {7, "internal error"},
});

constexpr FirmwareTable kFirmware{
    .of_rdma =
        "1=CREATE_QP 2=DESTROY_QP 3=MODIFY_QP 4=QUERY_QP 5=CREATE_SRQ 6=DESTROY_SRQ 8=QUERY_SRQ "
        "9=CREATE_CQ a=DESTROY_CQ c=RESIZE_CQ d=ALLOCATE_MRW e=DEALLOCATE_KEY f=REGISTER_MR "
        "10=DEREGISTER_MR 11=ADD_GID 12=DELETE_GID 13=CREATE_QP1 14=DESTROY_QP1 15=CREATE_AH "
        "16=DESTROY_AH 17=MODIFY_GID 18=QUERY_GID",
    .others =
        "80=INITIALIZE_FW 81=DEINITIALIZE_FW 83=QUERY_FUNC 84=SET_FUNC_RESOURCES 8a=MAP_TC_TO_COS "
        "8b=QUERY_VERSION 8c=MODIFY_ROCE_CC 8d=QUERY_ROCE_CC 8e=QUERY_ROCE_STATS "
        "92=QUERY_ROCE_STATS_EXT",
    .modifies = "MODIFY_QP",
    .statuses = kStatuses,
};

constexpr auto kSupplies =
    std::to_array<Supply>({{Evidence::firmware_commands, {Hook::bnxt_command}}});

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::ack_timeout, "to_retransmits"},
    {Counted::gap_seen, "oos_drop_count"},
    {Counted::gap_reported, "seq_err_naks_rcvd"},
    {Counted::duplicate, "dup_req"},
    {Counted::no_receive, "rx_out_of_buffer rnr_naks_rcvd"},
    {Counted::congestion, "tx_cnp_pkts rx_cnp_pkts"},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "bnxt_re",
      .module = "bnxt_re",
      .id = 6,
      .supplies = kSupplies,
      .wordings = {kWordings, "bnxt"},
      .function_prefixes = "bnxt_re_ bnxt_qplib_",
      .neighbours = "bnxt_en",
      .firmware = &kFirmware,
      .counters = kCounters,
  };
  return self;
}

}  // namespace rdmatrace::bnxt_re
