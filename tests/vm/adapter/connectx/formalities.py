# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Commands that the driver needs to succeed, and that change nothing in the model's behaviour."""

from ..records import Record
from .objects import Handler, Table

# A doorbell page's number is its place in the BAR, whose first pages hold other things.
UARS = range(0x10, 0x2000)
ANY = range(0x10, 1 << 24)

# Objects that are only a number: the commands that make and unmake one, and its field in both.
TOKENS = (
    ("ALLOC_UAR", "DEALLOC_UAR", "uar", UARS),
    ("ALLOC_PD", "DEALLOC_PD", "pd", ANY),
    ("ALLOC_XRCD", "DEALLOC_XRCD", "xrcd", ANY),
    ("CREATE_XRC_SRQ", "DESTROY_XRC_SRQ", "xrc_srqn", range(1 << 17, 1 << 18)),
    ("ALLOC_TRANSPORT_DOMAIN", "DEALLOC_TRANSPORT_DOMAIN", "transport_domain", ANY),
    ("CREATE_TIS", "DESTROY_TIS", "tisn", ANY),
    ("CREATE_TIR", "DESTROY_TIR", "tirn", ANY),
    ("CREATE_RQ", "DESTROY_RQ", "rqn", ANY),
    ("CREATE_RQT", "DESTROY_RQT", "rqtn", ANY),
    ("CREATE_FLOW_TABLE", "DESTROY_FLOW_TABLE", "table_id", ANY),
    ("CREATE_FLOW_GROUP", "DESTROY_FLOW_GROUP", "group_id", ANY))

# Their answer is all zeros. Among other things, that asks the host for no pages.
ACKNOWLEDGED = """
    ENABLE_HCA DISABLE_HCA INIT_HCA SET_ISSI QUERY_PAGES MANAGE_PAGES NOP
    QUERY_SPECIAL_CONTEXTS MODIFY_VPORT_STATE
    MODIFY_RQ MODIFY_RQT MODIFY_TIR MODIFY_TIS MODIFY_FLOW_TABLE SET_FLOW_TABLE_ROOT
    SET_FLOW_TABLE_ENTRY DELETE_FLOW_TABLE_ENTRY SET_L2_TABLE_ENTRY DELETE_L2_TABLE_ENTRY
""".split()


def commands() -> dict[str, Handler]:
    handlers: dict[str, Handler] = dict.fromkeys(ACKNOWLEDGED, lambda request, reply: None)
    handlers["QUERY_ISSI"] = _query_interface
    for make, unmake, field, numbers in TOKENS:
        handlers[make], handlers[unmake] = _token_commands(field, numbers)
    return handlers


def _query_interface(_: Record, reply: Record) -> None:
    reply["supported_issi_dw0"] = 1 << 1


def _token_commands(field: str, numbers: range) -> tuple[Handler, Handler]:
    table = Table[None](field, numbers)

    def make(_: Record, reply: Record) -> None:
        reply[field] = table.add(lambda _: None)

    return make, lambda request, _: table.remove(request[field])
