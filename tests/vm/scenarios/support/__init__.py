# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What scenarios are written with; see docs/contributing/testing.md."""

import pytest

pytest.register_assert_rewrite("support.recorder", "support.report")

from .matrix import on, sample  # noqa: E402
from .recorder import attach, record  # noqa: E402
from .report import analyze, assert_phases_add_up, rdmatrace  # noqa: E402
from .verbs import start_verbs, verbs_facts  # noqa: E402

__all__ = ["analyze", "assert_phases_add_up", "attach", "on", "rdmatrace", "record", "sample",
           "start_verbs", "verbs_facts"]
