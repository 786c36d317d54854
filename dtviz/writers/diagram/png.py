"""Amend the header of a PNG file, leaving its pixels as they are."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

_FIRST_CHUNK = 33  # After the signature and the IHDR chunk.
_GD_CELL = np.array([8, 4, 8])  # GD rounds a colour to the middle of such a cell,
_GD_WEIGHTS = np.array([2, 3, 1])  # and then finds the nearest in its palette by these weights.
_VISIBLE_ON_AREAS, _VISIBLE_ON_LINES = 6, 16  # In levels of 255.


def with_exact_colors(png: bytes, areas: Sequence[str], lines: Sequence[str]) -> bytes | None:
    """GD's palette only comes near our colours, so put them back; the last of `areas` first of all.

    None where two that the eye can tell apart have been given one place in it.
    """
    chunks, pixels = _header(png)
    palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3).astype(int)
    exact = np.array([list(bytes.fromhex(color[1:])) for color in (*lines, *areas)])
    rounded = exact // _GD_CELL * _GD_CELL + _GD_CELL // 2
    places = np.square((rounded[:, None] - palette) * _GD_WEIGHTS).sum(axis=2).argmin(axis=1)
    palette[places] = exact
    visible = np.repeat([_VISIBLE_ON_LINES, _VISIBLE_ON_AREAS], [len(lines), len(areas)])
    if (np.abs(palette[places] - exact).max(axis=1) > visible).any():
        return None
    return _joined(png, chunks | {b"PLTE": palette.astype(np.uint8).tobytes()}, pixels)


def with_resolution(png: bytes, dpi: float) -> bytes:
    """So that a word processor shows the picture at its true size."""
    chunks, pixels = _header(png)
    per_metre = round(dpi / 0.0254)
    return _joined(png, chunks | {b"pHYs": struct.pack(">IIB", per_metre, per_metre, 1)}, pixels)


def _header(png: bytes) -> tuple[dict[bytes, bytes], int]:
    """The chunks before the pixels, by name, and where the pixels start."""
    chunks, at = {}, _FIRST_CHUNK
    while (name := png[at + 4 : at + 8]) != b"IDAT":
        end = at + 8 + int.from_bytes(png[at : at + 4])
        chunks[name] = png[at + 8 : end]
        at = end + 4
    return chunks, at


def _joined(png: bytes, chunks: dict[bytes, bytes], pixels: int) -> bytes:
    framed = (
        len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)
        for name, content in chunks.items()
    )
    return b"".join((png[:_FIRST_CHUNK], *framed, png[pixels:]))
