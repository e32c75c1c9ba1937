// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands of a ConnectX, by the names that its driver logs.
#include <array>

#include "drivers/mlx5/mlx5.h"

namespace rdmatrace::mlx5 {
namespace {

using Status = FirmwareTable::Status;

constexpr auto kStatuses = std::to_array<Status>({
    {0x1, "internal error"},
    {0x2, "bad operation", Status::parameter},
    {0x3, "bad parameter", Status::parameter},
    {0x4, "bad system state"},
    {0x5, "bad resource"},
    {0x6, "resource busy"},
    {0x7, "not ready"},
    {0x8, "limits exceeded", Status::limit},
    {0x9, "bad resource state"},
    {0xa, "bad index"},
    {0xf, "no resources", Status::limit},
    {0x10, "bad QP state"},
    {0x30, "bad packet"},
    {0x40, "too many outstanding completions"},
    {0x50, "bad input length"},
    {0x51, "bad output length"},
});

}  // namespace

const FirmwareTable& firmware() {
  static constexpr FirmwareTable kTable{
      .of_rdma =
          "200=CREATE_MKEY 201=QUERY_MKEY 202=DESTROY_MKEY 400=CREATE_CQ 401=DESTROY_CQ "
          "402=QUERY_CQ 403=MODIFY_CQ 500=CREATE_QP 501=DESTROY_QP 502=RST2INIT_QP 503=INIT2RTR_QP "
          "504=RTR2RTS_QP 505=RTS2RTS_QP 506=SQERR2RTS_QP 507=2ERR_QP 50a=2RST_QP 50b=QUERY_QP "
          "50c=SQD_RTS_QP 50e=INIT2INIT_QP 600=CREATE_PSV 601=DESTROY_PSV 700=CREATE_SRQ "
          "701=DESTROY_SRQ 702=QUERY_SRQ 703=ARM_RQ 705=CREATE_XRC_SRQ 706=DESTROY_XRC_SRQ "
          "707=QUERY_XRC_SRQ 708=ARM_XRC_SRQ 710=CREATE_DCT 711=DESTROY_DCT 712=DRAIN_DCT "
          "713=QUERY_DCT 714=ARM_DCT_FOR_KEY_VIOLATION 761=SET_ROCE_ADDRESS 800=ALLOC_PD "
          "801=DEALLOC_PD 90c=CREATE_RMP 90d=MODIFY_RMP 90e=DESTROY_RMP",
      .others =
          "100=QUERY_HCA_CAP 101=QUERY_ADAPTER 102=INIT_HCA 103=TEARDOWN_HCA 104=ENABLE_HCA "
          "105=DISABLE_HCA 107=QUERY_PAGES 108=MANAGE_PAGES 109=SET_HCA_CAP 10a=QUERY_ISSI "
          "10b=SET_ISSI 203=QUERY_SPECIAL_CONTEXTS 204=PAGE_FAULT_RESUME 301=CREATE_EQ "
          "302=DESTROY_EQ 303=QUERY_EQ 304=GEN_EQE 750=QUERY_VPORT_STATE "
          "754=QUERY_NIC_VPORT_CONTEXT 755=MODIFY_NIC_VPORT_CONTEXT 760=QUERY_ROCE_ADDRESS "
          "762=QUERY_HCA_VPORT_CONTEXT 764=QUERY_HCA_VPORT_GID 765=QUERY_HCA_VPORT_PKEY "
          "76f=QUERY_VNIC_ENV 770=QUERY_VPORT_COUNTER 771=ALLOC_Q_COUNTER 772=DEALLOC_Q_COUNTER "
          "773=QUERY_Q_COUNTER 802=ALLOC_UAR 803=DEALLOC_UAR 804=CONFIG_INT_MODERATION "
          "805=ACCESS_REG 806=ATTACH_TO_MCG 807=DETACH_FROM_MCG 50d=MAD_IFC 80d=NOP 80e=ALLOC_XRCD "
          "80f=DEALLOC_XRCD 816=ALLOC_TRANSPORT_DOMAIN 817=DEALLOC_TRANSPORT_DOMAIN "
          "826=QUERY_CONG_STATISTICS 900=CREATE_TIR 901=MODIFY_TIR 902=DESTROY_TIR 903=QUERY_TIR "
          "904=CREATE_SQ 905=MODIFY_SQ 906=DESTROY_SQ 907=QUERY_SQ 908=CREATE_RQ 909=MODIFY_RQ "
          "90a=DESTROY_RQ 90b=QUERY_RQ 912=CREATE_TIS 913=MODIFY_TIS 914=DESTROY_TIS 915=QUERY_TIS "
          "916=CREATE_RQT 917=MODIFY_RQT 918=DESTROY_RQT 930=CREATE_FLOW_TABLE "
          "931=DESTROY_FLOW_TABLE 933=CREATE_FLOW_GROUP 934=DESTROY_FLOW_GROUP "
          "936=SET_FLOW_TABLE_ENTRY 938=DELETE_FLOW_TABLE_ENTRY 939=ALLOC_FLOW_COUNTER "
          "93a=DEALLOC_FLOW_COUNTER a00=CREATE_GENERAL_OBJECT a01=MODIFY_GENERAL_OBJECT "
          "a02=QUERY_GENERAL_OBJECT a03=DESTROY_GENERAL_OBJECT a04=CREATE_UCTX a06=DESTROY_UCTX "
          "a08=CREATE_UMEM a0a=DESTROY_UMEM",
      .modifies =
          "RST2INIT_QP INIT2INIT_QP INIT2RTR_QP RTR2RTS_QP RTS2RTS_QP SQERR2RTS_QP SQD_RTS_QP "
          "2ERR_QP 2RST_QP",
      .statuses = kStatuses,
      .result_when_down = kernel::kEnxio,
      .create_qp = 0x500,
  };
  return kTable;
}

}  // namespace rdmatrace::mlx5
