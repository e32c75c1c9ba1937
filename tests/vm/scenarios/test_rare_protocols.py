# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What Debian's kernels lack, on the debug kernel: RTRS, SMB Direct and VLANs."""

from support import on, record

debug = on(full=["debug"], fresh=True)
SLOW = ("--slow", "20s")
RNBD = "/sys/class/rnbd-client/ctl"


def assert_only_named(report, *modules):
    assert report.findings == [] and set(modules) <= report.consumers
    assert "are not traced" in report.reason("command-timeout")


@debug
def test_rtrs(guest):
    guest.run("lab device-up && modprobe -a null_blk rnbd_client && "
              "modprobe rtrs_server sess_queue_depth=16 && modprobe rnbd_server")
    report = record(guest, f"""
        echo sessname=lab path=ip:10.0.0.1 device_path=/dev/nullb0 >{RNBD}/map_device &&
        dd if=/dev/rnbd0 of=/dev/null bs=8k count=4 iflag=direct &&
        echo normal >/sys/block/rnbd0/rnbd/unmap_device""", *SLOW, timeout=600)
    assert_only_named(report, "rtrs_core")


@on(full=["debug"], fresh=True, cpus=1, icount=True)
def test_smb_direct(guest):
    """The client waits 5 s for its server, which by the host's clock needs 14 under KASAN."""
    guest.run("""
        lab device-up && modprobe -a ksmbd cifs && mkdir -p /etc/ksmbd /run/share /run/smb &&
        printf '%s\\n' '[global]' 'map to guest = bad user' 'guest account = root' '[lab]' \\
            'path = /run/share' 'guest ok = yes' 'read only = no' >/etc/ksmbd/ksmbd.conf &&
        touch /etc/ksmbd/ksmbdpwd.db &&
        ksmbd.mountd && lab until sh -c 'rdma resource show cm_id | grep -q LISTEN'""")
    report = record(guest, """
        mount -t cifs //10.0.0.1/lab /run/smb -o ip=10.0.0.1,rdma,guest,vers=3.1.1 &&
        echo hello >/run/smb/file && umount /run/smb""", *SLOW, timeout=600)
    assert_only_named(report, "cifs", "ksmbd")


@debug
def test_vlan_of_a_path(guest):
    guest.run("lab device-up && ip link add v0 link d0 up type vlan id 100 && "
              "ip address add 10.0.5.1/24 dev v0 && echo 10.0.5.1 >/run/lab-address && "
              "lab target-up")
    events = record(guest, "lab connect -i 1 -Q 16 -k 120", *SLOW, timeout=600).dump()
    settings = {event["key"]: event["value"] for event in events if event["event"] == "setting"}
    vlans = {settings["gid" + key[4:]]: value for key, value in settings.items()
             if key.startswith("vlan")}
    assert vlans["0000:0000:0000:0000:0000:ffff:0a00:0501"] == "100"
    assert "0000:0000:0000:0000:0000:ffff:0a00:0001" not in vlans
    assert {event["interface"] for event in events if event["event"] == "qp_path"} == {"v0"}
