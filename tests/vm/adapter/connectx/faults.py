# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The faults that a guest can ask for, by name."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..control import BadSetting

MAXIMA = {"status": 0xff, "syndrome": 0xffffffff, "command_timeout_ms": 0xfffff}
TALLIES = ("calls", "slept_ms")


@dataclass
class CommandFaults:
    """Each is set as COMMAND.field, such as 2RST_QP.ms."""

    ms: int = 0
    status: int = 0
    syndrome: int = 0
    hang: int = 0
    # How many calls are spared first, and how many are struck then; 0 strikes all.
    after: int = 0
    times: int = 0
    calls: int = 0
    slept_ms: int = 0

    def next_call(self) -> "CommandFaults":
        """Counts a call, and returns the faults that strike it."""
        self.calls += 1
        if self.after:
            self.after -= 1
            return CommandFaults()
        striking = replace(self)
        self.slept_ms += self.ms
        if self.times and (self.ms or self.status or self.hang):
            self.times -= 1
            if not self.times:
                self.ms = self.status = self.hang = 0
        return striking


@dataclass
class CardFaults:
    port_down: int = 0
    dead: int = 0
    lose_packets: int = 0
    only_qp: int = 0
    command_timeout_ms: int = 0

    def loses_packet(self, qpn: int) -> bool:
        loses = self.lose_packets > 0 and self.only_qp in (0, qpn)
        self.lose_packets -= loses
        return loses


@dataclass
class Faults:
    command_names: frozenset[str]
    # Faults that happen once, when they are set.
    actions: dict[str, Callable[[int], None]]
    # Told the name of each fault that has been set.
    changed: Callable[[str], None]
    card: CardFaults = field(default_factory=CardFaults)
    commands: defaultdict[str, CommandFaults] = field(
        default_factory=lambda: defaultdict(CommandFaults))

    def knows(self, name: str) -> bool:
        return name == "clear" or name in self.actions or self._find(name) is not None

    def get(self, name: str) -> int:
        if not (found := self._find(name)):
            raise BadSetting("it can only be set")
        return int(getattr(*found))

    def set(self, name: str, value: int) -> None:
        if found := self._find(name):
            owner, attribute = found
            if attribute in TALLIES:
                raise BadSetting("it can only be read")
            if value > MAXIMA.get(attribute, value):
                raise BadSetting(f"it is at most {MAXIMA[attribute]:#x}")
            setattr(owner, attribute, value)
        elif name in self.actions:
            self.actions[name](value)
        elif value:
            self.card = CardFaults()
            self.commands.clear()
        self.changed(name)

    def _find(self, name: str) -> tuple[object, str] | None:
        if name in vars(self.card):
            return self.card, name
        command, _, attribute = name.partition(".")
        if command in self.command_names and attribute in vars(self.commands[command]):
            return self.commands[command], attribute
        return None
