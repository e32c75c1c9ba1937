# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The port: its link, its addresses and its registers."""

from dataclasses import dataclass

from ..records import Record
from .board import Board
from .events import Events
from .objects import Handler

# Locally administered.
MAC = 0x02_00_00_00_c0_01
GUID = 0x02_00_00_ff_fe_00_c0_01
GIDS = 16
DEFAULT_PKEY = 0xffff
MAX_MTU = 10000
PROTOCOL_100GBASE_CR4 = 1 << 20
STATUS_UP, STATUS_DOWN = 1, 2


@dataclass(frozen=True)
class Gid:
    address: bytes
    # A MLX5_CQE_ROCE_L3_HEADER_TYPE_ name.
    header: str


class Port:
    def __init__(self, board: Board, events: Events, is_up: bool) -> None:
        self._mlx5 = board.mlx5
        self._events = events
        self._mtu = 1522
        self._vport = self._mlx5.record("nic_vport_context").set(
            roce_en=1, mtu=self._mtu, node_guid=GUID, port_guid=GUID, system_image_guid=GUID,
            permanent_address=MAC)
        self._packets = self._octets = 0
        self.is_up = is_up
        self.gids: dict[int, Gid] = {}

    def commands(self) -> dict[str, Handler]:
        return {"QUERY_VPORT_STATE": self._query_state, "ACCESS_REG": self._access_register,
                "QUERY_VPORT_COUNTER": self._query_traffic,
                "QUERY_NIC_VPORT_CONTEXT": self._query_vport,
                "MODIFY_NIC_VPORT_CONTEXT": self._modify_vport,
                "QUERY_HCA_VPORT_PKEY": self._query_pkey, "SET_ROCE_ADDRESS": self._set_gid}

    def set_link(self, is_up: bool) -> None:
        if is_up != self.is_up:
            self.is_up = is_up
            self._events.announce("PORT_CHANGE", {
                "sub_type": self._mlx5[f"PORT_CHANGE_SUBTYPE_{'ACTIVE' if is_up else 'DOWN'}"],
                "data.port.port": 1 << 4})

    def reaches(self, address: bytes) -> bool:
        return self.is_up and any(gid.address == address for gid in self.gids.values())

    def count(self, packets: int, octets: int) -> None:
        self._packets += packets
        self._octets += octets

    def _query_traffic(self, _: Record, reply: Record) -> None:
        for direction in ("transmitted", "received"):
            reply[f"{direction}_ib_unicast.packets"] = self._packets
            reply[f"{direction}_ib_unicast.octets"] = self._octets

    def _query_state(self, _: Record, reply: Record) -> None:
        reply.set(state=self.is_up, admin_state=self._mlx5["VPORT_ADMIN_STATE_UP"])

    def _query_vport(self, _: Record, reply: Record) -> None:
        reply.place("nic_vport_context", bytes(self._vport))

    def _modify_vport(self, request: Record, _: Record) -> None:
        for member in ("mtu", "roce_en", "permanent_address", "node_guid"):
            if request[f"field_select.{member}"]:
                self._vport[member] = request[f"nic_vport_context.{member}"]

    def _query_pkey(self, request: Record, reply: Record) -> None:
        pkey = DEFAULT_PKEY if request["pkey_index"] == 0 else 0
        reply.place("pkey", bytes(self._mlx5.record("pkey").set(pkey=pkey)))

    def _set_gid(self, request: Record, _: Record) -> None:
        entry, index = request.part("roce_address"), request["roce_address_index"]
        if not entry["source_l3_address"]:
            self.gids.pop(index, None)
            return
        if entry["roce_version"] == self._mlx5["ROCE_VERSION_1"]:
            header = "GRH"
        else:
            header = "IPV4" if entry["roce_l3_type"] == self._mlx5["ROCE_L3_TYPE_IPV4"] else "IPV6"
        self.gids[index] = Gid(entry.raw("source_l3_address"), header)

    def _access_register(self, request: Record, reply: Record) -> None:
        """The registers that are not named here keep nothing, and their counters stay at 0."""
        mlx5, register, data = self._mlx5, request["register_id"], request.tail("register_data")
        if register == mlx5["REG_PMTU"]:
            value = mlx5.record("pmtu_reg", data)
            if request["op_mod"] == mlx5["ACCESS_REGISTER_IN_OP_MOD_WRITE"]:
                self._mtu = value["admin_mtu"]
            data = bytes(value.set(max_mtu=MAX_MTU, admin_mtu=self._mtu, oper_mtu=self._mtu))
        elif register == mlx5["REG_PTYS"]:
            data = bytes(mlx5.record("ptys_reg", data).set(
                eth_proto_capability=PROTOCOL_100GBASE_CR4, eth_proto_admin=PROTOCOL_100GBASE_CR4,
                eth_proto_oper=PROTOCOL_100GBASE_CR4 if self.is_up else 0))
        elif register == mlx5["REG_PAOS"]:
            data = bytes(mlx5.record("paos_reg", data).set(
                admin_status=STATUS_UP, oper_status=STATUS_UP if self.is_up else STATUS_DOWN))
        reply.place("register_data", data)
