# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""RDS, of which rdmatrace sees what the RDMA core shows. It needs a second machine."""

from support import attach, on

SOCKET = "from socket import *; s = socket(AF_RDS, SOCK_SEQPACKET)"
SERVER = f"{SOCKET}; s.bind(('10.0.1.2', 4000)); print('ready', flush=True); print(s.recv(100))"
CLIENT = (f"{SOCKET}; s.bind(('10.0.1.1', 4000)); s.sendto(b'hi', ('10.0.1.2', 4000)); "
          "import time; time.sleep(3)")


@on(full=["6.12"])
def test_qps_are_named_as_its_own(two_guests):
    near, far = two_guests
    for guest in two_guests:
        guest.run("lab device-up rxe eth0 && modprobe rds_rdma")
    job = far.start(f'python3 -c "{SERVER}"')
    job.wait_for("ready")
    recorder = attach(near)
    near.run(f'python3 -c "{CLIENT}"')
    assert "hi" in job.wait().stdout
    report = recorder.stop()
    assert report.findings == [] and "rds_rdma" in report.consumers
    assert report.reason("command-timeout") == "the timeouts of rds_rdma are not traced"
