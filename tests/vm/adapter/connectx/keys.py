# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Memory keys: who may touch which memory, and where that memory is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

from ..memory import DmaError, Pages, Span
from ..records import Record
from .board import MASK_24, Board, page_addresses
from .errors import KeyViolation
from .objects import Handler, Refusal, Table

# Translation tables are measured in these.
OCTOWORD = 16
MAX_INDIRECTION = 4
# The members of a key's context that each MLX5_MKEY_MASK_ bit lets a UMR change.
CHANGEABLE = {
    "LEN": "len length64", "PAGE_SIZE": "log_page_size", "START_ADDR": "start_addr", "PD": "pd",
    "EN_RINVAL": "en_rinval", "KEY": "mkey_7_0", "QPN": "qpn", "LR": "lr", "LW": "lw", "RR": "rr",
    "RW": "rw", "A": "a", "FREE": "free"}


class Right(Enum):
    """The values are members of a key's context."""

    LOCAL_READ = "lr"
    LOCAL_WRITE = "lw"
    REMOTE_READ = "rr"
    REMOTE_WRITE = "rw"
    ATOMIC = "a"


@dataclass(frozen=True)
class Segment:
    key: int
    address: int
    length: int


@dataclass(frozen=True)
class User:
    """The queue that presents a key."""

    pd: int
    qpn: int


class Key:
    def __init__(self, context: Record, mode: str) -> None:
        self.context = context
        self.mode = mode
        self.table = bytearray()
        self.pages: list[int] = []

    def store(self, offset: int, entries: bytes) -> None:
        end = offset + len(entries)
        # Drivers pad what they write to four octowords.
        if end > (self.context["translations_octword_size"] + 3 & ~3) * OCTOWORD:
            raise KeyViolation(f"its translation table has no room for {end} bytes")
        self.table = self.table.ljust(end, b"\0")
        self.table[offset:end] = entries
        self.pages = page_addresses(self.table)


class Keys:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._modes = board.mlx5.names("MKC_ACCESS_MODE_")
        self._keys = Table[Key]("key", range(0x1000, 1 << 24))

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_MKEY": self._create, "DESTROY_MKEY": self._destroy}

    def read(self, user: User, right: Right, segments: Iterable[Segment]) -> bytes:
        try:
            return self._board.memory.gather(self._spans(user, right, segments))
        except DmaError as error:
            raise KeyViolation(error) from None

    def write(self, user: User, right: Right, segments: Iterable[Segment], data: bytes) -> None:
        """Checks and fills only as much of the segments as the data takes."""
        used, left = [], len(data)
        for segment in segments:
            used.append(Segment(segment.key, segment.address, min(segment.length, left)))
            left -= used[-1].length
        try:
            self._board.memory.scatter(self._spans(user, right, used), data)
        except DmaError as error:
            raise KeyViolation(error) from None

    def invalidate_for_peer(self, user: User, key: int) -> None:
        context = self._owned(user, key).context
        if not context["en_rinval"]:
            raise KeyViolation(f"key {key:#x} may not be invalidated by a peer")
        context["free"] = 1

    def modify(self, pd: int | None, key: int, control: Record, new: Record, table: bytes) -> None:
        """Does a UMR, which registers or invalidates. With no `pd` it may change any PD's key."""
        mlx5, flags = self._board.mlx5, control["flags"]
        # The low byte is not compared: a registration names the key by the byte that it will have.
        found = self._keys.live.get(key >> 8)
        if not found or not found.context["umr_en"] or pd not in (None, found.context["pd"]):
            raise KeyViolation(f"key {key:#x} is not one that this QP may change")
        is_free = found.context["free"]
        if flags & mlx5["UMR_CHECK_FREE" if is_free else "UMR_CHECK_NOT_FREE"]:
            raise KeyViolation(f"key {key:#x} is {'not' if is_free else 'still'} registered")
        if table:
            offset = control["xlt_offset_47_16"] << 16 | control["xlt_offset"]
            has_offset = flags & mlx5["UMR_TRANSLATION_OFFSET_EN"]
            found.store(offset * OCTOWORD if has_offset else 0, table)
        mask = control["mkey_mask"]
        for bit, members in CHANGEABLE.items():
            if mask & mlx5[f"MKEY_MASK_{bit}"]:
                found.context.take(new, members)

    def _owned(self, user: User, key: int) -> Key:
        found = self._keys.live.get(key >> 8)
        if not found or found.context["mkey_7_0"] != key & 0xff:
            raise KeyViolation(f"there is no key {key:#x}")
        if found.context["pd"] != user.pd:
            raise KeyViolation(f"key {key:#x} is of another PD")
        if found.context["qpn"] not in (MASK_24, user.qpn):
            raise KeyViolation(f"key {key:#x} is bound to another QP")
        return found

    def _spans(self, user: User, right: Right, segments: Iterable[Segment],
               depth: int = 0) -> list[Span]:
        return [span for segment in segments if segment.length
                for span in self._translate(user, right, segment, depth)]

    def _translate(self, user: User, right: Right, segment: Segment, depth: int) -> Iterable[Span]:
        key = self._owned(user, segment.key)
        context, start = key.context, key.context["start_addr"]
        offset = segment.address - start
        if context["free"]:
            raise KeyViolation(f"key {segment.key:#x} is not registered")
        if not context[right.value]:
            raise KeyViolation(f"key {segment.key:#x} lacks the right {right.name}")
        if not context["length64"] and not 0 <= offset <= context["len"] - segment.length:
            raise KeyViolation(f"{segment.length} bytes at {segment.address:#x} are outside "
                               f"key {segment.key:#x}")
        if key.mode == "PA":
            return [(segment.address, segment.length)]
        if key.mode == "MTT":
            size = 1 << context["log_page_size"]
            return Pages(key.pages, size, start % size).spans(offset, segment.length)
        if depth == MAX_INDIRECTION:
            raise KeyViolation(f"key {segment.key:#x} is nested too deeply")
        # The outer key decides what a peer may do; those inside need only the local right.
        reads = right in (Right.LOCAL_READ, Right.REMOTE_READ)
        return self._spans(user, Right.LOCAL_READ if reads else Right.LOCAL_WRITE,
                           self._inner_segments(key, offset, segment.length), depth + 1)

    def _inner_segments(self, key: Key, offset: int, length: int) -> Iterator[Segment]:
        for at in range(0, len(key.table), OCTOWORD):
            entry = self._board.mlx5.record("klm", key.table[at:at + OCTOWORD])
            skipped = min(offset, entry["bcount"])
            taken = min(length, entry["bcount"] - skipped)
            yield Segment(entry["key"], entry["va"] + skipped, taken)
            offset, length = offset - skipped, length - taken
            if not length:
                return
        raise KeyViolation("a key is longer than the keys that it is made of")

    def _create(self, request: Record, reply: Record) -> None:
        context = request.part("memory_key_mkey_entry")
        mode = self._modes.get(context["access_mode_4_2"] << 2 | context["access_mode_1_0"], "")
        if mode not in ("PA", "MTT", "KLMS"):
            raise Refusal("BAD_PARAM_ERR", f"keys of mode {mode} are not modelled")
        key = Key(context, mode)
        try:
            key.store(0, request.tail("klm_pas_mtt")[
                :request["translations_octword_actual_size"] * OCTOWORD])
        except KeyViolation as error:
            raise Refusal("BAD_PARAM_ERR", str(error)) from None
        reply["mkey_index"] = self._keys.add(lambda _: key)

    def _destroy(self, request: Record, _: Record) -> None:
        self._keys.remove(request["mkey_index"])
