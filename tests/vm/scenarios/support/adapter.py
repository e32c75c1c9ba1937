# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the scenarios on the modelled ConnectX have in common."""

import json

READ_ONE_BLOCK = "dd if=$(lab disk) of=/dev/null bs=4k count=1 iflag=direct"
# The first reconnect comes after 10 s by default.
CONNECT = "lab up && lab connect --nr-io-queues=1 --reconnect-delay=1"
# Under emulation the 133 commands of one queue's teardown take longer than a card's by far.
SLOW = ("--slow", "4s")


def connected_qps(guest):
    """In the order of their making: for each nvme queue the host's, then the target's."""
    qps = json.loads(guest.run("rdma -j resource show qp").stdout)
    return sorted((qp for qp in qps if qp["type"] == "RC"), key=lambda qp: qp["lqpn"])


def causes(report):
    """The text of the report from its first cause on."""
    return report.prose[report.prose.lower().index("cause: "):]
