// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Intel's RoCE and iWARP adapters. This follows the driver's source; no such adapter has run it.
#include <array>

#include "analyzers/model/driver.h"

namespace rdmatrace::irdma {
namespace {

using Kind = Message::Kind;

// clang-format off
#define COMMAND "infiniband {adapter:w}: [{} Error][op_code={opcode:d}] "
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::firmware_silent, COMMAND "status=-110 {}", Wording::rdma},
    {Kind::firmware_refused, COMMAND "status={:d} waiting={:d} completion_err=1 maj={status:d} min={syndrome:d}", Wording::rdma},
    {Kind::qp_event, "infiniband {device:w}: abnormal {why} bool qp=1 qp_id = {qp:d}{}", Wording::rdma},
});
#undef COMMAND
// clang-format on

// The status is the major error code, and the syndrome the minor. These come when a connection has
// closed by itself, or a flush finds nothing to do.
bool is_routine(uint32_t status, uint32_t syndrome) {
  return status == 0xffff && (syndrome == 0x8002 || syndrome == 0x8006 || syndrome == 0x8007 ||
                              syndrome == 0x8009 || syndrome == 0x800a);
}

constexpr FirmwareTable kFirmware{
    .of_rdma =
        "8=QP_MODIFY 9=QP_UPLOAD_CONTEXT a=CQ_CREATE b=CQ_DESTROY c=QP_CREATE d=QP_DESTROY "
        "e=ALLOC_STAG f=MR_REG_NON_SHARED 10=DEALLOC_STAG 11=MW_ALLOC 12=QP_FLUSH_WQES "
        "1c=AH_CREATE 1d=AH_MODIFY 1e=AH_DESTROY 30=CQ_MODIFY",
    .others =
        "1=CEQ_DESTROY 2=AEQ_DESTROY 3=DELETE_ARP_CACHE_ENTRY 4=MANAGE_APBVT_ENTRY 5=CEQ_CREATE "
        "6=AEQ_CREATE 7=MANAGE_QHASH_TABLE_ENTRY 13=ADD_ARP_CACHE_ENTRY 14=MANAGE_PUSH_PAGE "
        "15=UPDATE_PE_SDS 16=MANAGE_HMC_PM_FUNC_TABLE 17=SUSPEND 18=RESUME 19=MANAGE_VF_PBLE_BP "
        "1a=QUERY_FPM_VAL 1b=COMMIT_FPM_VAL 1f=MC_CREATE 20=MC_DESTROY 21=MC_MODIFY "
        "22=STATS_ALLOCATE 23=STATS_FREE 24=STATS_GATHER 25=WS_ADD_NODE 26=WS_MODIFY_NODE "
        "27=WS_DELETE_NODE 28=WS_FAILOVER_START 29=WS_FAILOVER_COMPLETE 2a=SET_UP_MAP 2b=GEN_AE "
        "2c=QUERY_RDMA_FEATURES 2d=ALLOC_LOCAL_MAC_ENTRY 2e=ADD_LOCAL_MAC_ENTRY "
        "2f=DELETE_LOCAL_MAC_ENTRY",
    .modifies = "QP_MODIFY",
    .result_when_down = kernel::kEbusy,
    .is_routine = is_routine,
};

constexpr auto kSupplies =
    std::to_array<Supply>({{Evidence::firmware_commands, {Hook::irdma_command}}});

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::resent_early, "tcpRetransSegs RetransSegs"},
    {Counted::congestion, "cnpSent cnpHandled"},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "irdma",
      .module = "irdma",
      .id = 9,
      .supplies = kSupplies,
      .wordings = {kWordings, "irdma"},
      .function_prefixes = "irdma_",
      .neighbours = "ice i40e",
      .firmware = &kFirmware,
      .counters = kCounters,
  };
  return self;
}

}  // namespace rdmatrace::irdma
