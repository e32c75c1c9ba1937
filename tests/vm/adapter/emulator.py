# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Starts QEMU with the model plugged in."""

import json
import os
import select
import socket
import subprocess
import tempfile

# QEMU gives up on a register after 5 s, which a busy host can take to run the model.
PATIENCE_MS = 120_000


def start(command: list[str]) -> tuple[subprocess.Popen[bytes], socket.socket, socket.socket]:
    """Returns QEMU, its vfio-user link, and the guest's serial port named "adapter".

    QEMU ends with this process, so a model that crashes cannot pass for a dead card.
    """
    control, far_end = socket.socketpair()
    with tempfile.TemporaryDirectory() as folder, far_end, \
            socket.create_server(f"{folder}/pci", family=socket.AF_UNIX) as listener:
        far_end.set_inheritable(True)
        device = {"driver": "vfio-user-pci", "x-msg-timeout": PATIENCE_MS,
                  "socket": {"type": "unix", "path": listener.getsockname()}}
        qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command, "-device", json.dumps(device),
             "-chardev", f"socket,id=adapter,fd={far_end.fileno()}",
             "-device", "virtserialport,chardev=adapter,name=adapter"], close_fds=False)
        with open(os.pidfd_open(qemu.pid)) as ended:
            if listener not in select.select([listener, ended], [], [])[0]:
                raise SystemExit(f"QEMU exited with {qemu.wait()} before it reached the adapter")
        return qemu, listener.accept()[0], control
