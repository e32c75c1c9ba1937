# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The commands that make QPs and move them between states."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..records import Record
from .board import queue_buffer
from .errors import VENDOR_SYNDROMES
from .objects import Handler, Refusal, Table
from .queue_pair import QueuePair, Surroundings

SERVICES = ("RC", "UC", "UD", "QP1", "REG_UMR")


def _of_path(members: str) -> str:
    return " ".join(f"primary_address_path.{member}" for member in members.split())


ADDRESS = _of_path("rgid_rip src_addr_index hop_limit tclass flow_label rmac_47_32 rmac_31_0 "
                   "udp_sport eth_prio dscp stat_rate")
# The members of the context that each MLX5_QP_OPTPAR_ bit adds to a transition.
OPTIONAL = {
    "RRE": "rre", "RAE": "rae", "RWE": "rwe", "Q_KEY": "q_key", "RNR_TIMEOUT": "min_rnr_nak",
    "SRA_MAX": "log_sra_max", "RRA_MAX": "log_rra_max", "PM_STATE": "pm_state",
    "RETRY_COUNT": "retry_count", "RNR_RETRY": "rnr_retry", "COUNTER_SET_ID": "counter_set_id",
    "PKEY_INDEX": _of_path("pkey_index"), "ACK_TIMEOUT": _of_path("ack_timeout"),
    "PRI_PORT": _of_path("vhca_port_num"), "PRIMARY_ADDR_PATH": ADDRESS}


@dataclass(frozen=True)
class Transition:
    before: str
    after: str
    members: str = ""


TRANSITIONS = {
    "RST2INIT_QP": Transition("RST", "INIT", "pd rre rwe rae q_key counter_set_id pm_state "
                              + _of_path("pkey_index vhca_port_num")),
    "INIT2INIT_QP": Transition("INIT", "INIT"),
    "INIT2RTR_QP": Transition("INIT", "RTR", "mtu log_msg_max remote_qpn next_rcv_psn log_rra_max "
                              "min_rnr_nak " + ADDRESS),
    "RTR2RTS_QP": Transition("RTR", "RTS", "next_send_psn retry_count rnr_retry log_sra_max "
                             + _of_path("ack_timeout")),
    "RTS2RTS_QP": Transition("RTS", "RTS"),
    "SQERR2RTS_QP": Transition("SQER", "RTS")}


class QpCommands:
    def __init__(self, parts: Surroundings, qps: Table[QueuePair],
                 resume: Callable[[QueuePair], None]) -> None:
        self._parts = parts
        self._mlx5 = parts.board.mlx5
        self._qps = qps
        self._resume = resume

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_QP": self._create, "QUERY_QP": self._query, "DESTROY_QP": self._destroy,
                "2ERR_QP": lambda request, _: self._qps[request["qpn"]].enter_error(),
                "2RST_QP": lambda request, _: self._qps[request["qpn"]].reset(),
                "TEARDOWN_HCA": self._stop_all,
                **{name: partial(self._modify, step) for name, step in TRANSITIONS.items()}}

    def _create(self, request: Record, reply: Record) -> None:
        context = request.part("qpc")
        service = next((name for name in SERVICES if self._mlx5[f"QP_ST_{name}"] == context["st"]),
                       None)
        if not service:
            raise Refusal("BAD_PARAM_ERR", f"QPs of service type {context['st']} are not modelled")
        buffer = queue_buffer(request.tail("pas"), context["log_page_size"], context["page_offset"])
        reply["qpn"] = self._qps.add(
            partial(QueuePair, self._parts, service=service, context=context, buffer=buffer))

    def _modify(self, transition: Transition, request: Record, _: Record) -> None:
        qp, wanted = self._qps[request["qpn"]], request.part("qpc")
        if qp.state != transition.before:
            raise Refusal("BAD_QP_STATE_ERR", f"QP {qp.number} is in {qp.state}")
        qp.context.take(wanted, transition.members)
        for bit, members in OPTIONAL.items():
            if request["opt_param_mask"] & self._mlx5[f"QP_OPTPAR_{bit}"]:
                qp.context.take(wanted, members)
        qp.state = transition.after
        self._resume(qp)

    def _query(self, request: Record, reply: Record) -> None:
        qp = self._qps[request["qpn"]]
        reply.place("qpc", bytes(qp.context))
        reply["qpc.state"] = self._mlx5[f"QP_STATE_{qp.state}"]
        reply["qpc.hw_sq_wqebb_counter"] = qp.sends.consumed
        reply["qpc.hw_rq_counter"] = qp.receives.consumed
        if request["qpc_ext"] and qp.syndrome:
            error = ("qp_pas_or_qpc_ext_and_pas.qpc_ext_and_pas_list.qpc_data_extension."
                     "error_syndrome")
            reply[f"{error}.syndrome"] = self._mlx5[f"CQE_SYNDROME_{qp.syndrome}"]
            reply[f"{error}.vendor_error_syndrome"] = VENDOR_SYNDROMES[qp.syndrome]

    def _destroy(self, request: Record, _: Record) -> None:
        self._qps.remove(request["qpn"]).reset()

    def _stop_all(self, _request: Record, _reply: Record) -> None:
        """The driver frees the memory even of a QP that it failed to destroy."""
        for qp in self._qps.live.values():
            qp.reset()
