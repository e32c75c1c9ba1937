# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Carries commands from the driver's slots and mailboxes to the firmware, and the answers back."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from ..memory import Span
from ..records import Record
from .board import Board
from .faults import CommandFaults, Faults
from .firmware import Firmware

LOG_SLOTS = 5
LOG_STRIDE = 6


@dataclass(frozen=True)
class Command:
    slot: int
    name: str
    entry: Record
    request: bytes
    fault: CommandFaults
    # The driver polls for the command that makes the queue of these events, and takes an event
    # for it as a late answer to another.
    gets_event: bool


class CommandQueue:
    def __init__(self, board: Board, faults: Faults, firmware: Firmware, address: int) -> None:
        self._board = board
        self._faults = faults
        self._firmware = firmware
        self._address = address
        self._names = board.mlx5.names("CMD_OP_")
        self._hung: list[Command] = []

    def ring(self, slots: int) -> None:
        for slot in range(1 << LOG_SLOTS):
            if slots >> slot & 1:
                self._start(self._fetch(slot))

    def release_hung(self, fault: str) -> None:
        """Answers at last the commands whose hang has just been lifted by setting `fault`."""
        for command in list(self._hung):
            if (fault in ("clear", f"{command.name}.hang")
                    and not self._faults.commands[command.name].hang):
                self._hung.remove(command)
                self._answer(command)

    def _fetch(self, slot: int) -> Command:
        mlx5, memory = self._board.mlx5, self._board.memory
        entry = mlx5.record("cmd_layout", memory.read(self._slot(slot), 1 << LOG_STRIDE))
        request = entry.raw("in")
        request += memory.gather(self._mailbox(entry["in_ptr"], entry["inlen"] - len(request)))
        opcode = mlx5.record("nop_in", request)["opcode"]
        name = self._names.get(opcode, f"{opcode:#x}")
        return Command(slot, name, entry, request, self._faults.commands[name].next_call(),
                       self._firmware.events.is_wanted("CMD"))

    def _start(self, command: Command) -> None:
        if command.fault.hang:
            logging.info("%s hangs, as asked", command.name)
            self._hung.append(command)
        elif command.fault.ms:
            self._board.timers.after(command.fault.ms / 1000, lambda: self._answer(command))
        else:
            self._answer(command)

    def _answer(self, command: Command) -> None:
        entry, fault = command.entry, command.fault
        if command.name == "DISABLE_HCA":
            # The driver is about to free the slots.
            self._hung.clear()
        if fault.status:
            logging.info("%s is refused, as asked", command.name)
            reply = self._firmware.refusal(fault.status, fault.syndrome)
        else:
            reply = self._firmware.execute(command.name, command.request)
        inline = len(entry.raw("out"))
        reply = reply.ljust(max(entry["outlen"], inline), b"\0")
        self._board.memory.scatter(self._mailbox(entry["out_ptr"], entry["outlen"] - inline),
                                   reply[inline:])
        entry.place("out", reply[:inline])
        self._board.memory.publish(self._slot(command.slot), bytes(entry.set(status_own=0)))
        if command.gets_event:
            self._firmware.events.announce("CMD", {"data.cmd.vector": 1 << command.slot})

    def _slot(self, slot: int) -> int:
        return self._address + (slot << LOG_STRIDE)

    def _mailbox(self, address: int, length: int) -> Iterator[Span]:
        """Follows a chain of blocks."""
        link = self._board.mlx5.layout("cmd_prot_block").offset("next")
        room = self._board.mlx5["CMD_DATA_BLOCK_SIZE"]
        for left in range(length, 0, -room):
            yield address, min(left, room)
            address = int.from_bytes(self._board.memory.read(address + link, 8), "big")
