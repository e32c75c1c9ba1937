# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The card as a PCI function: its registers and doorbells, its death and its reset."""

import logging
import struct
import time

from .. import pci
from ..control import BadSetting
from ..records import Record
from .board import PAGE_SIZE, Board
from .capabilities import CLOCK_KHZ
from .command_queue import LOG_SLOTS, LOG_STRIDE, CommandQueue
from .faults import Faults
from .firmware import Firmware
from .formalities import UARS

MELLANOX, CONNECTX_4, ETHERNET_CONTROLLER = 0x15b3, 0x1013, 0x020000
FIRMWARE_VERSION = (12, 28, 2006)
COMMAND_INTERFACE_VERSION = 5
MSIX_TABLE, MSIX_PENDING = 3 * PAGE_SIZE, 4 * PAGE_SIZE
EQ_ARM_DOORBELL = 0x40
SEVERITY_CRITICAL = 2


def _config_space(vectors: int) -> pci.ConfigSpace:
    config = pci.ConfigSpace(MELLANOX, CONNECTX_4, ETHERNET_CONTROLLER)
    config.add_express(generation=3, lanes=16)
    config.add_msix(vectors, MSIX_TABLE, MSIX_PENDING)
    # A gateway to the chip's insides. The driver locks it by copying a ticket to a semaphore, and
    # then finds no address space behind it.
    gateway = struct.Struct("<Bx4xII8x")
    config.add_capability(pci.VENDOR_SPECIFIC, gateway.pack(2 + gateway.size, 1, 0),
                          writable=gateway.pack(0, 0, 0xffffffff))
    return config


class Card:
    bar_size = UARS.stop * PAGE_SIZE
    vectors = 64

    def __init__(self, board: Board) -> None:
        self._board = board
        self._mlx5 = board.mlx5
        self._registers = board.mlx5.layout("init_seg")
        self.config = _config_space(self.vectors)
        self.faults = Faults(frozenset(board.mlx5.names("CMD_OP_").values()),
                             {"qp_fatal": self._break_qp}, self._apply_fault)
        self._queue_high = 0
        # Both are there only while a driver has started the card and it lives.
        self._firmware: Firmware | None = None
        self._commands: CommandQueue | None = None
        self.reset()

    def reset(self) -> None:
        self._halt()
        self._has_crashed = False
        self._interface = "DISABLED"

    def read(self, offset: int, length: int) -> bytes:
        return bytes(self._initial_segment().data[offset:offset + length]).ljust(length, b"\0")

    def write(self, offset: int, data: bytes) -> None:
        if offset // PAGE_SIZE in UARS:
            self._ring(offset % PAGE_SIZE, data)
            return
        value = int.from_bytes(data, "big")
        if offset == self._registers.offset("cmdq_addr_h"):
            self._queue_high = value
        elif offset == self._registers.offset("cmdq_addr_l_sz"):
            interface = value >> self._mlx5["NIC_IFC_OFFSET"] & 7
            if interface != self._mlx5["INITIAL_SEG_NIC_INTERFACE_FULL_DRIVER"]:
                logging.info("the driver resets the card")
                self.reset()
            elif not self.faults.card.dead:
                self._start(self._queue_high << 32 | value & -PAGE_SIZE)
        elif offset == self._registers.offset("cmd_dbell") and self._commands:
            self._commands.ring(value)

    def _start(self, command_queue: int) -> None:
        self._halt()
        self._interface = "FULL_DRIVER"
        self._firmware = Firmware(self._board, self.faults)
        self._commands = CommandQueue(self._board, self.faults, self._firmware, command_queue)

    def _halt(self) -> None:
        self._board.timers.cancel_all()
        self._firmware = self._commands = None

    def _ring(self, offset: int, data: bytes) -> None:
        if not self._firmware:
            return
        if offset == EQ_ARM_DOORBELL:
            self._firmware.events.ring(data)
        elif offset == self._mlx5["CQ_DOORBELL"]:
            self._firmware.completions.ring(data)
        elif offset >= self._mlx5["BF_OFFSET"]:
            self._firmware.ring_send(data)

    def _initial_segment(self) -> Record:
        mlx5, faults = self._mlx5, self.faults.card
        major, minor, subminor = FIRMWARE_VERSION
        clock = time.monotonic_ns() * CLOCK_KHZ // 1_000_000
        interface = mlx5[f"INITIAL_SEG_NIC_INTERFACE_{self._interface}"]
        segment = Record(self._registers).set(
            fw_rev=minor << 16 | major, cmdif_rev_fw_sub=COMMAND_INTERFACE_VERSION << 16 | subminor,
            cmdq_addr_l_sz=interface << mlx5["NIC_IFC_OFFSET"] | LOG_SLOTS << 4 | LOG_STRIDE,
            initializing=bool(faults.dead) << 31 | 1 << mlx5["FW_RESET_SUPPORTED_OFFSET"],
            cmd_exec_to=faults.command_timeout_ms, cmd_q_init_to=faults.command_timeout_ms,
            internal_timer_h=clock >> 32, internal_timer_l=clock,
            health_counter=0 if faults.dead else clock >> 20 & 0xffffff)
        if self._has_crashed:
            # rfr asks the driver to reset the card.
            segment.place("health", bytes(mlx5.record("health_buffer").set(
                synd=mlx5["INITIAL_SEG_HEALTH_SYNDROME_FW_INTERNAL_ERR"], rfr=1, valid=1,
                severity=SEVERITY_CRITICAL, fw_version=major << 24 | minor << 16 | subminor)))
        return segment

    def _apply_fault(self, name: str) -> None:
        faults = self.faults.card
        if faults.dead and self._firmware:
            logging.info("the firmware dies, as asked")
            self._halt()
            self._has_crashed = True
        elif self._has_crashed and not faults.dead:
            self.reset()
        if self._firmware and self._commands:
            self._firmware.port.set_link(not faults.port_down)
            self._commands.release_hung(name)

    def _break_qp(self, number: int) -> None:
        qp = self._firmware.qps.live.get(number) if self._firmware else None
        if not qp or qp.state in ("RST", "ERR"):
            raise BadSetting(f"no QP {number} is at work; `rdma resource show qp` lists them")
        qp.fail("LOCAL_QP_OP_ERR", "as asked", "WQ_CATAS_ERROR")
