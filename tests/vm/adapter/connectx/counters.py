# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Sets of transport counters, which the driver shows as hw_counters."""

from collections import Counter

from ..records import Record
from .objects import Handler, Table

# The counter, besides that of all errors, for an error CQE of the requester or the responder.
BY_ERROR = {
    ("req", "LOCAL_LENGTH_ERR"): "req_local_length_error",
    ("req", "REMOTE_INVAL_REQ_ERR"): "req_remote_invalid_request",
    ("req", "REMOTE_ACCESS_ERR"): "req_remote_access_errors",
    ("req", "REMOTE_OP_ERR"): "req_remote_operation_errors",
    ("req", "TRANSPORT_RETRY_EXC_ERR"): "req_transport_retries_exceeded",
    ("req", "RNR_RETRY_EXC_ERR"): "req_rnr_retries_exceeded",
    ("req", "WR_FLUSH_ERR"): "req_cqe_flush_error",
    ("resp", "LOCAL_LENGTH_ERR"): "resp_local_length_error",
    ("resp", "WR_FLUSH_ERR"): "resp_cqe_flush_error"}


class Counters:
    """Counters are named as the members of QUERY_Q_COUNTER's output."""

    def __init__(self) -> None:
        self._sets = Table[Counter[str]]("counter set", range(1, 0x100))

    def commands(self) -> dict[str, Handler]:
        return {"ALLOC_Q_COUNTER": self._allocate, "QUERY_Q_COUNTER": self._query,
                "DEALLOC_Q_COUNTER": self._free}

    def count(self, set_id: int, name: str) -> None:
        if set_id in self._sets.live:
            self._sets[set_id][name] += 1

    def count_error(self, set_id: int, side: str, syndrome: str) -> None:
        self.count(set_id, f"{side}_cqe_error")
        if name := BY_ERROR.get((side, syndrome)):
            self.count(set_id, name)

    def _allocate(self, _: Record, reply: Record) -> None:
        reply["counter_set_id"] = self._sets.add(lambda _: Counter())

    def _query(self, request: Record, reply: Record) -> None:
        counts = self._sets[request["counter_set_id"]]
        reply.set(**counts)
        if request["clear"]:
            counts.clear()

    def _free(self, request: Record, _: Record) -> None:
        self._sets.remove(request["counter_set_id"])
