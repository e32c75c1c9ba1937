# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The line on which a guest sets faults. inside/lab.d/adapter.sh is the other end."""

import socket
from typing import Protocol


class BadSetting(Exception):
    pass


class Settings(Protocol):
    def knows(self, name: str) -> bool: ...

    def get(self, name: str) -> int: ...

    def set(self, name: str, value: int) -> None: ...


def answer(settings: Settings, request: str) -> str:
    """Answers NAME or NAME=VALUE with "ok [VALUE]", "unknown" or "error REASON"."""
    name, assigns, value = request.strip().partition("=")
    if not settings.knows(name):
        return "unknown"
    try:
        if not assigns:
            return f"ok {settings.get(name)}"
        settings.set(name, _number(value))
        return "ok"
    except BadSetting as error:
        return f"error {name}: {error}"


def _number(text: str) -> int:
    try:
        if (number := int(text, 0)) >= 0:
            return number
    except ValueError:
        pass
    raise BadSetting(f"'{text}' is not a number such as 0, 12 or 0x1f")


class Control:
    def __init__(self, link: socket.socket, settings: Settings) -> None:
        self._link = link
        self._settings = settings
        self._unfinished = b""

    def serve(self) -> None:
        """Answers the lines that have come. Raises EOFError when the guest has gone."""
        if not (data := self._link.recv(4096)):
            raise EOFError
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            reply = answer(self._settings, line.decode(errors="replace"))
            self._link.sendall(f"{reply}\n".encode())
