# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads what the `verbs` and `overrun` programs say they did."""

import json


def verbs_facts(stdout):
    """The last JSON line of a program's output."""
    return json.loads([line for line in stdout.splitlines() if line.startswith("{")][-1])


def start_verbs(guest, arguments):
    """Starts `verbs hog` or a case with --pause, and waits until it has its MRs.

    job.signal("USR1") lets it go on.
    """
    job = guest.start(f"verbs {arguments}")
    job.wait_for("ready", timeout=300)
    return job
