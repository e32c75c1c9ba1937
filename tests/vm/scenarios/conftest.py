# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Options, selection and fixtures of the guest scenarios."""

import os
import shutil
import warnings
from dataclasses import replace

import pytest
from rig import REPO, GuestDied, Timeout
from support import matrix, recorder
from support.boots import MAX_BOOTS, Boots


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the whole matrix")
    parser.addoption("--kernel-dir", default=os.environ.get("RDMATRACE_KERNEL_DIR"),
                     help="a built kernel tree, to boot in place of 6.12")
    parser.addoption("--list-groups", action="store_true", help="list the boot groups")
    parser.addoption("--group", help="run one boot group")
    parser.addoption("--level", choices=("light", "pin-modules"),
                     help="record at this level, to see what of each scenario holds there")
    parser.addoption("--keep-samples", action="store_true",
                     help="run the scenarios marked @sample and keep their recordings")


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    setups = matrix.declared(metafunc.definition)
    if option.keep_samples:
        setups = [replace(setups[0], tier="default")]
    if option.kernel_dir:
        tree = os.path.abspath(option.kernel_dir)
        setups = [replace(setup, machine=replace(setup.machine, kernel=tree))
                  if setup.machine.kernel == "6.12" else setup for setup in setups]
    metafunc.parametrize("setup", setups, ids=lambda setup: setup.id)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def wanted(group, item):
        return (config.option.group in (None, group)
                and (config.option.full or matrix.setup_of(item).tier == "default")
                and (not config.option.keep_samples or item.get_closest_marker("sample")))

    chosen = [item for group, members in matrix.boot_groups(items).items()
              for item in members if wanted(group, item)]
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = chosen


def pytest_runtestloop(session):
    if not session.config.option.list_groups:
        return None
    for name, items in matrix.boot_groups(session.items).items():
        print("boot-group", name, matrix.setup_of(items[0]).tier, matrix.guests_needed(items[0]),
              len(items))
    return True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    recorder.made.clear()
    recorder.level[:] = [f"--{item.config.option.level}"] if item.config.option.level else []
    outcome = yield
    if item.config.option.keep_samples and outcome.excinfo is None:
        for name, recording in zip(item.get_closest_marker("sample").args, recorder.made):
            shutil.copyfile(recording.path, REPO / "traces/samples" / f"{name}.bin")


@pytest.fixture(autouse=True)
def driver(setup):
    """"rxe", "siw" or "mlx5": the one that `lab up` uses in this scenario."""
    return setup.driver


@pytest.fixture
def kernel(setup):
    return setup.machine.kernel


@pytest.fixture(scope="session")
def boots(pytestconfig):
    # Two runs by hand may go on side by side.
    name = pytestconfig.option.group or f"run-{os.getpid()}"
    boots = Boots(REPO / "build/guests" / name)
    yield boots
    boots.stop()


@pytest.fixture
def guest(boots, setup):
    """A guest with no RDMA module loaded."""
    yield boots.get(setup, setup.fresh)
    if setup.fresh:
        boots.stop()
    else:
        boots.clean()


@pytest.fixture
def two_guests(boots, setup):
    """Two new guests, whose eth0 are 10.0.1.1 and 10.0.1.2."""
    with boots.linked(setup) as guests:
        yield guests


@pytest.fixture
def until_survived(boots, setup):
    """Calls scenario(guest) in new boots until one neither crashes nor hangs."""
    def run(scenario):
        for boot in range(1, MAX_BOOTS):
            try:
                return scenario(boots.get(setup, fresh=True))
            except (GuestDied, Timeout) as error:
                warnings.warn(f"boot {boot} was lost; booting again: {str(error).splitlines()[0]}")
        return scenario(boots.get(setup, fresh=True))

    yield run
    boots.stop()
