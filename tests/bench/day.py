# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A day of the systemd unit: a reset each minute, and I/O between them."""

import json
import re

from common import FOLDER, PROGRAM, at_most, show
from rig import REPO, Guest, Machine
from rig.host import run

RESETS = 24 * 60
# Far below the unit's, so that the file is thinned many times in a day.
MAX_MIB = 2
MINUTES = f"""
for ((n = 0; n < {RESETS}; n++)); do
    echo 1 >/sys/class/nvme/nvme0/reset_controller
    dd if=/dev/nvme0n1 of=/dev/null bs=64k count=4 iflag=direct status=none
    ((n % 10)) || echo "$(awk '/^VmRSS/ {{ print $2 }}' /proc/$PPID/status) $(stat -c %s trace.bin)"
done"""


def day() -> None:
    unit = (REPO / "packaging/rdmatrace.service").read_text()
    options = re.findall(r'RDMATRACE_OPTIONS=(.*) --max-size', unit)[0]
    with Guest.boot(Machine(cpus=1), FOLDER / "guest-day") as guest:
        (guest.out / "minutes").write_text(MINUTES)
        guest.run("lab up && lab connect -i 1 -Q 16")
        done = guest.run(f"cd /tmp && rdmatrace record {options} --max-size {MAX_MIB}M -- "
                         "bash /out/minutes && cp trace.bin /out", 3600)
    samples = [[int(word) for word in line.split()] for line in done.stdout.splitlines()]
    resident = [kib / 1024 for kib, _ in samples]
    sizes = [size for _, size in samples]
    report = json.loads(run(PROGRAM, "analyze", "--json", guest.out / "trace.bin"))
    show("resets; rewrites of the file",
         f"{done.stderr.count('rdmatrace: reset of')}; "
         f"{sum(b < a for a, b in zip(sizes, sizes[1:]))}")
    show("recorder MiB, the most in each eighth", ", ".join(
        f"{max(resident[at:at + len(samples) // 8]):.1f}"
        for at in range(0, len(samples), len(samples) // 8)))
    show("checks that are clean at the end",
         str(sum(check["status"] == "clean" for check in report["checks"])))
    at_most("recorder MiB", max(resident), 100, ".0f")
    at_most("file MiB", max(sizes) / 2**20, MAX_MIB)
