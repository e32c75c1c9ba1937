# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from release import PROGRAM, run

NOBODY = 65534


@pytest.fixture(scope="session")
def as_user():
    """Runs the program without root, so that `record` can load nothing into this kernel."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        program = Path(shutil.copy(PROGRAM, folder))
        program.chmod(0o755)
        (folder / "baseline.json").write_text('{"version": 1, "findings": [], "known": []}')
        (folder / "baseline.json").chmod(0o644)
        yield lambda *words: run(*words, program=program, cwd=folder, **user)
