# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Fetches Debian packages without touching the system's apt state."""

import platform
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .host import RigError, pipeline, run

BOOKWORM = ("bookworm", "bookworm-security")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# Older lists may name files that have left the archive.
LISTS_MAX_AGE = 3600


def mirror(suite: str) -> str:
    """The system's own mirror of the archive that holds `suite`."""
    own = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    if suite.endswith("-security"):
        own += "-security"
    # Only Release files tell Debian from other vendors, but they are absent
    # until the first update.
    for query in (["Origin: Debian"], ["--no-release-info"]):
        uris = run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                   f"Release: {own}", "Component: main", *query).split()
        if uris:
            return uris[0]
    raise RigError(f"the system's apt sources have no '{own} main': "
                   "the guests are made from Debian's archive")


def unpack(deb: Path, into: Path, *tar_options: str) -> None:
    pipeline('dpkg-deb --fsys-tarfile "$1" | '
             'tar -x --keep-directory-symlink -C "$2" "${@:3}"',
             deb, into, *tar_options)


@dataclass(frozen=True)
class Archive:
    """Some suites of Debian, seen from an empty system of `arch`."""

    arch: str
    suites: tuple[str, ...] = BOOKWORM

    def matching(self, pattern: str) -> list[str]:
        """The packages whose names match, those with the lowest numbers first."""
        names = self._apt("apt-cache", "pkgnames").split()
        return sorted((name for name in names if re.fullmatch(pattern, name)),
                      key=lambda name: [int(n) for n in re.findall(r"\d+", name)])

    def newest(self, pattern: str) -> str | None:
        return next(reversed(self.matching(pattern)), None)

    @contextmanager
    def download(self, packages: Sequence[str],
                 dependencies: bool = False) -> Iterator[list[Path]]:
        """Lends the packages' files."""
        with tempfile.TemporaryDirectory(dir=cache.root()) as name:
            folder = Path(name)
            if dependencies:
                (folder / "partial").mkdir()
                self._apt("apt-get", "install", "--download-only", "--yes",
                          "--no-install-recommends",
                          f"-oDir::Cache::archives={folder}", *packages)
            else:
                self._apt("apt-get", "download", *packages, cwd=folder)
            yield sorted(folder.glob("*.deb"))

    def _apt(self, tool: str, *args: str, cwd: Path | None = None) -> str:
        state = cache.root() / "apt" / "+".join((self.arch, *self.suites))
        options = [f"-o{option}" for option in (
            f"Dir::Etc::sourcelist={state}/sources.list",
            f"Dir::Etc::sourceparts={state}/empty",
            f"Dir::Etc::preferences={state}/none",
            f"Dir::Etc::preferencesparts={state}/empty",
            f"Dir::State={state}",
            f"Dir::State::status={state}/status",
            f"Dir::Cache={state}",
            "Dir::Cache::pkgcache=pkgcache.bin",
            f"APT::Architecture={self.arch}",
            f"APT::Architectures={self.arch}",
            "APT::Sandbox::User=root",
            "Acquire::Languages=none",
            "Acquire::Retries=3",
            "Debug::NoLocking=true")]
        with cache.locked(f"apt-{state.name}"):
            self._update(state, options)
        return run(tool, *options, *args, cwd=cwd)

    def _update(self, state: Path, options: list[str]) -> None:
        stamp = state / "updated"
        if (stamp.exists()
                and time.time() - stamp.stat().st_mtime < LISTS_MAX_AGE):
            return
        for folder in ("lists/partial", "archives/partial", "empty"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        (state / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {mirror(suite)} {suite} main\n"
            for suite in self.suites))
        # The system's update hooks act on the system's own lists.
        (state / "no-hooks.conf").write_text(
            "#clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success;\n")
        run("apt-get", "-c", state / "no-hooks.conf", *options, "update",
            "--error-on=any")
        run("apt-cache", *options, "gencaches")
        stamp.touch()


def unpack_kernel_source(series: str, into: Path, folder: str = "") -> None:
    """Unpacks one folder of Debian's kernel source, or all of it."""
    package = f"linux-source-{series}"
    wanted = Path(package, folder)
    with Archive("amd64").download([package]) as debs:
        pipeline('dpkg-deb --fsys-tarfile "$1" | tar -xO "./usr/src/$2.tar.xz" | xz -dc -T0 | '
                 'tar -x -C "$3" --strip-components="$4" "$5"',
                 debs[0], package, into, str(len(wanted.parts)), wanted)
