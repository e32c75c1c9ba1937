# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the card says it can do."""

from ..headers import Headers
from ..records import Record
from .keys import MAX_INDIRECTION
from .objects import Handler
from .port import GIDS

CLOCK_KHZ = 156_250
MELLANOX_OUI = 0x0002c9
BOARD_ID = b"MODEL"

LIMITS = dict(
    log_max_qp=17, log_max_qp_sz=15, log_max_cq=17, log_max_cq_sz=22, log_max_eq=6,
    log_max_eq_sz=22, log_max_srq=17, log_max_rmp=17, log_max_srq_sz=15, log_max_pd=24,
    log_max_mkey=24, log_max_mrw_sz=64, log_max_klm_list_size=16, max_indirection=MAX_INDIRECTION,
    log_max_ra_req_qp=4, log_max_ra_res_qp=4, log_max_msg=30, max_wqe_sz_sq=1024,
    max_wqe_sz_rq=512, max_qp_cnt=255, log_max_transport_domain=16, log_max_xrcd=24)
# mlx5_ib makes XRC objects of its own, and on some kernels does not load without xrc.
# imaicl stands for memory windows.
TRANSPORTS = dict(roce=1, rc=1, uc=1, ud=1, xrc=1, atomic=1, imaicl=1, cq_resize=1, cq_moderation=1,
                  cq_oi=1, cqe_version=1, local_ca_ack_delay=16)
DIAGNOSTICS = dict(out_of_seq_cnt=1, retransmission_q_counters=1, enhanced_error_q_counters=1,
                   vport_counters=1, qpc_extension=1, qp_error_syndrome=1)
# There is no BlueFlame, so a doorbell is one write and requests are always read from memory.
DOORBELLS = dict(log_pg_sz=12, uar_sz=5, log_bf_reg_size=9)
ETHERNET = dict(num_ports=1, eth_net_offloads=1, nic_flow_table=1, log_max_rqt_size=11,
                log_max_wq_sz=15, log_max_current_uc_list=7, log_max_current_mc_list=7,
                log_max_vlan_list=7)
RECEIVE_FLOW_TABLES = dict(ft_support=1, max_ft_level=200, log_max_ft_size=20, log_max_ft_num=16,
                           flow_modify_en=1, modify_root=1, flow_table_modify=1,
                           identified_miss_table_mode=1, ignore_flow_level=1)


def _offered(mlx5: Headers) -> dict[str, Record]:
    """By MLX5_CAP_ name."""
    flow_tables = mlx5.record("flow_table_nic_cap")
    flow_tables.place("flow_table_properties_nic_receive",
                      bytes(mlx5.record("flow_table_prop_layout").set(**RECEIVE_FLOW_TABLES)))
    return {
        "GENERAL": mlx5.record("cmd_hca_cap").set(
            port_type=mlx5["CAP_PORT_TYPE_ETH"], device_frequency_khz=CLOCK_KHZ,
            **LIMITS, **TRANSPORTS, **DIAGNOSTICS, **DOORBELLS, **ETHERNET),
        "ETHERNET_OFFLOADS": mlx5.record("per_protocol_networking_offload_caps").set(
            csum_cap=1, vlan_cap=1, max_lso_cap=18, rss_ind_tbl_cap=7, self_lb_en_modifiable=1,
            wqe_inline_mode=mlx5["CAP_INLINE_MODE_NOT_REQUIRED"]),
        "ATOMIC": mlx5.record("atomic_caps").set(
            atomic_operations=mlx5["ATOMIC_OPS_CMP_SWAP"] | mlx5["ATOMIC_OPS_FETCH_ADD"],
            atomic_size_qp=8, supported_atomic_req_8B_endianness_mode_1=1),
        "ROCE": mlx5.record("roce_cap").set(
            roce_version=mlx5["ROCE_VERSION_1_CAP"] | mlx5["ROCE_VERSION_2_CAP"],
            l3_type=mlx5["ROCE_L3_TYPE_IPV4_CAP"] | mlx5["ROCE_L3_TYPE_IPV6_CAP"],
            roce_address_table_size=GIDS, r_roce_min_src_udp_port=0xc000,
            r_roce_max_src_udp_port=0xffff, r_roce_dest_udp_port=4791),
        "FLOW_TABLE": flow_tables}


class Capabilities:
    """The driver reads the most that is offered, and sets those that it will use."""

    def __init__(self, mlx5: Headers) -> None:
        self._mlx5 = mlx5
        self._most = {mlx5[f"CAP_{name}"]: bytes(page) for name, page in _offered(mlx5).items()}
        self._current = dict(self._most)

    def commands(self) -> dict[str, Handler]:
        return {"QUERY_HCA_CAP": self._query, "SET_HCA_CAP": self._set,
                "QUERY_ADAPTER": self._identify}

    def _identify(self, _: Record, reply: Record) -> None:
        reply["query_adapter_struct.ieee_vendor_id"] = MELLANOX_OUI
        reply.place("query_adapter_struct.vsd_contd_psid", BOARD_ID)

    def _query(self, request: Record, reply: Record) -> None:
        kind, wants_current = divmod(request["op_mod"], 2)
        reply.place("capability", (self._current if wants_current else self._most).get(kind, b""))

    def _set(self, request: Record, _: Record) -> None:
        kind, page = request["op_mod"] // 2, request.raw("capability")
        if kind == self._mlx5["CAP_ATOMIC"]:
            # Here the driver leaves out what it cannot change.
            merged = self._mlx5.record("atomic_caps", self._most[kind])
            merged.take(self._mlx5.record("atomic_caps", page), "atomic_req_8B_endianness_mode")
            page = bytes(merged)
        self._current[kind] = page
