# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A command in a guest. inside/agent is the other half."""

from __future__ import annotations

import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .host import RigError

if TYPE_CHECKING:
    from .guest import Guest


class Timeout(RigError):
    pass


@dataclass(frozen=True)
class Result:
    command: str
    status: int
    stdout: str
    stderr: str

    def check(self) -> Result:
        if self.status != 0:
            raise RigError(f"`{self.command}` exited with {self.status}\n"
                           f"{self.stdout}{self.stderr}")
        return self


class Job:
    """Its output goes straight to host files, so it survives a crash."""

    def __init__(self, guest: Guest, command: str,
                 stdout: Path | None = None) -> None:
        self.command = command
        self._guest = guest
        self._id = uuid.uuid4().hex[:12]
        self._folder = guest.folder / "rig/jobs" / self._id
        self._folder.mkdir()
        (self._folder / "command").write_text(command)
        self.stdout_path = self._folder / "stdout"
        self.stderr_path = self._folder / "stderr"
        self.stdout_path.touch()
        self.stderr_path.touch()
        if stdout is not None:
            stdout.unlink(missing_ok=True)
            try:
                stdout.hardlink_to(self.stdout_path)
            except OSError:  # Another file system.
                stdout.symlink_to(self.stdout_path)
        guest.send(f"run {self._id}")

    @property
    def stdout(self) -> str:
        return self.stdout_path.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_path.read_text(errors="replace")

    @property
    def pid(self) -> int:
        """The shell's, or the command's when that is a simple one."""
        self._guest.wait_until(lambda: self._number("pid") is not None, 30,
                               f"the start of `{self.command}`")
        return self._number("pid") or 0

    @property
    def running(self) -> bool:
        return self._number("status") is None

    def signal(self, name: str = "INT", group: bool = True) -> None:
        """Signals the whole process group by default, as a terminal does."""
        self._guest.send(f"signal {name} {-self.pid if group else self.pid}")

    def wait(self, timeout: float = 120) -> Result:
        try:
            self._guest.wait_until(lambda: not self.running, timeout,
                                   f"the end of `{self.command}`")
        except Timeout as error:
            raise Timeout(f"{error}\n{self._tail()}") from None
        return Result(self.command, self._number("status") or 0, self.stdout,
                      self.stderr)

    def wait_for(self, text: str, timeout: float = 120) -> None:
        """Waits until the job has printed `text` on stdout or stderr."""
        def printed() -> bool:
            return text in self.stderr or text in self.stdout

        try:
            self._guest.wait_until(lambda: printed() or not self.running,
                                   timeout, f"'{text}' from `{self.command}`")
        except Timeout as error:
            raise Timeout(f"{error}\n{self._tail()}") from None
        if not printed():
            raise RigError(f"`{self.command}` ended without printing "
                           f"'{text}'\n{self._tail()}")

    def _tail(self) -> str:
        return f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-4000:]}"

    def _number(self, name: str) -> int | None:
        file = self._folder / name
        text = file.read_text() if file.exists() else ""
        return int(text) if text.endswith("\n") else None
