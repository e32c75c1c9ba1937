// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

#include "base/strings.h"

namespace rdmatrace {
namespace {

using Names = std::vector<std::string_view>;

// Each list is in the order of the values, or of the bits; "-" fills a gap.
const Names* names_for(Meaning meaning) {
  const auto list = [](std::string_view text) { return split(text, " "); };
  static const std::map<Meaning, Names> tables{
      {Meaning::occasion,
       list("start end change failure overdue timeout hung-task signal reset destroy sample")},
      {Meaning::probe_state, list("armed unavailable no-module unneeded")},
      {Meaning::module_change, list("present loaded unloaded")},
      {Meaning::loss_cause, list("ring-full missed-return recursion map-full log-overrun "
                                 "untrusted-module probes-off output-stalled damaged-file")},
      {Meaning::end_reason, list("command-ended signal duration excerpt finding disk-full")},
      {Meaning::object, list("device pd cq qp mr nvme-ctrl session")},
      {Meaning::page_storage, list("unknown map page_list page_info")},
      {Meaning::side, list("unknown send recv")},
      {Meaning::key_action, list("registered invalidated invalidated-by-peer")},
      {Meaning::key_holder, list("none mr window")},
      {Meaning::stage, list("wire command backing-device")},
      {Meaning::port_state, list("NOP DOWN INIT ARMED ACTIVE ACTIVE_DEFER")},
      {Meaning::cut, list("test time size")},
      {Meaning::node_type, list("- CA SWITCH ROUTER RNIC USNIC USNIC_UDP UNSPECIFIED")},
      {Meaning::qp_type,
       list("SMI GSI RC UC UD RAW_IPV6 RAW_ETHERTYPE - RAW_PACKET XRC_INI XRC_TGT")},
      {Meaning::qp_state, list("RESET INIT RTR RTS SQD SQE ERR")},
      {Meaning::qp_mask,
       list("STATE CUR_STATE EN_SQD_ASYNC_NOTIFY ACCESS_FLAGS PKEY_INDEX PORT QKEY AV PATH_MTU "
            "TIMEOUT RETRY_CNT RNR_RETRY RQ_PSN MAX_QP_RD_ATOMIC ALT_PATH MIN_RNR_TIMER SQ_PSN "
            "MAX_DEST_RD_ATOMIC PATH_MIG_STATE CAP DEST_QPN - - - - RATE_LIMIT")},
      {Meaning::mr_type, list("MEM_REG SG_GAPS DM USER DMA INTEGRITY")},
      {Meaning::access, list("LOCAL_WRITE REMOTE_WRITE REMOTE_READ REMOTE_ATOMIC MW_BIND "
                             "ZERO_BASED ON_DEMAND HUGETLB FLUSH_GLOBAL FLUSH_PERSISTENT")},
      {Meaning::rereg_flags, list("TRANSLATION PD ACCESS")},
      {Meaning::cm_event,
       list("ADDR_RESOLVED ADDR_ERROR ROUTE_RESOLVED ROUTE_ERROR CONNECT_REQUEST CONNECT_RESPONSE "
            "CONNECT_ERROR UNREACHABLE REJECTED ESTABLISHED DISCONNECTED DEVICE_REMOVAL "
            "MULTICAST_JOIN MULTICAST_ERROR ADDR_CHANGE TIMEWAIT_EXIT")},
      {Meaning::async_event,
       list("CQ_ERR QP_FATAL QP_REQ_ERR QP_ACCESS_ERR COMM_EST SQ_DRAINED PATH_MIG PATH_MIG_ERR "
            "DEVICE_FATAL PORT_ACTIVE PORT_ERR LID_CHANGE PKEY_CHANGE SM_CHANGE SRQ_ERR "
            "SRQ_LIMIT_REACHED QP_LAST_WQE_REACHED CLIENT_REREGISTER GID_CHANGE WQ_FATAL "
            "DEVICE_SPEED_CHANGE")},
      {Meaning::ctrl_state, list("NEW LIVE RESETTING CONNECTING DELETING DELETING_NOIO DEAD")},
      {Meaning::wr_opcode,
       list("RDMA_WRITE RDMA_WRITE_WITH_IMM SEND SEND_WITH_IMM RDMA_READ ATOMIC_CMP_AND_SWP "
            "ATOMIC_FETCH_AND_ADD LOCAL_INV BIND_MW SEND_WITH_INV LSO RDMA_READ_WITH_INV "
            "MASKED_ATOMIC_CMP_AND_SWP MASKED_ATOMIC_FETCH_AND_ADD FLUSH ATOMIC_WRITE "
            "- - - - - - - - - - - - - - - - REG_MR REG_MR_INTEGRITY")},
      {Meaning::wc_status,
       list(
           "SUCCESS LOC_LEN_ERR LOC_QP_OP_ERR LOC_EEC_OP_ERR LOC_PROT_ERR WR_FLUSH_ERR MW_BIND_ERR "
           "BAD_RESP_ERR LOC_ACCESS_ERR REM_INV_REQ_ERR REM_ACCESS_ERR REM_OP_ERR RETRY_EXC_ERR "
           "RNR_RETRY_EXC_ERR LOC_RDD_VIOL_ERR REM_INV_RD_REQ_ERR REM_ABORT_ERR INV_EECN_ERR "
           "INV_EEC_STATE_ERR FATAL_ERR RESP_TIMEOUT_ERR GENERAL_ERR")},
  };
  const auto found = tables.find(meaning);
  return found == tables.end() ? nullptr : &found->second;
}

std::string_view table_entry(Meaning meaning, uint64_t index) {
  const Names* names = names_for(meaning);
  return names != nullptr && index < names->size() && (*names)[index] != "-" ? (*names)[index] : "";
}

}  // namespace

std::vector<std::string> bit_names(Meaning meaning, uint64_t mask) {
  std::vector<std::string> names;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if ((mask >> bit & 1) == 0) continue;
    const std::string_view name = table_entry(meaning, bit);
    names.push_back(name.empty() ? hex(uint64_t{1} << bit) : std::string(name));
  }
  return names;
}

std::string name_of(Meaning meaning, uint64_t value) {
  switch (meaning) {
    case Meaning::error: return errno_name(static_cast<int64_t>(value));
    case Meaning::qp_mask:
    case Meaning::access:
    case Meaning::rereg_flags:
      return value == 0 ? "none" : fmt::to_string(fmt::join(bit_names(meaning, value), "|"));
    case Meaning::hook:
      if (value < kHookCount) return std::string(hook_info(to_hook(value)).name);
      break;
    case Meaning::wr_opcode:
      if (value == RT_OPCODE_UNKNOWN) return "unknown";
      break;
    default: break;
  }
  const std::string_view name = table_entry(meaning, value);
  return name.empty() ? std::to_string(value) : std::string(name);
}

}  // namespace rdmatrace
