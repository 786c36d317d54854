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
_DEEPEST = 32


def parse_ubjson(content: bytes) -> Any:
    parser = _Parser(content)
    try:
        document = parser.value(0)
    except (IndexError, struct.error):
        raise DtvizError("The UBJSON file is cut short. Save it again.") from None
    expect(parser.at == len(content), "there is more after the end of the model")
    return document


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self.at = 0

    def value(self, depth: int) -> Any:
        expect(depth < _DEEPEST, "it is nested more deeply than any model is")
        if self._skips(b"{"):
            return self._object(depth + 1)
        if self._skips(b"["):
            return self._array(depth + 1)
        if self._skips(b"S"):
            return self._text()
        if self._content[self.at] in _CONSTANTS:
            return _CONSTANTS[self._take(1)[0]]
        return self._number()

    def _object(self, depth: int) -> dict[str, Any]:
        mapping = {}
        while not self._skips(b"}"):
            key = self._text()
            if key in mapping:
                raise DtvizError(f"The key {key!r} is given twice in one object.")
            mapping[key] = self.value(depth)
        return mapping

    def _array(self, depth: int) -> Any:
        if self._skips(b"$"):
            layout = self._layout()
            expect(self._skips(b"#"), "an array has no length")
            return np.frombuffer(self._take(self._number() * layout.size), layout.format)
        if self._skips(b"#"):
            return [self.value(depth) for _ in range(self._number())]
        items = []
        while not self._skips(b"]"):
            items.append(self.value(depth))
        return items

    def _text(self) -> str:
        return self._take(self._number()).decode()

    def _number(self) -> Any:
        layout = self._layout()
        self.at += layout.size
        return layout.unpack_from(self._content, self.at - layout.size)[0]

    def _layout(self) -> struct.Struct:
        layout = _NUMBERS.get(self._content[self.at])
        if layout is None:
            raise DtvizError(f"The UBJSON file is damaged at byte {self.at:,}. Save it again.")
        self.at += 1
        return layout

    def _take(self, size: int) -> bytes:
        expect(0 <= size <= len(self._content) - self.at, "a value runs past the end of the file")
        self.at += size
        return self._content[self.at - size : self.at]

    def _skips(self, marker: bytes) -> bool:
        found = self._content[self.at] == marker[0]
        self.at += found
        return found
