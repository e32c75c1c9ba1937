# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The ways in which a work request fails."""

# For each MLX5_CQE_SYNDROME_ name. The headers define none, so these are only typical.
VENDOR_SYNDROMES = {
    "LOCAL_LENGTH_ERR": 0x68, "LOCAL_QP_OP_ERR": 0x02, "LOCAL_PROT_ERR": 0x52,
    "WR_FLUSH_ERR": 0xf9, "MW_BIND_ERR": 0x78, "REMOTE_INVAL_REQ_ERR": 0x8a,
    "REMOTE_ACCESS_ERR": 0x88, "REMOTE_OP_ERR": 0x89, "TRANSPORT_RETRY_EXC_ERR": 0x81,
    "RNR_RETRY_EXC_ERR": 0x87}


class WorkError(Exception):
    """`syndrome` is that of the request's error CQE."""

    def __init__(self, syndrome: str, reason: object) -> None:
        super().__init__(reason)
        self.syndrome = syndrome


class KeyViolation(Exception):
    """What that makes of a request depends on whose key it is."""


class PacketLost(Exception):
    """Nothing comes back."""


class ReceiverNotReady(Exception):
    def __init__(self, timer: int) -> None:
        super().__init__("no receive is posted")
        self.timer = timer
