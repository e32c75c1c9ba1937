# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Layouts and constants are read as a compiler would read them."""

import pytest
from adapter.headers import HeaderError, Headers

TEXT = """
#define MLX5_ROOM 0x3
enum {
\tMLX5_COLOUR_RED, /* a comment, with a comma */
\tMLX5_COLOUR_GREEN,
\tMLX5_COLOUR_BLUE = 1ull << 4 | BIT(1),
\tMLX5_COLOUR_NAVY = MLX5_COLOUR_BLUE,
\tMLX5_COLOUR_BLACK
};
struct mlx5_ifc_inner_bits {
\tu8 flag[0x1];
\tu8 count[0xb];
\tu8 reserved_at_c[0x4];
};
struct mlx5_ifc_outer_bits {
\tu8 octets[2][0x8];
\tstruct mlx5_ifc_inner_bits inner;
\tu8 pages[][0x40];
};
struct mlx5_plain {
\tu8 pad[MLX5_ROOM + 1];
\tstruct_group(group,
\tunion {
\t\t__be32 whole;
\t\tstruct {
\t\t\t__be16 high;
\t\t\t__be16 low;
\t\t} halves;
\t};
\t);
\t__be64 last;
} __packed;
struct mlx5_odd {
\tlong width;
};
"""
HEADERS = Headers(TEXT)


def test_constants():
    assert HEADERS.names("COLOUR_") == {0: "RED", 1: "GREEN", 18: "BLUE", 19: "BLACK"}
    assert HEADERS["COLOUR_NAVY"] == 18


def test_bit_fields_are_big_endian_and_leave_their_neighbours_alone():
    record = HEADERS.record("outer", b"\xff" * 4)
    record["inner.count"] = 0x1234
    assert bytes(record).hex() == "ffffa34f"
    assert (record["inner.flag"], record.part("inner")["count"]) == (1, 0x234)


def test_flexible_array_is_what_follows():
    assert HEADERS.layout("outer").size == 4
    assert HEADERS.record("outer", b"headrest").tail("pages") == b"rest"


def test_unions_and_groups_of_a_plain_structure():
    record = HEADERS.record("plain", bytes(range(16)))
    assert record.layout.size == 16
    assert (record["whole"], record["halves.low"]) == (0x04050607, 0x0607)
    assert record.layout.offset("last") == 8


def test_what_cannot_be_read_is_named():
    with pytest.raises(HeaderError, match="MLX5_COLOUR_PINK"):
        HEADERS["COLOUR_PINK"]
    with pytest.raises(HeaderError, match="no structure named absent"):
        HEADERS.layout("absent")
    with pytest.raises(HeaderError, match="type long"):
        HEADERS.layout("odd")
    with pytest.raises(KeyError, match="size"):
        HEADERS.record("outer")["inner.size"]
