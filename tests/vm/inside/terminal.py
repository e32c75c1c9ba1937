# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs a command on a terminal of 80 x 24, for a scenario to look at and type into.

What it draws goes to /out/screen, and the keys come from /out/keys.
"""

import os
import pty
import select
import sys
import termios

master, slave = pty.openpty()
termios.tcsetwinsize(slave, (24, 80))
modes = termios.tcgetattr(slave)
child = os.fork()
if child == 0:
    os.login_tty(slave)
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})

with open("/out/screen", "wb", 0) as screen, open("/out/keys", "rb", 0) as keys:
    ended = status = 0
    while True:
        if select.select([master], [], [], 0.05)[0]:
            screen.write(os.read(master, 65536))
        elif ended:
            break
        else:
            ended, status = os.waitpid(child, os.WNOHANG)
        os.write(master, keys.read())
print("restored" if termios.tcgetattr(slave) == modes else "left changed")
sys.exit(os.waitstatus_to_exitcode(status))
