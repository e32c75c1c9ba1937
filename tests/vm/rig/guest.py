# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A running guest."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from . import adapters, kernels, programs, qemu, slots
from .host import VM, RigError
from .job import Job, Result, Timeout
from .qemu import Link, Machine

BOOT_TIMEOUT = 180


class GuestDied(RigError):
    pass


class Guest:
    """All of a guest's state is in its folder, so any process can drive it.

    Guest.boot() starts one; Guest(folder) joins one that is running.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.out = folder / "out"
        self._jobs: list[Job] = []
        self._qemu: subprocess.Popen[bytes] | None = None

    @classmethod
    def boot(cls, machine: Machine = Machine(), folder: Path | None = None,
             detach: bool = False) -> Guest:
        """A detached guest outlives this process."""
        guest = cls(_fresh(folder))
        argv = guest._prepare(machine, None)
        with slots.take(1)[0] as slot:
            guest._launch(argv, slot, detach)
        guest._await_agent()
        if machine.adapter:
            guest.run(f"echo {adapters.DRIVERS[machine.adapter]} >/run/lab-driver")
        return guest

    def __enter__(self) -> Guest:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def arch(self) -> str:
        return (self.folder / "arch").read_text()

    @property
    def console(self) -> str:
        log = self.folder / "console.log"
        return log.read_text(errors="replace") if log.exists() else ""

    @property
    def alive(self) -> bool:
        if not (self.folder / "pid").exists():
            return False
        # QEMU holds this lock, which unlike a pid cannot be reused.
        lock = slots.try_lock(self.folder / "pid")
        if lock:
            lock.close()
        return lock is None

    def run(self, command: str, timeout: float = 120,
            check: bool = True) -> Result:
        """Runs a bash command in /out, and kills it when time is up."""
        job = self.start(command)
        try:
            result = job.wait(timeout)
        except Timeout:
            job.signal("KILL")
            raise
        return result.check() if check else result

    def start(self, command: str, stdout: Path | None = None) -> Job:
        """Starts a bash command; `stdout` names a host file for its output."""
        self._install_programs()
        self._jobs.append(Job(self, command, stdout))
        return self._jobs[-1]

    def end_jobs(self) -> None:
        """Ends the commands that were started here and are still running."""
        while self._jobs:
            job = self._jobs.pop()
            if job.running:
                job.signal("KILL")
                job.wait(timeout=15)

    def stop(self) -> None:
        """Cuts the power. The shares are not cached, so nothing is lost."""
        if self.alive:
            os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        while self.alive:
            time.sleep(0.02)
        if self._qemu:
            self._qemu.wait()
        shutil.rmtree(self.folder / "rig/bin", ignore_errors=True)

    def send(self, line: str) -> None:
        try:
            pipe = os.open(self.folder / "control.in",
                           os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            raise self._died(f"sending '{line}'") from None
        with open(pipe, "w") as control:
            print(line, file=control)

    def wait_until(self, done: Callable[[], bool], timeout: float,
                   what: str) -> None:
        deadline = time.monotonic() + timeout
        while not done():
            if not self.alive and not done():
                raise self._died(f"waiting for {what}")
            if time.monotonic() > deadline:
                raise Timeout(f"waited {timeout:g} s for {what}; see "
                              f"{self.folder}/console.log")
            time.sleep(0.02)

    def _died(self, doing: str) -> GuestDied:
        log = self.folder / "qemu.log"
        return GuestDied(f"the guest in {self.folder} was gone while {doing}\n"
                         f"{log.read_text() if log.exists() else ''}"
                         f"{self.console[-6000:]}")

    def _prepare(self, machine: Machine, link: Link | None) -> list[str]:
        kernel = kernels.get(machine.kernel)
        (self.folder / "arch").write_text(kernel.arch)
        for name in ("out", "rig/jobs", "rig/bin"):
            (self.folder / name).mkdir(parents=True)
        self.out.chmod(0o777)
        for name in ("control.in", "control.out"):
            os.mkfifo(self.folder / name)
        shutil.copy(VM / "inside/agent", self.folder / "rig")
        return qemu.command(machine, kernel, self.folder, link)

    def _launch(self, argv: list[str], slot: IO[str], detach: bool) -> None:
        if not detach:
            argv = ["setpriv", "--pdeathsig", "KILL", *argv]
        pid = slots.try_lock(self.folder / "pid")
        assert pid, "the folder is fresh"
        with pid, open(self.folder / "qemu.log", "w") as log:
            self._qemu = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=(slot.fileno(), pid.fileno()), start_new_session=True)
            pid.write(str(self._qemu.pid))

    def _await_agent(self) -> None:
        try:
            self.wait_until((self.folder / "rig/ready").exists, BOOT_TIMEOUT,
                            "the boot")
        except BaseException:
            self.stop()
            raise

    def _install_programs(self) -> None:
        """Copies in what is new or rebuilt; 9p is slow to execute from."""
        staging = self.folder / "rig/bin"
        changed = []
        for program in programs.for_guest(self.arch):
            copy = staging / programs.place(program)
            if staging.exists() and (
                    not copy.exists()
                    or copy.stat().st_mtime != program.stat().st_mtime):
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(program, copy)
                changed.append(programs.place(program))
        if changed:
            Job(self, "cd /rig/bin && cp --parents --remove-destination "
                "-t /usr/local/bin " + " ".join(changed)).wait().check()


def _fresh(folder: Path | None) -> Path:
    if folder is None:
        return Path(tempfile.mkdtemp(prefix="rdmatrace-guest-"))
    if Guest(folder).alive:
        raise RigError(f"a guest is already running in {folder}")
    if (folder / "arch").exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


@contextmanager
def linked_guests(first: Machine = Machine(), second: Machine = Machine(),
                  folder: Path | None = None) -> Iterator[tuple[Guest, Guest]]:
    """Two guests whose eth0 are joined: 10.0.1.1 and 10.0.1.2."""
    guests = [Guest(_fresh(folder / name if folder else None))
              for name in ("first", "second")]
    with ExitStack() as stack:
        # Not in `folder`: a socket's path has to be short.
        socket = Path(stack.enter_context(tempfile.TemporaryDirectory()), "l")
        commands = [guests[0]._prepare(first, Link(socket, listens=True)),
                    guests[1]._prepare(second, Link(socket, listens=False))]
        held = [stack.enter_context(slot) for slot in slots.take(2)]
        for guest, argv, slot in zip(guests, commands, held):
            stack.enter_context(guest)._launch(argv, slot, detach=False)
            guest.wait_until(socket.exists, 30, "the link's socket")
        for n, guest in enumerate(guests, 1):
            guest._await_agent()
            guest.run(f"modprobe virtio_net && ip address add 10.0.1.{n}/24 "
                      "dev eth0 && ip link set eth0 up")
        yield guests[0], guests[1]
