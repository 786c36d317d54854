"""Universal Binary JSON, as far as XGBoost writes it. Arrays of numbers come out as NumPy's."""

import struct
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.readers.boosters import expect

_NUMBERS = {
    ord(marker): struct.Struct(f">{code}")
    for marker, code in zip("iUIlLdD", "bBhiqfd", strict=True)
}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
_MAX_DEPTH = 32


def parse_ubjson(content: bytes) -> Any:
    parser = _Parser(content)
    try:
        document = parser.value(0)
    except (IndexError, struct.error):
        raise DtvizError("The UBJSON file is cut short. Save it again.") from None
    expect(parser.position == len(content), "there is more after the end of the model")
    return document


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self.position = 0

    def value(self, depth: int) -> Any:
        expect(depth < _MAX_DEPTH, "it is nested more deeply than any model is")
        if self._accept(b"{"):
            return self._object(depth + 1)
        if self._accept(b"["):
            return self._array(depth + 1)
        if self._accept(b"S"):
            return self._text()
        if self._content[self.position] in _CONSTANTS:
            return _CONSTANTS[self._take(1)[0]]
        return self._number()

    def _object(self, depth: int) -> dict[str, Any]:
        mapping = {}
        while not self._accept(b"}"):
            key = self._text()
            if key in mapping:
                raise DtvizError(f"The key {key!r} is given twice in one object.")
            mapping[key] = self.value(depth)
        return mapping

    def _array(self, depth: int) -> Any:
        if self._accept(b"$"):
            layout = self._layout()
            expect(self._accept(b"#"), "an array has no length")
            return np.frombuffer(self._take(self._number() * layout.size), layout.format)
        if self._accept(b"#"):
            return [self.value(depth) for _ in range(self._number())]
        items = []
        while not self._accept(b"]"):
            items.append(self.value(depth))
        return items

    def _text(self) -> str:
        return self._take(self._number()).decode()

    def _number(self) -> Any:
        layout = self._layout()
        self.position += layout.size
        return layout.unpack_from(self._content, self.position - layout.size)[0]

    def _layout(self) -> struct.Struct:
        layout = _NUMBERS.get(self._content[self.position])
        if layout is None:
            raise DtvizError(
                f"The UBJSON file is damaged at byte {self.position:,}. Save it again."
            )
        self.position += 1
        return layout

    def _take(self, size: int) -> bytes:
        expect(
            0 <= size <= len(self._content) - self.position, "a value runs past the end of the file"
        )
        self.position += size
        return self._content[self.position - size : self.position]

    def _accept(self, marker: bytes) -> bool:
        """Move past `marker` if it comes next."""
        found = self._content[self.position] == marker[0]
        self.position += found
        return found
