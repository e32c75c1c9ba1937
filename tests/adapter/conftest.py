# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
import os

import pytest
from adapter.memory import Memory

RAM_SIZE = 1 << 20


@pytest.fixture
def ram():
    """A file that stands for a guest's memory."""
    fd = os.memfd_create("ram")
    os.ftruncate(fd, RAM_SIZE)
    yield fd
    os.close(fd)


@pytest.fixture
def memory(ram):
    memory = Memory()
    memory.map(0, RAM_SIZE, ram, 0)
    return memory
