# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The commands, flags, exit codes and kinds of e2a32ee."""

import json

import pytest
from release import HERE, REPO, flags_of, report, run, table

FLAGS = table(HERE / "e2a32ee/flags.tsv")
KINDS = [kind for [kind] in table(HERE / "e2a32ee/kinds.tsv")]
HEALTHY = REPO / "traces/samples/healthy-verbs.bin"
FAULTY = REPO / "traces/samples/mr-pool-failure.host.bin"
LOG = REPO / "logs/samples/healthy.dmesg"

# By kind of value, or by flag: values that must be taken, and one that must not.
VALUES = {
    "TIME": (["900", "900000ms", "900s", "15m", "1.5h"], "soon"),
    "SIZE": (["16777216", "16384k", "16M", "1G"], "big"),
    "N": (["21"], "many"),
    "KEY": (["0x1a2b", "6699"], "key"),
    "KIND...": (["kernel-oops", "kernel-oops,cq-overflow"], "no-such-kind"),
    "KIND|any...": (["any", "kernel-oops,cq-overflow"], "no-such-kind"),
    "TEST": (["nvme/999", "nvme/999:1"], "nvme/0"),
    "FILE": (["out", "-"], None),
    "PATH": (["types"], None),
    "--baseline": (["baseline.json"], None),
    "--since": (["121", "121000ms", "2m"], "soon"),
}


@pytest.fixture
def accepts(as_user, tmp_path):
    """Whether the command runs with these flags; for `record`, up to where it needs root."""
    (tmp_path / "baseline.json").write_text('{"version": 1, "findings": [], "known": []}')

    def try_(command, *flags):
        if command == "record":
            if "--grace" in flags:
                flags += ("--stop-on", "any")
            done = as_user(command, *flags, "--", "true")
            assert done.returncode == 125, done.stderr
            return "needs root" in done.stderr
        if command == "doctor":
            return as_user(command, *flags).returncode in (0, 1)
        output = ["-o", "out"] if command == "export" and not {"-o", "--output"} & {*flags} else []
        files = [FAULTY] * (2 if command == "compare" else 1)
        return run(command, *flags, *output, *files, cwd=tmp_path).returncode in (0, 1)
    return try_


@pytest.mark.parametrize("command, flag, kind", FLAGS)
def test_flag(accepts, command, flag, kind):
    assert flag in dict(flags_of(command))
    if flag in ("-h", "--help"):
        assert command in run(command, flag).stdout
    elif kind == "-":
        assert accepts(command, flag)
    else:
        good, bad = VALUES.get(flag) or VALUES[kind]
        for value in good:
            assert accepts(command, flag, value), value
        if kind.endswith("..."):
            assert accepts(command, flag, good[0], flag, good[1])
        assert not bad or not accepts(command, flag, bad)


@pytest.mark.parametrize("status, words", [
    (0, ["--help"]),
    (0, ["--version"]),
    (2, []),
    (0, ["analyze", HEALTHY]),
    (0, ["analyze", LOG]),
    (0, ["analyze", "--skip", "mr-pool-failure", FAULTY]),
    (1, ["analyze", FAULTY]),
    (1, ["analyze", HEALTHY, FAULTY]),
    (2, ["analyze", "missing"]),
    (2, ["analyze", "--no-such-flag", HEALTHY]),
    (2, ["analyze", "--require", "cq-overflow", LOG]),
    (2, ["analyze", "--only", "stale-rkey", "--skip", "stale-rkey", HEALTHY]),
    (0, ["dump", FAULTY]),
    (2, ["dump", "missing"]),
    (0, ["compare", FAULTY, FAULTY]),
    (0, ["compare", FAULTY, HEALTHY]),
    (1, ["compare", HEALTHY, FAULTY]),
    (2, ["compare", HEALTHY, "missing"]),
    (0, ["export", "-o", "out", FAULTY]),
    (2, ["export", "-o", "out", "missing"]),
    (0, ["generate", "man"]),
    (0, ["generate", "bash"]),
    (0, ["generate", "zsh"]),
    (2, ["generate", "novel"])], ids=lambda value: " ".join(
        getattr(word, "stem", word) for word in value) if isinstance(value, list) else None)
def test_exit_code(tmp_path, status, words):
    done = run(*words, cwd=tmp_path)
    assert done.returncode == status, done.stderr
    # A sanitizer exits with 1 too.
    assert done.stderr.startswith("rdmatrace: ") if status == 2 else not done.stderr


def test_a_recorder_that_fails_exits_with_125(as_user):
    for words in [], ["--no-such-flag"], ["--repeat", "2"], ["--", "true"]:
        assert as_user("record", *words).returncode == 125


def test_doctor_exits_with_1_at_an_obstacle(as_user):
    done = as_user("doctor", "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "blocked")


def test_every_kind_is_checked_and_can_be_named(accepts, as_user):
    for answer in report("analyze", str(HEALTHY)), json.loads(as_user("doctor", "--json").stdout):
        assert {check["kind"] for check in answer["checks"]} >= set(KINDS)
    assert accepts("analyze", "--only", ",".join(KINDS))
    for flag in "--fail-on", "--stop-on", "--require":
        assert accepts("record", flag, ",".join(KINDS))
