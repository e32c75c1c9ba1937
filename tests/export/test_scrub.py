# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""export --scrub: the findings stay, and nothing of the machine does."""

import ipaddress
import json
import re
import struct

import pytest
import trace_file
from program import HOST, REPO, SAMPLES, TARGET, analyze, dump, run, sample
from trace_file import SIZES, Trace

LIST_POISON = 0xdead000000000000
IPV4 = rb"\d+\.\d+\.\d+\.\d+"
NQN = rb"[in]qn\.[\w.:-]*\w"
PATH = rb"/(?:dev/mapper|scrubbed|run)/[\w-]+"
GUID = rb"[0-9a-f]{4}(?::[0-9a-f]{4}){3}"
UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def secrets_of(trace):
    """Byte strings that must not be in a scrubbed copy, found without the scrubber's help."""
    texts = b"\n".join(set(trace.values("prose", "nqn")))
    secrets = set(trace.values("host"))
    secrets.update(*(re.findall(pattern, texts) for pattern in (IPV4, NQN, PATH, UUID)))
    for guid in re.findall(GUID, texts):
        if guid[5:].strip(b"0:") and b"0000:0000" not in guid:
            secrets |= {guid, guid.replace(b":", b""), guid.replace(b":", b"").upper()}
    # A listener's wildcard, :: or 0.0.0.0, is the same on every machine.
    secrets.update(ip for ip in trace.values("ip") if ip.strip(b"\0") not in (b"", b"\xff\xff"))
    addresses = {int.from_bytes(value, "little") for value in set(trace.values("address"))}
    addresses.update(int(word, 16) for word in re.findall(rb"\b(?:0x)?([0-9a-f]{16})\b", texts))
    # The page offset stays, so look for the rest: as stored, and as printed.
    for page in {address >> 16 for address in addresses if 1 << 32 <= address < (1 << 64) - 4096}:
        if page != LIST_POISON >> 16:
            secrets |= {page.to_bytes(6, "little"), b"%x" % page}
    secrets.update(re.findall(rb"Code: (.{24})", texts))
    # One byte among zeros is also the size of some event.
    return {secret for secret in secrets if secret in trace.content
            and len(secret.strip(b"\0")) > 1}


def masked(report):
    """Of an address its offset in the page, and of a name only its kind."""
    for trace in report["traces"]:
        del trace["file"], trace["host"]
    text = json.dumps(report, indent=1).encode()
    text = re.sub(rb'[^" ]*\.bin', b"FILE", text)
    # An adapter's DMA addresses are as short as keys.
    text = re.sub(rb'("address": "| at )0x[0-9a-f]{2,}([0-9a-f]{3})\b', rb"\1ADDRESS+\2", text)
    for pattern, mask in (rb"0x[0-9a-f]{6,}([0-9a-f]{3})", rb"ADDRESS+\1"), (NQN, b"NQN"), \
            (IPV4, b"IP"), (PATH, b"PATH"), (GUID, b"GUID"), (rb"\b[0-9a-f]{16}\b", b"GUID"):
        text = re.sub(pattern, mask, text)
    return text.decode()


def scrub(tmp_path, path):
    out = tmp_path / "public.bin"
    heading, *kept = run("export", path, "--scrub", "-o", out).stderr.splitlines()
    assert heading.startswith(b"rdmatrace: these stay") and kept
    assert all(line.startswith(b"  ") for line in kept), "there is a warning"
    return out


def assert_one_to_one(originals, copies, meaning):
    def values(trace):
        # A copy also has the fields that were added since its original was recorded, as zeros.
        return [value for value in trace.values(meaning) if any(value)]

    pairs = {pair for before, after in zip(originals, copies)
             for pair in zip(values(before), values(after), strict=True)}
    assert len(pairs) == len({old for old, _ in pairs}) == len({new for _, new in pairs})


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_sample(tmp_path, path):
    out = scrub(tmp_path, path)
    assert masked(analyze(out)) == masked(analyze(path))
    original, copy = Trace(path), Trace(out)
    secrets = secrets_of(original)
    assert {b"guest", b"10.0.0.1"} & secrets and len(secrets) > 5
    assert {secret for secret in secrets if secret in copy.content} == set()
    assert_one_to_one([original], [copy], "address")


def test_two_machines_get_the_same_stand_ins(tmp_path):
    run("export", HOST, TARGET, "--scrub", "-o", tmp_path)
    outs = sorted(tmp_path.iterdir())
    assert [out.name for out in outs] == ["trace-1.bin", "trace-2.bin"]
    report = analyze(*outs)
    assert report["traces"][1]["clock"]["connections"] == 2
    assert masked(report) == masked(analyze(HOST, TARGET))
    originals, copies = [Trace(HOST), Trace(TARGET)], [Trace(out) for out in outs]
    assert_one_to_one(originals, copies, "ip")
    secrets = secrets_of(originals[0]) | secrets_of(originals[1])
    assert {b"10.0.1.2"} < secrets
    assert not [secret for secret in secrets for copy in copies if secret in copy.content]


def test_log_lines_and_settings_agree_with_the_events(tmp_path):
    events = dump(scrub(tmp_path, sample("healthy-nvme")))
    ip, = {event["remote"] for event in events if event["type"] == "cm_call"}
    nqn, = {event["subsystem"] for event in events if event["type"] == "nvme_ctrl"} - {""}
    assert any(f'new ctrl: NQN "{nqn}", addr {ip}:4420' in event.get("text", "")
               for event in events)
    settings = {event["key"]: event["value"] for event in events if event["type"] == "setting"}
    assert str(ipaddress.IPv6Address(settings["gid1"]).ipv4_mapped) == ip
    assert settings["gid0"] == "fe80:0000:0000:0000:" + settings["node_guid"]


def test_the_name_of_a_console_goes(tmp_path):
    console = tmp_path / "lab7.txt"
    console.write_bytes((REPO / "logs/samples/panic.console").read_bytes())
    run("export", "--scrub", REPO / "logs/samples/panic.bin", console, "-o", tmp_path / "out.bin")
    text = json.dumps(dump(tmp_path / "out.bin"))
    assert "Kernel panic" in text and "lab7" not in text and tmp_path.name not in text


def test_padding_unknown_fields_and_unknown_events_go(tmp_path):
    source = sample("stale-rkey")
    trace = Trace(source)
    events = []
    for kind, event in trace.events:
        event = bytearray(event)
        if kind != 1:
            used = set(range(32))
            for _, stored, offset, _ in trace.fields[kind]:
                size = SIZES[stored]
                if stored == "text":
                    start, length = struct.unpack_from("<HH", event, offset)
                    used.update(range(start, start + length))
                elif stored.startswith("char"):
                    size = min(size, len(event[offset:].partition(b"\0")[0]) + 1)
                used.update(range(offset, offset + size))
            for at in set(range(len(event))) - used:
                event[at] = 0xa7
            event += b"NEWFIELD"
            struct.pack_into("<H", event, 10, len(event))
        events.append(event)
    events.append(struct.pack("<QHH20x8s", 0, 999, 40, b"NEWEVENT"))
    stuffed, clean = tmp_path / "stuffed.bin", tmp_path / "clean.bin"
    trace_file.write(stuffed, source, events)
    trace_file.write(clean, source, [event for _, event in trace.events])
    assert b"\xa7" * 8 in trace_file.content(stuffed)
    scrubbed = trace_file.content(scrub(tmp_path, stuffed))
    assert scrubbed == trace_file.content(scrub(tmp_path, clean))
    assert b"NEWFIELD" not in scrubbed and b"NEWEVENT" not in scrubbed


def test_warns_if_a_name_takes_a_finding_with_it(tmp_path):
    source = sample("kernel-oops.lock-inversion")
    renamed = tmp_path / "renamed.bin"
    trace = Trace(source)
    trace_file.write(renamed, source, [
        trace.with_text(event, "host", b"warning") if kind == trace.ids["environment"] else event
        for kind, event in trace.events])
    done = run("export", renamed, "--scrub", "-o", tmp_path / "out.bin")
    assert b"scrubbing has changed the findings" in done.stderr
