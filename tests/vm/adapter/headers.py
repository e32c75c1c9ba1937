# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads layouts and constants from the kernel's mlx5 headers.

These describe hardware, so they have no padding, and few of C's forms.
"""

import ast
import operator
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path

from .records import Layout, Member, Record

FILES = "mlx5_ifc.h mlx5_ifc_fpga.h device.h driver.h qp.h cq.h doorbell.h vport.h".split()
OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.BitOr: operator.or_, ast.LShift: operator.lshift}


class HeaderError(Exception):
    pass


class Headers:
    """Names are given without their prefix: "qpc", "cqe64", "OPCODE_SEND"."""

    def __init__(self, text: str) -> None:
        text = re.sub(r"/\*.*?\*/|//[^\n]*|\b__packed\b", "", text, flags=re.S)
        text = re.sub(r"struct_group\(\w+,(.*?)\);", r"struct {\1};", text, flags=re.S)
        text = re.sub(r"DECLARE_FLEX_ARRAY\(([^,]+),([^)]+)\)", r"\1 \2[]", text)
        self._bodies = {match[2]: match[1] + match[3] for match in re.finditer(
            r"^(struct|union)\s+(\w+)\s*(\{.*?^\})", text, re.S | re.M)}
        self._expressions = dict(re.findall(r"^#define[ \t]+(\w+)[ \t]+(.+)", text, re.M))
        for body in re.findall(r"^enum\b[\w\s]*\{(.*?)\}", text, re.S | re.M):
            implied = "0"
            for name, expression in re.findall(r"(\w+)\s*(?:=([^,]+))?(?:,|$)", body):
                self._expressions[name] = expression or implied
                implied = f"{name} + 1"
        self._layouts: dict[str, Layout] = {}
        self._values: dict[str, int] = {}

    @classmethod
    def read(cls, folder: Path) -> "Headers":
        return cls("\n".join((folder / name).read_text() for name in FILES))

    def __getitem__(self, name: str) -> int:
        if name not in self._values:
            self._values[name] = self._evaluate(f"MLX5_{name}")
        return self._values[name]

    def names(self, prefix: str) -> dict[int, str]:
        """The constants that start with `prefix`, by value; the first of equals wins."""
        start = f"MLX5_{prefix}"
        found = [name.removeprefix(start) for name in self._expressions if name.startswith(start)]
        return {self[prefix + name]: name for name in reversed(found)}

    def layout(self, name: str) -> Layout:
        if name not in self._layouts:
            tags = (f"mlx5_ifc_{name}_bits", f"mlx5_{name}")
            tag = next((tag for tag in tags if tag in self._bodies), name)
            self._layouts[name] = self._parse(tag)
        return self._layouts[name]

    def record(self, name: str, data: bytes = b"") -> Record:
        return Record(self.layout(name), data)

    def _parse(self, tag: str) -> Layout:
        if tag not in self._bodies:
            raise HeaderError(f"the headers have no structure named {tag}")
        tokens = deque(re.findall(r"\[[^\]]*\]|\w+|\S", self._bodies[tag]))
        return self._aggregate(tokens.popleft(), tokens, in_bits=tag.endswith("_bits"))

    def _aggregate(self, kind: str, tokens: deque[str], in_bits: bool) -> Layout:
        layout = Layout()
        tokens.popleft()
        while tokens[0] != "}":
            offset = layout.width if kind == "struct" else 0
            name, width, inner = self._declaration(tokens, in_bits)
            if name:
                layout.members[name] = Member(offset, width, inner)
            elif inner:
                for name, member in inner.members.items():
                    layout.members[name] = Member(offset + member.offset, member.width,
                                                  member.layout)
            layout.width = max(layout.width, offset + width)
        tokens.popleft()
        return layout

    def _declaration(self, tokens: deque[str], in_bits: bool) -> tuple[str, int, Layout | None]:
        kind, inner = tokens.popleft(), None
        if kind in ("struct", "union"):
            inner = (self._aggregate(kind, tokens, in_bits) if tokens[0] == "{"
                     else self._parse(tokens.popleft()))
            width = inner.width
        elif integer := re.fullmatch(r"(?:u|__be)(\d+)", kind):
            # mlx5_ifc.h writes a field of N bits as an array of N bytes.
            width = 1 if in_bits else int(integer[1])
        else:
            raise HeaderError(f"cannot lay out a member of type {kind}")
        name = "" if tokens[0] == ";" else tokens.popleft()
        while (token := tokens.popleft()) != ";":
            if token == ":":
                width = int(tokens.popleft())
            else:
                width *= self._evaluate(token[1:-1] or "0")
        return name, width, inner

    def _evaluate(self, expression: str) -> int:
        plain = re.sub(r"\b(0x[\da-f]+|\d+)u?l*\b", r"\1", expression, flags=re.I)
        return self._value(ast.parse(f"({plain})", mode="eval").body)

    def _value(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in self._expressions:
                return self._evaluate(self._expressions[name])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self._value(left), self._value(right))
            case ast.Call(func=ast.Name(id="BIT"), args=[bit]):
                return 1 << self._value(bit)
            case ast.Call(func=ast.Name(id="cpu_to_be32"), args=[value]):
                return self._value(value)
        raise HeaderError(f"the headers give no value for {ast.unparse(node)}")
