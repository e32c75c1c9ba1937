# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs a QEMU command line with a modelled ConnectX added to it."""

import argparse
import logging
import select
import sys
from pathlib import Path

from . import emulator
from .connectx.board import Board
from .connectx.card import Card
from .control import Control
from .headers import Headers
from .vfio_user import Server


def main() -> int:
    parser = argparse.ArgumentParser(prog="adapter", description=__doc__)
    parser.add_argument("headers", type=Path, help="a kernel's include/linux/mlx5")
    parser.add_argument("qemu", nargs=argparse.REMAINDER,
                        help="needs shared memory and a virtio-serial bus")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s adapter: %(message)s")

    board = Board(Headers.read(args.headers))
    card = Card(board)
    qemu, pci, serial = emulator.start(args.qemu)
    served = {pci: Server(pci, card, board.memory, board.interrupts).serve,
              serial: Control(serial, card.faults).serve}
    try:
        while True:
            for link in select.select(served, [], [], board.timers.run_due())[0]:
                served[link]()
    except (EOFError, ConnectionError):
        return qemu.wait()


sys.exit(main())
