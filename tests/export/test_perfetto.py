# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""export --perfetto, decoded by Google's protobuf library and held against dump and analyze."""

import re
import runpy
import subprocess
from collections import Counter
from dataclasses import dataclass, field

import pytest
from program import HERE, HOST, TARGET, analyze, dump, run, sample

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


@dataclass
class Slice:
    name: str
    begin: int
    end: int | None
    arguments: dict
    parents: list


@dataclass
class Track:
    path: tuple
    is_counter: bool
    slices: list = field(default_factory=list)
    values: list = field(default_factory=list)
    open: list = field(default_factory=list)


def tracks_of(trace):
    """Plays the packets as Perfetto does: names in the file's order, slices in that of time."""
    tracks, names, keys, events = {}, {}, {}, []
    for number, packet in enumerate(trace.packet):
        assert packet.trusted_packet_sequence_id == 1
        assert packet.sequence_flags == (2 if number else 1)
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        keys.update((entry.iid, entry.name)
                    for entry in packet.interned_data.debug_annotation_names)
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid and track.uuid not in tracks
            above = tracks[track.parent_uuid].path if track.parent_uuid else ()
            tracks[track.uuid] = Track((*above, track.name), track.HasField("counter"))
            continue
        event = packet.track_event
        arguments = {keys[one.name_iid]: getattr(one, one.WhichOneof("value"))
                     for one in event.debug_annotations}
        events.append((packet.timestamp, tracks[event.track_uuid], event,
                       names[event.name_iid] if event.name_iid else event.name, arguments))
    for time, track, event, name, arguments in sorted(events, key=lambda event: event[0]):
        assert track.is_counter == (event.type == COUNTER)
        if event.type == COUNTER:
            track.values.append(event.counter_value)
        elif event.type == END:
            track.open[-1].arguments.update(arguments)
            track.open.pop().end = time
        else:
            track.slices.append(Slice(name, time, time if event.type == INSTANT else None,
                                      arguments, [outer.name for outer in track.open]))
            if event.type == BEGIN:
                track.open.append(track.slices[-1])
    return list(tracks.values())


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proto")
    subprocess.run(["protoc", f"--python_out={folder}", "perfetto.proto"], cwd=HERE, check=True)
    message = runpy.run_path(folder / "perfetto_pb2.py")["Trace"]

    def decode(*arguments):
        data = run("export", "--perfetto", "-o", "-", *arguments).stdout
        trace = message.FromString(data)
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == len(data), "it has fields that perfetto.proto lacks"
        return tracks_of(trace)

    return decode


def under(tracks, group):
    return [track for track in tracks if track.path[1:2] == (group,)]


def slices(tracks, group):
    return [one for track in under(tracks, group) for one in track.slices]


@pytest.mark.parametrize("name", ["slow-teardown.destroy", "lost-page-offset", "stale-rkey",
                                  "connect-failed.srp"])
def test_every_call_log_line_and_finding_is_there(export, name):
    tracks, events = export(sample(name)), dump(sample(name))
    returns = {event["call"]: event for event in events if event.get("phase") == "return"}
    calls = Counter((event["event"], event["time_ns"], returns[event["call"]]["time_ns"],
                     str(returns[event["call"]]["result"]))
                    for event in events if event.get("phase") == "entry")
    assert calls and calls == Counter(
        (one.name, one.begin, one.end, one.arguments["result"])
        for one in slices(tracks, "Tasks") if one.end != one.begin)
    assert sorted((one.begin, one.name) for one in slices(tracks, "Kernel log")) == sorted(
        (event["time_ns"], event["text"]) for event in events if event["type"] == "log")
    finding, = analyze(sample(name))["findings"]
    shown, = (one for one in slices(tracks, "Findings") if not one.parents)
    assert (shown.name, shown.arguments["kind"]) == (finding["title"], finding["kind"])
    assert not [track.path for track in tracks if track.open]


def test_a_reset(export):
    path = sample("slow-teardown.destroy")
    tracks = export(path)
    reset, = analyze(path)["resets"]
    shown, = (one for one in slices(tracks, "Operations") if one.name == "reset")
    assert (shown.end - shown.begin) / 1e9 == pytest.approx(reset["seconds"], abs=1e-6)
    assert shown.arguments["qp_destroy_seconds"] == reset["phases"]["qp_destroy"]
    assert ["nvme_rdma_reset_ctrl_work", "ib_destroy_qp_user"] in [
        one.parents for one in slices(tracks, "Tasks") if one.name == "fault_destroy_qp"]
    old, new = (track for track in under(tracks, "QPs") if "(nvme0 queue 1)" in track.path[-1])
    assert [one.name for one in old.slices if not one.parents][-1] == "ERR"
    assert [one.name for one in new.slices if not one.parents][-3:] == ["INIT", "RTR", "RTS"]


def test_live_mrs_reach_the_limit_and_a_test_is_a_slice(export):
    tracks = export(sample("mr-pool-failure.host"))
    mrs, = (track.values for track in tracks if track.path[-1] == "live MRs")
    assert (max(mrs), mrs[-1]) == (200, 0)
    assert [one.name for one in slices(tracks, "Tests")] == ["nvme/999"]


def test_a_stuck_call_has_no_end(export):
    stuck = [one.name for one in slices(export(sample("stuck-call.driver")), "Tasks")
             if one.end is None]
    assert "fault_destroy_qp" in stuck


@pytest.mark.parametrize("paths", [(HOST, TARGET), (TARGET, HOST)])
def test_two_machines_are_on_one_clock(export, paths):
    calls = [(one.begin, track.path[0], one.arguments.get("cm_event", one.name))
             for track in under(export(*paths), "Tasks") for one in track.slices]
    steps = [(machine, name) for _, machine, name in sorted(calls)
             if name in ("rdma_connect_locked", "CONNECT_REQUEST", "rdma_reject", "REJECTED")]
    assert steps[-4:] == [("host.bin", "rdma_connect_locked"), ("target.bin", "CONNECT_REQUEST"),
                          ("target.bin", "rdma_reject"), ("host.bin", "REJECTED")]


def test_an_unrelated_trace_says_so(export):
    assert {track.path[0] for track in export(HOST, sample("stale-rkey"))} == {
        "host.bin", "stale-rkey.bin (own clock)"}


def test_scrubbed():
    private, public = (run("export", HOST, TARGET, "--perfetto", "-o", "-", *flags).stdout
                       for flags in ([], ["--scrub"]))
    for secret in rb"10\.0\.1\.2", rb"nqn\.2026-01\.test", rb"0xff\w{14}", rb"target\.bin":
        assert re.search(secret, private) and not re.search(secret, public)
