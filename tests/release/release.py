# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The questions that pin.py asks of a release, and the tests of the present program."""

import functools
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]
PROGRAM = Path(os.environ.get("RDMATRACE", REPO / "build/amd64/rdmatrace")).resolve()
Key = tuple[str, str]  # a path and a type

# Objects whose keys are data, not names that a program could know beforehand.
MAPS = re.compile(r"tests\[\]\.(findings|known|recovered)$|\.losses$")


def run(*words: str | Path, program: Path = PROGRAM,
        **options: Any) -> "subprocess.CompletedProcess[str]":
    options.setdefault("cwd", REPO)
    return subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", **options)


@functools.cache
def output(*words: str) -> str:
    done = run(*words)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def report(*words: str) -> Any:
    return json.loads(output(words[0], "--json", *words[1:]))


def flags_of(command: str) -> Iterator[tuple[str, str]]:
    """Each spelling, with the kind of its value, or - if it takes none."""
    pattern = r"(?m)^ {2,10}((?:-\w, *)?--[\w-]+)(?: ([A-Z][\w|]*))?(?: (\.\.\.))?"
    for names, kind, repeats in re.findall(pattern, output(command, "--help")):
        for name in re.split(", *", names):
            yield name, (kind or "-") + repeats


def keys_of(value: Any, path: str) -> Iterator[Key]:
    names = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string",
             list: "array", dict: "object"}
    yield path, names[type(value)]
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            # Each kind has facts of its own: see facts_of.
            if key == "facts" and "kind" in value:
                yield f"{path}.facts", names[type(item)]
            else:
                yield from keys_of(item, f"{path}.{'*' if MAPS.search(path) else key}")


def facts_of(files: str) -> set[Key]:
    """Of the findings and the recovered errors in these files, by kind."""
    found = report("analyze", *files.split("+"))
    return {key for finding in found["findings"] + found["recovered"]
            for key in keys_of(finding["facts"], finding["kind"]) if "." in key[0]}


def keys_of_runs(runs: list[list[str]]) -> set[Key]:
    keys: set[Key] = set()
    for words in runs:
        if words[0] != "dump":
            keys.update(keys_of(report(*words), words[0]))
            continue
        for line in output("dump", "--json", *words[1:]).splitlines():
            event = json.loads(line)
            keys.update(keys_of(event, f"dump({event['type']})"))
    return keys


def declared_keys(checkout: Path) -> set[Key]:
    """What the JSON schemas promise, which is more than the samples show."""
    def walk(node: Any, path: str, schema: Any) -> Iterator[Key]:
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].rpartition("/")[2]], path, schema)
        kinds = node.get("type", [])
        yield from ((path, kind) for kind in ([kinds] if isinstance(kinds, str) else kinds))
        for value in node.get("enum", [node["const"]] if "const" in node else []):
            yield from keys_of(value, path)
        for key, member in node.get("properties", {}).items():
            yield from walk(member, f"{path}.{key}", schema)
        for word, step in ("items", "[]"), ("additionalProperties", ".*"):
            if isinstance(node.get(word), dict):
                yield from walk(node[word], path + step, schema)

    keys: set[Key] = set()
    for command, name in ("analyze", "report"), ("compare", "compare"):
        [path] = (checkout / "docs").rglob(f"{name}.schema.json")
        schema = json.loads(path.read_text())
        keys.update(walk(schema, command, schema))
    return keys


def table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]
