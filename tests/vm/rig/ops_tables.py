# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Finds the functions that an RDMA driver would put into a device's ops, without a device."""

import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from . import modules
from .host import run

SHT_SYMTAB, SHT_RELA = 2, 4
STT_OBJECT, STT_FUNC = 1, 2


class Layout(NamedTuple):
    """Of struct ib_device_ops."""

    size: int
    members: dict[int, str]  # by their offsets


class _Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int
    info: int


class _Symbol(NamedTuple):
    name: str
    kind: int
    section: int
    value: int
    size: int


def layout(btf: Path) -> Layout:
    text = run("pahole", "--format_path=btf", "--class_name=ib_device_ops", btf)
    members = re.findall(r"^\t[^(]*\(\*(\w+)\).*/\* +(\d+) +8 \*/$", text, re.MULTILINE)
    return Layout(int(re.findall(r"/\* size: (\d+)", text)[0]),
                  {int(offset): name for name, offset in members})


def functions(module: Path, ops: Layout) -> dict[str, set[str]]:
    """For each op, the module's functions that any of its tables names."""
    image = modules.read(module)
    sections = _sections(image)
    symbols = _symbols(image, sections)
    function_at = {(s.section, s.value): s.name for s in symbols if s.kind == STT_FUNC}
    tables = [s for s in symbols if s.kind == STT_OBJECT and s.size == ops.size and "ops" in s.name]
    found = defaultdict(set)
    for section in sections:
        patched = [table for table in tables if table.section == section.info]
        if section.kind != SHT_RELA or not patched:
            continue
        for place, _, index, addend in struct.iter_unpack("<QIIq", _contents(image, section)):
            target = symbols[index]
            function = function_at.get((target.section, target.value + addend))
            for table in patched:
                if function and (op := ops.members.get(place - table.value)):
                    found[op].add(function)
    return dict(found)


def _contents(image: bytes, section: _Section) -> bytes:
    return image[section.offset:section.offset + section.size]


def _sections(image: bytes) -> list[_Section]:
    """All of the rig's kernels are 64-bit and little-endian."""
    start, size, count = struct.unpack_from("<40xQ10xHH", image)
    return [_Section(*struct.unpack_from("<4xI16xQQII", image, start + n * size))
            for n in range(count)]


def _symbols(image: bytes, sections: list[_Section]) -> list[_Symbol]:
    table = next(section for section in sections if section.kind == SHT_SYMTAB)
    names = _contents(image, sections[table.link])
    return [_Symbol(names[name:names.index(0, name)].decode(), info & 0xf, section, value, size)
            for name, info, section, value, size
            in struct.iter_unpack("<IBxHQQ", _contents(image, table))]
