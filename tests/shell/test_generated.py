# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The manual page and the completions, in real shells on a terminal, against --help."""

import functools
import os
import re
import subprocess

import pexpect
import pytest

# The shells run a stand-in, which shows the words that a line was completed to.
STAND_IN = "rdmatrace() { printf '<%s>' \"$@\"; echo; }; PS1='rea''dy> '"
SHELLS = {
    "bash": ("bash --norc --noprofile", "source rdmatrace.bash"),
    "bash-completion": ("bash --norc --noprofile",
                        "source /usr/share/bash-completion/bash_completion; source rdmatrace.bash"),
    "zsh": ("zsh -f", "fpath+=($PWD); autoload compinit; compinit -u -D"),
}


@functools.cache
def rdmatrace(*words):
    return subprocess.check_output([os.environ["RDMATRACE"], *words], text=True)


def commands():
    listing = re.split(r"(?i)subcommands:\n", rdmatrace("--help"))[1]
    return re.findall(r"(?m)^  (\w+)", listing)


def options(command):
    lines = re.findall(r"(?m)^ {2,10}(?:-\w, *)?(--[\w-]+)", rdmatrace(command, "--help"))
    assert "--help" in lines
    return [option for option in lines if option != "--help"]


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """Types `rdmatrace LINE`, and returns the arguments that were run."""
    folder = tmp_path_factory.mktemp("shell")
    (folder / "rdmatrace.bash").write_text(rdmatrace("generate", "bash"))
    (folder / "_rdmatrace").write_text(rdmatrace("generate", "zsh"))
    (folder / "host one.bin").touch()
    program, setup = SHELLS[request.param]
    shell = pexpect.spawn(program, cwd=folder, encoding="utf-8", timeout=300, dimensions=(50, 500),
                          env={"PATH": "/usr/bin", "TERM": "vt100", "HOME": str(folder)})
    shell.delaybeforesend = None
    shell.sendline(f"{setup}; {STAND_IN}")
    shell.expect_exact("ready> ")

    def run(line):
        shell.sendline(f"rdmatrace {line}")
        shell.expect(r"((?:<[^<>\n]*>)+)\r\n")
        words = re.findall(r"<(.*?)>", shell.match[1])
        shell.expect_exact("ready> ")
        return words

    yield run
    shell.close(force=True)


@pytest.mark.parametrize("line, words", [
    ("--vers\t", ["--version"]),
    ("ana\t--js\tho\t", ["analyze", "--json", "host one.bin"]),
    ("analyze --only stale\t", ["analyze", "--only", "stale-rkey"]),
    ("analyze --skip=cq\t", ["analyze", "--skip=cq-overflow"]),
    ("analyze --only stale-rkey,kern\t", ["analyze", "--only", "stale-rkey,kernel-oops"]),
    ("analyze --slow ho\t", ["analyze", "--slow", "ho"]),
    ("record -o ho\t", ["record", "-o", "host one.bin"]),
    ("record --io -- sha256s\tho\t", ["record", "--io", "--", "sha256sum", "host one.bin"]),
    ("record -- true --dur\t", ["record", "--", "true", "--dur"]),
    ("generate z\t", ["generate", "zsh"]),
    ("doctor --dur\t", ["doctor", "--dur"]),
])
def test_a_line_is_completed(complete, line, words):
    assert complete(line) == words


def test_every_command_and_option_is_completed(complete):
    assert {"record", "analyze", "doctor"} <= set(commands())
    for command in commands():
        assert complete(f"{command[:-1]}\t") == [command]
        for option in options(command):
            if not any(other.startswith(option[:-1]) for other in {*options(command)} - {option}):
                assert complete(f"{command} {option[:-1]}\t")[1].rstrip("=") == option


def test_the_manual_page_is_sound_and_whole():
    page = subprocess.run(["groff", "-man", "-Tascii", "-ww", "-P-cbou"], text=True, check=True,
                          input=rdmatrace("generate", "man"), capture_output=True)
    assert page.stderr == ""
    assert rdmatrace("--version").strip() in page.stdout
    sections = dict(re.findall(r"(?m)^   (\w+)\n((?:(?: {4}.*)?\n)+)", page.stdout))
    assert list(sections) == commands()
    for command, text in sections.items():
        for option in options(command):
            assert re.search(rf"(?m)^ +(-\w, )?{option}\s", text), (command, option)
