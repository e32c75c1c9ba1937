# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`scripts/lint includes`, on made-up trees."""

import subprocess
import sys
from pathlib import Path

import pytest

LINT = Path(__file__).resolve().parents[2] / "scripts/lib/includes.py"


@pytest.fixture
def lint(tmp_path):
    def run(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        done = subprocess.run([sys.executable, LINT], input="\n".join(files), cwd=tmp_path,
                              text=True, capture_output=True)
        assert done.returncode == (1 if done.stderr else 0)
        return done.stderr
    return run


FOLDERS = ("base rdma bpf traces logs loader analyzers/model analyzers/checks protocols/one "
           "protocols/two drivers/one drivers/two reports cli tests").split()
BELOW_PLUG_INS = "base rdma bpf traces logs loader analyzers/model analyzers/checks"


@pytest.mark.parametrize("folder, allowed", [
    ("base", ""),
    ("rdma", "base"),
    ("bpf", ""),
    ("traces", "base rdma"),
    ("logs", "base rdma traces"),
    ("loader", "base rdma traces bpf"),
    ("analyzers/model", "base rdma traces logs"),
    ("analyzers/checks", "base rdma traces logs analyzers/model"),
    ("protocols/one", BELOW_PLUG_INS),
    ("drivers/one", BELOW_PLUG_INS),
    ("reports", "base rdma traces logs analyzers/model analyzers/checks"),
    ("cli", " ".join(FOLDERS[:-1])),
    ("tests", " ".join(FOLDERS))])
def test_each_folder_may_include_just_these(lint, folder, allowed):
    said = lint({f"{folder}/a.cpp": "".join(f'#include "{other}/b.h"\n' for other in FOLDERS)})
    passed = {other for other in FOLDERS if f"includes {other}/b.h" not in said}
    assert passed == {folder, *allowed.split()}


@pytest.mark.parametrize("path, include", [
    ("traces/a.h", '"bpf/events.h"'),
    ("protocols/one/a.cpp", '"protocols/list.h"'),
    ("protocols/list.cpp", '"protocols/one/a.h"'),
    ("bpf/a.c", "<bpf/bpf_helpers.h>"),
    ("base/json.h", "<nlohmann/json.hpp>"),
    ("reports/a.cpp", '"base/json.h"'),
    ("reports/a.h", "<nlohmann/json_fwd.hpp>"),
    ("cli/flags/a.h", "<CLI/CLI.hpp>")])
def test_allowed(lint, path, include):
    assert lint({path: f"#include {include}\n"}) == ""


@pytest.mark.parametrize("path, include", [
    ("base/a.cpp", '"../cli/b.h"'),
    ("base/a.cpp", "<cli/b.h>"),
    ("analyzers/model/a.h", '"analyzers/report.h"'),
    ("analyzers/a.cpp", '"protocols/list.h"'),
    ("novel/a.cpp", '"base/b.h"'),
    ("reports/a.cpp", "<nlohmann/json.hpp>"),
    ("tests/a.cpp", "<nlohmann/json.hpp>"),
    ("reports/a.h", '"base/json.h"'),
    ("cli/a.cpp", "<CLI/App.hpp>")])
def test_refused(lint, path, include):
    assert lint({path: f"\n#  include {include}\n", "cli/b.h": ""}).startswith(f"{path}:2: ")


def test_a_folder_has_at_most_40_source_files(lint):
    files = {f"base/{n}.h": "" for n in range(40)} | {"base/notes.md": "", "base/more/a.h": ""}
    assert lint(files) == ""
    assert lint(files | {"base/a.cpp": ""}).startswith("base/ has 41 source files")


@pytest.mark.parametrize("name, most", [("NVMe", 15), ("is_rxe", 10), ("SRP", 5)])
def test_few_files_name_a_protocol_or_driver(lint, name, most):
    files = {f"cli/{n}.cpp": name for n in range(most)}
    files |= {path: name for path in ("protocols/a/a.h", "drivers/a/a.h", "bpf/a.c", "tests/a.c")}
    assert lint(files) == ""
    assert lint(files | {"reports/a.js": name}).startswith(f"{most + 1} files name ")


def test_no_files_is_no_pass(lint):
    assert "no source file" in lint({})


def test_a_file_that_formats_includes_fmt(lint):
    assert "does not include it" in lint({"base/a.cpp": 'auto a = fmt::format("a");'})
    assert not lint({"base/a.cpp": '#include <fmt/format.h>\nauto a = fmt::format("a");'})
