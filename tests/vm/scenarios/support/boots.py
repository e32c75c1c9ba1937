# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Hands scenarios a clean guest, booting only when the last one will not do."""

from contextlib import contextmanager
from itertools import count

from rig import Guest, RigError, linked_guests

# The page-offset bug crashes about one guest in five.
MAX_BOOTS = 6


class Boots:
    def __init__(self, folder):
        self._folders = (folder / f"boot-{n}" for n in count(1))
        self._guest = None
        self._machine = None

    def get(self, setup, fresh=False):
        if fresh or setup.machine != self._machine or not self._guest.alive:
            self.stop()
            self._guest = Guest.boot(setup.machine, next(self._folders))
            self._machine = setup.machine
        return _introduce(self._guest, setup)

    def clean(self):
        """Readies the guest for the next scenario, or gives it up."""
        try:
            self._guest.end_jobs()
            # Many kernel warnings fire only once in a boot.
            self._guest.run("lab clean && dmesg --clear && "
                            "(( ($(</proc/sys/kernel/tainted) & 512) == 0 ))", timeout=30)
        except RigError as error:
            print(f"The next scenario gets a new boot: {error}")
            self.stop()

    @contextmanager
    def linked(self, setup):
        self.stop()  # Its slot is needed.
        with linked_guests(setup.machine, setup.machine, next(self._folders)) as guests:
            yield [_introduce(guest, setup) for guest in guests]

    def stop(self):
        if self._guest:
            self._guest.stop()
        self._guest = self._machine = None


def _introduce(guest, setup):
    print(f"The console and traces are in {guest.folder}")
    guest.run(f"echo {setup.driver} >/run/lab-driver")
    return guest
