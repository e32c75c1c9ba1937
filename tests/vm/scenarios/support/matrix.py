# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where each scenario runs, and which scenarios share a boot."""

import re
from collections import defaultdict
from dataclasses import dataclass, fields
from pathlib import Path

import pytest
from rig import Machine, adapters

# A boot costs about as much as one scenario; smaller groups keep both cores busy to the end.
GROUP_SIZE = 12
ADAPTERS = {driver: adapter for adapter, driver in adapters.DRIVERS.items()}

sample = pytest.mark.sample


def on(*default, full=(), fresh=False, **hardware):
    """Runs a scenario on each "KERNEL" or "KERNEL/DRIVER", and with --full on those in `full`.

    The driver is rxe, siw, or mlx5, which gives the guest a modelled adapter.
    `fresh` gives it a boot of its own. The other options are those of rig.Machine.
    """
    def setups(names, tier):
        for name in names:
            kernel, _, driver = name.partition("/")
            machine = Machine(kernel, **{"adapter": ADAPTERS.get(driver, ""), **hardware})
            yield Setup(machine, driver or "rxe", tier, fresh)

    return pytest.mark.on(setups=[*setups(default, "default"), *setups(full, "full")])


@dataclass(frozen=True)
class Setup:
    machine: Machine = Machine()
    driver: str = "rxe"
    tier: str = "default"
    fresh: bool = False

    @property
    def id(self):
        kernel = Path(self.machine.kernel).name
        return kernel if self.driver == "rxe" else f"{kernel}-{self.driver}"


def declared(node):
    mark = node.get_closest_marker("on")
    return mark.kwargs["setups"] if mark else [Setup()]


def setup_of(item):
    return item.callspec.params["setup"]


def guests_needed(item):
    return 2 if "two_guests" in item.fixturenames else 1


def boot_groups(items):
    """Maps each group's name to its scenarios, in the order in which they run."""
    by_boot = defaultdict(list)
    for item in items:
        by_boot[_boot_name(item)].append(item)
    groups = {}
    for name, members in by_boot.items():
        members.sort(key=lambda item: setup_of(item).fresh)
        # Under KASAN and lockdep each scenario takes minutes.
        size = 2 if setup_of(members[0]).machine.kernel == "debug" else GROUP_SIZE
        for n, start in enumerate(range(0, len(members), size), 1):
            groups[f"{name}_{n}"] = members[start:start + size]
    return groups


def _boot_name(item):
    setup = setup_of(item)
    words = [setup.tier, Path(setup.machine.kernel).name]
    for field in fields(Machine):
        value = getattr(setup.machine, field.name)
        if field.name != "kernel" and value != field.default:
            words.append(value if isinstance(value, str) else f"{field.name}={value}")
    if guests_needed(item) == 2:
        words.append("linked")
    return re.sub(r"[^\w.=-]", "_", "_".join(words))
