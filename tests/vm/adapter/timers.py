# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Work that a device does later."""

import sched
import time
from collections.abc import Callable


class Timers:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._scheduler = sched.scheduler(clock, lambda _: None)

    def after(self, seconds: float, action: Callable[[], None]) -> sched.Event:
        return self._scheduler.enter(seconds, 0, action)

    def cancel(self, timer: sched.Event) -> None:
        self._scheduler.cancel(timer)

    def cancel_all(self) -> None:
        for timer in self._scheduler.queue:
            self.cancel(timer)

    def run_due(self) -> float | None:
        """Returns the seconds until the next timer, if there is one."""
        seconds: float | None = self._scheduler.run(blocking=False)
        return seconds
