# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""RDS and SMC-R, of which rdmatrace sees what the RDMA core shows. Both need a second machine."""

import pytest
from support import attach, on

PROGRAMS = {
    "rds_rdma": ("""
s = socket(AF_RDS, SOCK_SEQPACKET); s.bind(('10.0.1.2', 4000)); print('ready', flush=True)
print(s.recv(100))""", """
s = socket(AF_RDS, SOCK_SEQPACKET); s.bind(('10.0.1.1', 4000)); s.sendto(b'hi', ('10.0.1.2', 4000))
import time; time.sleep(3)"""),
    "smc": ("""
s = socket(43, SOCK_STREAM); s.bind(('10.0.1.2', 4000)); s.listen(); print('ready', flush=True)
print(s.accept()[0].recv(100))""", """
s = socket(43, SOCK_STREAM); s.connect(('10.0.1.2', 4000)); s.send(b'hi')"""),
}


@pytest.mark.parametrize("module", PROGRAMS)
@on(full=["6.12"])
def test_qps_are_named_as_theirs(two_guests, module):
    near, far = two_guests
    server, client = (f'python3 -c "from socket import *{text}"' for text in PROGRAMS[module])
    for guest in two_guests:
        guest.run(f"lab device-up rxe eth0 && modprobe {module}")
    job = far.start(server)
    job.wait_for("ready")
    recorder = attach(near)
    near.run(client)
    assert "hi" in job.wait().stdout
    report = recorder.stop()
    assert report.findings == [] and module in report.consumers
    assert report.reason("command-timeout") == f"the timeouts of {module} are not traced"
