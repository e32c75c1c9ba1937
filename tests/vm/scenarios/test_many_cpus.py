# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Events from many CPUs: their order, and what a flood costs."""

from support import attach, on, record

IO_PROBES = {"map_mr_sg", "op_post_send", "op_post_recv", "op_poll_cq", "rxe_cq_post"}


def read_on_each_cpu(guest, count):
    guest.run(f"""disk=$(lab disk)
        for cpu in {{0..7}}; do
            taskset -c $cpu dd if=$disk of=/dev/null bs=4k count={count} iflag=direct &
        done; wait""", timeout=300)


def calls(events, symbol):
    return next(e["calls"] for e in events if e["event"] == "hits" and e["symbol"] == symbol)


@on("6.12", full=["6.1", "newest"], cpus=8)
def test_eight_rings_merge_in_order_and_a_flood_spares_control_events(guest):
    guest.run("lab up && lab connect -i 8 -Q 16")
    recorder = attach(guest, "--io", "--ring-size", "256K")
    read_on_each_cpu(guest, 20)
    # More than the I/O rings hold, and few enough that no key comes round again.
    recorder.job.signal("STOP")
    read_on_each_cpu(guest, 100)
    guest.run("verbs no-rights")
    recorder.job.signal("CONT")
    report = recorder.stop()
    events = report.dump()

    io = [event for event in events if event["type"] in ("mapping", "post", "completion")]
    assert {event["cpu"] for event in io} == set(range(8))
    assert not any(event.get("late_event") for event in io if event.get("status") == "SUCCESS")
    times = [event["time_ns"] for event in events if not event.get("late_event")]
    assert times == sorted(times)

    # The target can only invalidate a key that the host has registered, on whichever CPU.
    def places(opcode):
        return {e["key"]: n for n, e in enumerate(io) if e.get("opcode") == opcode}
    registered, invalidated = places("REG_MR"), places("SEND_WITH_INV")
    both = registered.keys() & invalidated.keys()
    assert both and all(registered[key] < invalidated[key] for key in both)

    losses = [e for e in events if e["event"] == "loss" and e["cause"] == "ring-full"]
    assert losses and {loss["probe"] for loss in losses} <= IO_PROBES
    lost = sum(loss["count"] for loss in losses if loss["probe"] == "map_mr_sg")
    recorded = sum(event["type"] == "mapping" for event in io)
    assert recorded + lost == calls(events, "ib_map_mr_sg") == 8 * 120
    report.only("remote-access-denied")
    assert report.check("resource-leak") == "clean"
    assert report.check("post-failed") == "not_checked"


@on(full=["6.12"], cpus=4, kernel_args="preempt=full")
def test_a_preempted_call_keeps_its_arguments(guest):
    """A mapping is recorded only if its return finds what its entry left behind."""
    guest.run("lab up && lab connect")
    report = record(guest, "lab fio --numjobs=8 --size=2M --offset_increment=2M --bsrange=4k-16k",
                    "--io", timeout=600)
    events = report.dump()
    assert sum(e["type"] == "mapping" for e in events) == calls(events, "ib_map_mr_sg") > 1000
    assert report.findings == []
    # A completion's interrupt still skips the probes that it hits inside another.
    assert set(report.losses) <= {"recursion", "missed-return"}
