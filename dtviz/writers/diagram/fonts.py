"""Choose the fonts of a picture, and ask Graphviz how wide they are."""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache

from dtviz.errors import DtvizWarning, listing
from dtviz.writers.diagram import engine
from dtviz.writers.diagram.picture import Font
from dtviz.writers.diagram.quoting import html

# The first three have the same widths, so an SVG fits its boxes wherever it is opened.
_LATIN = ("Liberation Sans", "Arial", "Helvetica", "DejaVu Sans")
# These languages share characters but draw them differently. Kana and Hangul tell which it is.
_EAST_ASIAN = (
    ("[\u3040-\u30ff]", ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic")),
    ("[\uac00-\ud7af]", ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic")),
    ("[\u3400-\u9fff]", ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")),
)
_ALWAYS_MEASURED = "".join(map(chr, range(32, 127))) + "≤≥·…"
_NO_CHARACTERS = "\u0378", "\U000dfff0"  # Unassigned, so each is drawn as a box with its number.
_SLACK = 1.02  # For viewers that round differently.
_PROBE_SIZE = 200


def families(font: str | None, letters: str) -> tuple[str, ...]:
    chosen = [name.strip() for name in font.split(",")] if font else []
    eastern = next((names for script, names in _EAST_ASIAN if re.search(script, letters)), ())
    return (*chosen, *_LATIN, *eastern)


class Ruler:
    """Measures text as the sum of its letters, each of which Graphviz measures once."""

    def __init__(self, family: str) -> None:
        self._family = family
        self._letters: dict[bool, dict[str, float]] = {False: {}, True: {}}  # By boldness.
        self._absent: set[str] = set()
        self.width = lru_cache(maxsize=4096)(self._width)

    def learn(self, letters: str) -> None:
        """Measure these letters, and warn of those that no font has."""
        if new := sorted(set(letters + _ALWAYS_MEASURED) - self._letters[True].keys()):
            for bold, known in self._letters.items():
                # Between two bars, since Graphviz complains about a text of no width.
                texts = [f"|{letter}|" for letter in ("", *_NO_CHARACTERS, *new)]
                bars, *framed = _widths(texts, self._family, bold)
                first, second, *widths = (max(width - bars, 0) for width in framed)
                boxes = {c for c, w in zip(new, widths, strict=True) if w in (first, second) and w}
                self._absent |= boxes - set(_ALWAYS_MEASURED)
                known.update(zip(new, widths, strict=True))
        if absent := sorted(self._absent.intersection(letters)):
            warnings.warn(
                f"No installed font has {listing(absent, 5)}, so they may show as boxes. Install "
                f"{_advice(absent)}, or choose another font.",
                DtvizWarning,
                stacklevel=2,
            )

    def _width(self, text: str, font: Font) -> int:
        letters = sum(map(self._letters[font.bold].__getitem__, text))
        return math.ceil(letters * font.size * _SLACK)


ruler_for = lru_cache(maxsize=16)(Ruler)


@lru_cache(maxsize=16)
def is_installed(font: str) -> bool:
    """An absent font gives way to the next in the list, so then the next one matters."""
    stand_ins = "DejaVu Sans Mono,Courier New", "DejaVu Sans,Arial"
    return len({_widths(["il"], f"{font},{other},", False)[0] for other in stand_ins}) == 1


def _widths(texts: Sequence[str], family: str, bold: bool) -> list[float]:
    """In units of the font's size."""
    tags = ("<B>", "</B>") if bold else ("", "")
    nodes = "\n".join(f"{i} [label=<{html(text).join(tags)}>]" for i, text in enumerate(texts))
    style = f'shape=plain pos="0,0" fontsize={_PROBE_SIZE} fontname="{family}"'
    lines = engine.render(f"graph {{ node [{style}] {nodes} }}", "plain").splitlines()
    return [float(line.split()[4]) * 72 / _PROBE_SIZE for line in lines[1 : len(texts) + 1]]


def _advice(absent: Iterable[str]) -> str:
    fonts = {}
    for letter in absent:
        script = unicodedata.name(letter, "UNKNOWN").split()[0]
        if script in ("CJK", "HANGUL", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH"):
            fonts["Noto Sans CJK"] = "fonts-noto-cjk"
        elif unicodedata.category(letter)[0] in "LM":
            fonts[f"Noto Sans {script.split('-')[0].title()}"] = "fonts-noto-core"
        else:
            fonts["Noto Sans Symbols and Noto Color Emoji"] = "fonts-noto"
    packages = " ".join(dict.fromkeys(fonts.values()))
    return f"{' and '.join(fonts)} (on Debian or Ubuntu: apt install {packages})"
