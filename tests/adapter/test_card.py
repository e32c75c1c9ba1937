# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Rules of keys, CQs and QPs that no driver in a guest can be made to break."""

import struct

import pytest
from adapter.connectx.board import Board
from adapter.connectx.errors import KeyViolation
from adapter.connectx.faults import Faults
from adapter.connectx.firmware import STRUCTURES, Firmware
from adapter.connectx.keys import Keys, Right, Segment, User
from adapter.headers import Headers
from rig import adapters

pytestmark = pytest.mark.headers
OWNER = User(pd=3, qpn=9)
IOVA = 0x7000_0ff0


@pytest.fixture(scope="module")
def mlx5():
    return Headers.read(adapters.headers())


class Region:
    """A key for fast registration, over the pages at 0x5000 and 0x2000."""

    def __init__(self, mlx5, memory):
        self.mlx5, self.keys = mlx5, Keys(Board(mlx5, memory))
        request, reply = mlx5.record("create_mkey_in"), mlx5.record("create_mkey_out")
        request.place("memory_key_mkey_entry", bytes(mlx5.record("mkc").set(
            free=1, umr_en=1, pd=OWNER.pd, qpn=0xffffff, translations_octword_size=4,
            access_mode_1_0=mlx5["MKC_ACCESS_MODE_MTT"])))
        self.keys.commands()["CREATE_MKEY"](request, reply)
        self.index = reply["mkey_index"]

    def register(self, variant, pd=OWNER.pd, table=struct.pack(">2Q", 0x5003, 0x2003)):
        control = self.mlx5.record("wqe_umr_ctrl_seg").set(
            flags=self.mlx5["UMR_CHECK_NOT_FREE"],
            mkey_mask=sum(self.mlx5[f"MKEY_MASK_{bit}"] for bit in
                          "LEN PAGE_SIZE START_ADDR KEY RW FREE EN_RINVAL".split()))
        context = self.mlx5.record("mkc").set(mkey_7_0=variant, start_addr=IOVA, len=32, rw=1, rr=1,
                                              log_page_size=12, en_rinval=1)
        self.keys.modify(pd, self.index << 8 | variant, control, context, table)
        return self.index << 8 | variant

    def write(self, key, address=IOVA, data=b"x"):
        self.keys.write(OWNER, Right.REMOTE_WRITE, [Segment(key, address, len(data))], data)


@pytest.fixture
def region(mlx5, memory):
    return Region(mlx5, memory)


def test_a_write_follows_the_registered_pages(region, memory):
    region.write(region.register(1), IOVA + 14, b"abcd")
    assert (memory.read(0x5ffe, 2), memory.read(0x2000, 2)) == (b"ab", b"cd")


def test_bounds_are_exact(region):
    key = region.register(1)
    region.write(key, IOVA, bytes(32))
    for address in (IOVA - 1, IOVA + 32):
        with pytest.raises(KeyViolation, match="outside"):
            region.write(key, address)


def test_a_umr_changes_only_what_its_mask_names(region):
    with pytest.raises(KeyViolation, match="lacks the right REMOTE_READ"):
        region.keys.read(OWNER, Right.REMOTE_READ, [Segment(region.register(1), IOVA, 1)])


def test_a_key_is_stale_after_an_invalidation_and_after_the_next_registration(region):
    old = region.register(1)
    region.keys.invalidate_for_peer(OWNER, old)
    with pytest.raises(KeyViolation, match="not registered"):
        region.write(old)
    region.write(region.register(2))
    with pytest.raises(KeyViolation, match="there is no key"):
        region.write(old)


def test_registrations_that_are_refused(region):
    with pytest.raises(KeyViolation, match="not one that this QP may change"):
        region.register(1, pd=4)
    with pytest.raises(KeyViolation, match="no room"):
        region.register(1, table=bytes(128))
    region.register(1)
    with pytest.raises(KeyViolation, match="still registered"):
        region.register(2)


class Driver:
    """Has one EQ, whose page is at 0x1000, and one CQ."""

    def __init__(self, mlx5, memory):
        self.mlx5, self.memory = mlx5, memory
        self.firmware = Firmware(Board(mlx5, memory), Faults(frozenset(), {}, lambda name: None))
        eqn = self.call("CREATE_EQ", {"eq_context_entry.log_eq_size": 4}, page=0x1000)["eq_number"]
        self.cqn = self.call("CREATE_CQ", {"cq_context.c_eqn_or_apu_element": eqn,
                                           "cq_context.log_cq_size": 3}, page=0x2000)["cqn"]
        self.cq = self.firmware.completions.queues[self.cqn]

    def call(self, name, values, page=0):
        structure = STRUCTURES.get(name, name.lower())
        request = bytes(self.mlx5.record(f"{structure}_in").set(**values)) + struct.pack(">Q", page)
        return self.mlx5.record(f"{structure}_out", self.firmware.execute(name, request))

    def complete(self, solicited=False):
        self.cq.push("RESP_SEND", self.mlx5.record("cqe64"), solicited)

    def events(self):
        entries = (self.memory.read(0x1000 + 64 * n, 64) for n in range(16))
        return sum(self.mlx5.record("mlx5_eqe", entry)["data.comp.cqn"] == self.cqn
                   for entry in entries)


@pytest.fixture
def driver(mlx5, memory):
    return Driver(mlx5, memory)


def test_a_cq_gives_one_event_for_each_arming(driver):
    driver.cq.arm(0, solicited_only=False)
    assert driver.events() == 0
    driver.complete()
    driver.complete()
    assert driver.events() == 1
    driver.cq.arm(1, solicited_only=False)
    assert driver.events() == 2


def test_a_cq_can_wait_for_a_solicited_completion(driver):
    driver.complete()
    driver.cq.arm(0, solicited_only=True)
    driver.complete()
    assert driver.events() == 0
    driver.complete(solicited=True)
    assert driver.events() == 1


def test_the_firmware_knows_the_state_of_a_qp(driver, mlx5):
    qp = {"qpn": driver.call("CREATE_QP", {"qpc.cqn_snd": driver.cqn,
                                           "qpc.cqn_rcv": driver.cqn})["qpn"]}
    steps = (("RTR2RTS_QP", "BAD_QP_STATE_ERR"), ("RST2INIT_QP", "OK"), ("2ERR_QP", "OK"),
             ("INIT2RTR_QP", "BAD_QP_STATE_ERR"), ("2RST_QP", "OK"), ("RST2INIT_QP", "OK"),
             ("DESTROY_QP", "OK"), ("QUERY_QP", "BAD_RES_ERR"))
    for command, status in steps:
        assert driver.call(command, qp)["status"] == mlx5[f"CMD_STAT_{status}"], command


def test_what_is_not_modelled_is_refused(driver, mlx5):
    assert driver.call("CREATE_DCT", {})["status"] == mlx5["CMD_STAT_BAD_OP_ERR"]
