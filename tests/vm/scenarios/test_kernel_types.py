# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Kernels and modules whose types are missing, lie elsewhere, or change under the recorder."""

import lzma
import struct

from rig import kernels, modules
from support import attach, on, record
from support.report import rdmatrace


@on(full=["5.10"])
def test_without_module_btf_the_rest_is_not_checked(guest):
    report = record(guest, "lab up && lab connect && lab reset && lab disconnect && "
                           "verbs no-rights --healthy")
    assert report.findings == []
    assert report.check("remote-access-denied") == "not_checked"
    assert "rdma_rxe has no BTF" in report.reason("remote-access-denied")


@on(full=["6.12"], fresh=True)
def test_external_btf_stands_in_for_the_kernel_s(guest):
    guest.run("lab up && cp -r /sys/kernel/btf /tmp/types && mount -t tmpfs none /sys/kernel/btf")
    report = record(guest, "verbs no-rights", "--btf", "/tmp/types")
    assert report.only("remote-access-denied")["facts"]["reason"] == "rights"
    refused = guest.run("rdmatrace record --btf /etc/passwd -o /tmp/t.bin -- true", check=False)
    assert refused.status == 125 and "no usable BTF in /etc/passwd" in refused.stderr


@on(full=["6.12"], fresh=True)
def test_rebuilt_module_is_never_read_with_stale_offsets(guest):
    """The build on disk at the start has another id, and its types swap two of rxe's pools."""
    guest.run("""
        ko=$(modinfo -n rdma_rxe)
        cp $ko /tmp/rxe.ko.xz && mount --bind /tmp/rxe.ko.xz $ko
        python3 - $ko <<'END'
import lzma, re, sys
image = bytearray(lzma.open(sys.argv[1]).read())
image[image.index(b"\\x14\\0\\0\\0\\3\\0\\0\\0GNU\\0") + 16] ^= 1
swap = {b"\\0mr_pool": b"\\0mw_pool", b"\\0mw_pool": b"\\0mr_pool"}
image, count = re.subn(b"\\0m[rw]_pool(?=\\0)", lambda name: swap[bytes(name[0])], image)
assert count == 2
open(sys.argv[1], "wb").write(lzma.compress(image, preset=0))
END""")
    recorder = attach(guest)
    # Stopped, it cannot replace the old programs before they meet the new build.
    recorder.job.signal("STOP")
    guest.run("umount $(modinfo -n rdma_rxe) && lab device-up && verbs no-rights")
    recorder.job.signal("CONT")
    guest.wait_until(lambda: rdmatrace("dump", recorder.path).stdout.count(
        "probe=rxe_ack state=armed") == 2, 120, "the new probes")
    guest.run("verbs no-rights")
    report = recorder.stop()
    events = report.dump()
    assert [event["holder"] for event in events if event["type"] == "nak"] == ["mr"]
    assert any(event["type"] == "loss" and event["cause"] == "untrusted-module"
               and event["probe"] == "rxe_ack" and event["count"] == 1 for event in events)
    assert report.finding("remote-access-denied")["facts"]["reason"] == "rights"
    assert "untrusted-module" in report.reason("stale-rkey")


def replace_core(guest, kernel, *edits):
    """Installs Debian's ib_core as if `make M=` had built it, with these changes to its bytes."""
    image = modules.read(modules.index(kernels.get(kernel).modules)["ib_core"])
    marker = b"~Module signature appended~\n"
    (signature,) = struct.unpack(">I", image.removesuffix(marker)[-4:])
    image = image[:-len(marker) - 12 - signature]
    for old, new in ((b"\0intree=Y\0", b"\0unused=Y\0"), *edits):
        assert image.count(old) == 1
        image = image.replace(old, new)
    (guest.out / "core.ko.xz").write_bytes(lzma.compress(image, check=lzma.CHECK_CRC32, preset=0))
    guest.run("mount --bind core.ko.xz $(modinfo -n ib_core)")


@on(full=["6.12"], fresh=True)
def test_core_built_out_of_tree_keeps_its_checks(guest, kernel):
    replace_core(guest, kernel)
    # The types come from its file at first, and then from the kernel.
    for command in ("lab device-up && verbs no-rights", "verbs no-rights"):
        report = record(guest, command)
        assert "O" in guest.run("cat /sys/module/ib_core/taint").stdout
        assert report.only("remote-access-denied")["facts"]["reason"] == "rights"
        assert "refuses" not in report.dump_text()


@on(full=["6.12"], fresh=True)
def test_vendor_s_core_without_btf_needs_external_types(guest, kernel):
    guest.run("modprobe ib_core && mkdir /tmp/types && cp /sys/kernel/btf/ib_core /tmp/types && "
              "rmmod ib_core")
    replace_core(guest, kernel, (b"\0.BTF\0", b"\0.OFF\0"))
    guest.run("lab device-up && test ! -e /sys/kernel/btf/ib_core")
    assert "ib_core has no BTF" in record(guest, "true").reason("resource-leak")
    report = record(guest, "verbs no-rights", "--btf", "/tmp/types")
    assert report.only("remote-access-denied")["facts"]["reason"] == "rights"
