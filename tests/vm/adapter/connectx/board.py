# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What all parts of the card share."""

import struct
from dataclasses import dataclass, field

from ..headers import Headers
from ..memory import Memory, Pages
from ..pci import Interrupts
from ..timers import Timers

PAGE_SIZE = 4096
# Queue numbers, PSNs and ring indices have 24 bits.
MASK_24 = 0xffffff


@dataclass(frozen=True)
class Board:
    mlx5: Headers
    memory: Memory = field(default_factory=Memory)
    interrupts: Interrupts = field(default_factory=Interrupts)
    timers: Timers = field(default_factory=Timers)


def page_addresses(table: bytes) -> list[int]:
    """The low bits of an entry are flags."""
    return [entry & ~7 for entry, in struct.iter_unpack(">Q", table[:len(table) & ~7])]


def queue_buffer(table: bytes, log_page_size: int, page_offset: int) -> Pages:
    """A queue's context counts page sizes from 4 KiB, and its offset in 64ths of a page."""
    size = PAGE_SIZE << log_page_size
    return Pages(page_addresses(table), size, page_offset * size // 64)
