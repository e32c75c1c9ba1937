# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Installed in each way, away from the checkout, rdmatrace records and analyzes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rig import REPO
from support import on


def host(*argv, cwd=None):
    path = f"/usr/bin:/usr/sbin:{os.environ['PATH']}"
    return subprocess.check_output(argv, cwd=cwd, text=True, env={**os.environ, "PATH": path})


@pytest.fixture(scope="module")
def packages():
    return {Path(name).suffix: REPO / name for name in host(REPO / "scripts/package").split()}


@pytest.fixture(scope="module")
def built_from_clone(tmp_path_factory):
    """The README's commands, on what is committed. Only the installed files are left."""
    clone, prefix = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("prefix")
    host("git", "clone", "--quiet", REPO, clone)
    host("cmake", "-B", "build", cwd=clone)
    host("cmake", "--build", "build", cwd=clone)
    host("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    shutil.rmtree(clone)
    return prefix


def assert_works(guest, prefix, zsh="site-functions"):
    guest.run(f"cd {prefix}/share && ls man/man1/rdmatrace.1* "
              "doc/rdmatrace/docs/reference/findings.md "
              f"bash-completion/completions/rdmatrace zsh/{zsh}/_rdmatrace")
    guest.run(f"ls {prefix}/lib/systemd/system/rdmatrace.service")
    program = f"{prefix}/bin/rdmatrace"
    assert re.fullmatch(r"rdmatrace \d+\.\d+\.\d+\n", guest.run(f"{program} --version").stdout)
    guest.run(f"lab up && unshare -m sh -c 'umount /src && {program} record -o /tmp/t.bin "
              "-- verbs stale-key'", timeout=300)
    analysis = guest.run(f"{program} analyze --json /tmp/t.bin", check=False)
    assert [each["kind"] for each in json.loads(analysis.stdout)["findings"]] == ["stale-rkey"]


@on(full=["6.12"])
def test_deb(packages, guest):
    shutil.copy(packages[".deb"], guest.out)
    guest.run("mkdir -p /var/lib/dpkg /var/log && touch /var/lib/dpkg/status && dpkg -i *.deb")
    assert_works(guest, "/usr", zsh="vendor-completions")
    guest.run("dpkg --purge rdmatrace && ! test -e /usr/bin/rdmatrace")


@on(full=["6.12"])
def test_rpm(packages, guest):
    # The guest has no rpm, so the host's installs it into a folder that the guest sees.
    host("rpm", "--install", "--root", guest.out / "root", packages[".rpm"])
    guest.run("cp -r root/usr/bin root/usr/lib root/usr/share /usr")
    assert_works(guest, "/usr")
    guest.run("cd root && find usr -type f -printf '/%p\\n' | xargs rm")


@on(full=["6.12"])
def test_tarball(packages, guest):
    shutil.copy(packages[".gz"], guest.out)
    guest.run("mkdir /opt/unpacked && tar -xf *.tar.gz -C /opt/unpacked --strip-components=1")
    assert_works(guest, "/opt/unpacked")


@on(full=["6.12"])
def test_fresh_clone(built_from_clone, guest):
    shutil.copytree(built_from_clone, guest.out / "prefix")
    # This build is not static. Who makes it has its libraries, and the guest lacks some.
    (guest.out / "libraries").mkdir()
    for library in re.findall(r"=> (/\S+)", host("ldd", built_from_clone / "bin/rdmatrace")):
        shutil.copy(library, guest.out / "libraries")
    guest.run("cp -r prefix /opt && cp -n libraries/* /usr/lib/x86_64-linux-gnu")
    assert_works(guest, "/opt/prefix")
