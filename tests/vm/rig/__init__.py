# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Boots Debian's kernels under QEMU and runs commands in them."""

from .guest import Guest, GuestDied, linked_guests
from .host import REPO, RigError
from .job import Job, Result, Timeout
from .qemu import Machine

__all__ = ["Guest", "GuestDied", "Job", "Machine", "REPO", "Result",
           "RigError", "Timeout", "linked_guests"]
