# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The command line of tests/vm/guest."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import adapters, cache, drivers, initramfs, kernels, programs
from .guest import Guest
from .host import RigError, say
from .qemu import Machine

USAGE = f"""\
guest KERNEL [OPTIONS] -- COMMAND   boot, run COMMAND, power off
       guest up KERNEL [OPTIONS]           boot and leave running
       guest exec [--name NAME] -- COMMAND
       guest down [--name NAME]
       guest fetch KERNEL...|all|default   fill the cache; print the modules

KERNEL is the path of a built kernel tree, or one of:
{', '.join(kernels.NAMES)}"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="guest", usage=USAGE)
    parser.add_argument("words", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument("--name", default="default",
                        help="tells running guests apart")
    parser.add_argument("--folder", type=Path,
                        help="where the console and /out are kept")
    parser.add_argument("--cpus", type=int, default=Machine.cpus)
    parser.add_argument("--memory", type=int, default=Machine.memory_mib,
                        metavar="MIB")
    parser.add_argument("--append", default="", metavar="KERNEL_ARGS")
    parser.add_argument("--disk", type=int, default=0, metavar="MIB",
                        help="add an empty /dev/vdb")
    parser.add_argument("--nvme", type=int, default=0, metavar="MIB",
                        help="add an empty PCI nvme disk")
    parser.add_argument("--adapter", choices=adapters.DRIVERS, default="",
                        help="add a modelled RDMA adapter")
    parser.add_argument("--icount", action="store_true",
                        help="one instruction is one guest nanosecond")
    parser.add_argument("--timeout", type=float, default=600,
                        metavar="SECONDS", help="the command's time limit")
    return parser


def _fetch(name: str) -> Path:
    kernel = kernels.get(name)
    initramfs.get(kernel)
    programs.for_guest(kernel.arch)
    return drivers.module_tree(kernel) / kernel.release


def _set_aside_output(last: Guest) -> None:
    """A boot empties its folder."""
    if last.alive or not any(last.out.glob("*")):
        return
    kept = tempfile.mkdtemp(prefix=f"{last.folder.name}-out-", dir=last.folder.parent)
    last.out.rename(kept)
    say(f"what the last guest left in /out is now in {kept}")


def _follow(guest: Guest, command: str, timeout: float) -> int:
    """Runs a command, passing its output on as it comes, and Ctrl-C to it."""
    job = guest.start(command)
    deadline = time.monotonic() + timeout
    with open(job.stdout_path, "rb") as out, \
            open(job.stderr_path, "rb") as err:
        def pass_on() -> bool:
            ended = not job.running
            for source, sink in ((out, sys.stdout), (err, sys.stderr)):
                sink.buffer.write(source.read())
                sink.flush()
            return ended

        try:
            guest.wait_until(pass_on, timeout, "the command")
        except KeyboardInterrupt:
            job.signal("INT")
            guest.wait_until(pass_on, deadline - time.monotonic(),
                             "the interrupted command")
        finally:
            if job.running and guest.alive:
                job.signal("KILL")
    return job.wait().status


def _dispatch(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    command = " ".join(argv[split + 1:])
    parser = _parser()
    args = parser.parse_args(argv[:split])
    named = args.folder or cache.root() / "guests" / args.name

    def machine(kernel: str) -> Machine:
        return Machine(kernel, args.cpus, args.memory, args.append, args.disk,
                       args.icount, args.nvme, args.adapter)

    match args.words:
        case ["fetch", _, *_]:
            names = args.words[1:]
            if "all" in names or "default" in names:
                # Only the full tier boots ppc64el.
                names = [name for name in kernels.RECIPES
                         if "all" in names or not name.startswith("ppc64el")]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for tree in pool.map(_fetch, names):
                    print(tree)
        case ["up", kernel]:
            _set_aside_output(Guest(named))
            guest = Guest.boot(machine(kernel), named, detach=True)
            say(f"/out is {guest.out}")
        case ["down"]:
            Guest(named).stop()
        case ["exec"] if command:
            if not Guest(named).alive:
                raise RigError(f"no guest named {args.name} is up; the last "
                               f"one's console is in {named}")
            return _follow(Guest(named), command, args.timeout)
        case [kernel] if command:
            with Guest.boot(machine(kernel), args.folder) as guest:
                say(f"/out is {guest.out}")
                return _follow(guest, command, args.timeout)
        case _:
            parser.error("that is none of these forms")
    return 0


def main() -> int:
    try:
        return _dispatch(sys.argv[1:])
    except RigError as error:
        say(str(error))
        return 125
    except KeyboardInterrupt:
        return 130
