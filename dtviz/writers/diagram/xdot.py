"""A canvas in the xdot language, whose shapes Graphviz draws exactly where they are put.

Graphviz's y axis runs upward, so every y is negated.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dtviz.writers.diagram.canvas import Anchor, BoxRole, Point, Size
from dtviz.writers.diagram.picture import Font, Style

_BACKSLASHES = re.compile(r"\\+")
_ZERO_WIDTH_SPACE = "\u200b"
_ANCHORS = {"start": -1, "middle": 0, "end": 1}
_LINES, _BACKINGS, _BOXES, _BARS = range(4)  # The layers, from the bottom up. Text is on top.
# A Bézier curve is nearly a quarter circle if its control points are this part of the radius away
# from the corner.
_CORNER_CONTROL = 0.45


class _Pen(NamedTuple):
    layer: int
    line: str
    fill: str
    width: float = 0
    dashed: bool = False


class XdotCanvas:
    """Shapes are drawn in batches that share a pen, because Graphviz is slow to change pens."""

    def __init__(self, family_for: Callable[[str], str]) -> None:
        self._family_for = family_for
        self._shapes: defaultdict[_Pen, list[str]] = defaultdict(list)
        self._texts: defaultdict[tuple[str, Font, str], list[str]] = defaultdict(list)

    def start_group(self, name: str, classes: str, tooltip: str = "") -> None:
        """Bitmaps and PDF have no groups."""

    def end_group(self) -> None:
        pass

    def line(self, points: Sequence[Point], style: Style, width: float) -> None:
        # The whole line must be Bézier curves, so a straight piece has its ends as control points.
        start, bend, first, second, straight, end = [f"{x} {-y}" for x, y in points]
        self._shapes[_Pen(_LINES, style.border, style.border, width, style.dashed)].append(
            f"B 10 {start} {start} {bend} {bend} {first} {second} {straight} {straight} {end} {end}"
        )

    def box(self, role: BoxRole, x: int, y: int, size: Size, radius: int, style: Style) -> None:
        # The numbers go from left to right and from top to bottom. On each side they are the edge,
        # the control point of a corner, and the place where the corner meets the straight part.
        control, (width, height) = round(radius * _CORNER_CONTROL), size
        x0, x1, x2 = x, x + control, x + radius
        x5, x4, x3 = x + width, x + width - control, x + width - radius
        y0, y1, y2 = -y, -y - control, -y - radius
        y5, y4, y3 = y0 - height, y0 - height + control, y0 - height + radius
        layer = _BACKINGS if role == "backing" else _BOXES
        self._shapes[
            _Pen(layer, style.border, style.fill, style.border_width, style.dashed)
        ].append(
            # Clockwise from the top left, with a side and the corner after it on each line.
            f"b 25 {x2} {y0} "
            f"{x2} {y0} {x3} {y0} {x3} {y0} {x4} {y0} {x5} {y1} {x5} {y2} "
            f"{x5} {y2} {x5} {y3} {x5} {y3} {x5} {y4} {x4} {y5} {x3} {y5} "
            f"{x3} {y5} {x2} {y5} {x2} {y5} {x1} {y5} {x0} {y4} {x0} {y3} "
            f"{x0} {y3} {x0} {y2} {x0} {y2} {x0} {y1} {x1} {y0} {x2} {y0}"
        )

    def rectangle(self, x: float, y: float, width: float, height: float, color: str) -> None:
        right, bottom = x + width, y + height
        self._shapes[_Pen(_BARS, "transparent", color)].append(
            f"P 4 {x} {-y} {right} {-y} {right} {-bottom} {x} {-bottom}"
        )

    def text(
        self,
        x: float,
        baseline: float,
        text: str,
        font: Font,
        color: str,
        anchor: Anchor = "middle",
    ) -> None:
        if text:
            self._texts[self._family_for(text), font, color].append(
                f"T {x} {-baseline} {_ANCHORS[anchor]} 0 {_string(text)}"
            )

    def operations(self) -> str:
        operations = []
        for pen, shapes in sorted(self._shapes.items()):
            operations += [
                f"c {_string(pen.line)} C {_string(pen.fill)}",
                f"S {_string(f'setlinewidth({pen.width})')}",
                f"S {_string('dashed' if pen.dashed else 'solid')}",
                *shapes,
            ]
        for (family, font, color), texts in self._texts.items():
            flags = font.bold + 2 * font.italic
            operations += [f"F {font.size} {_string(family)} t {flags} c {_string(color)}", *texts]
        return " ".join(operations)


def _string(text: str) -> str:
    """A string is its length in bytes and then itself.

    Graphviz does not count the first backslash of a run, and drops a backslash that comes last.
    """
    if "\\" not in text:
        return f"{len(text.encode())} -{text}"
    if text.endswith("\\"):
        text += _ZERO_WIDTH_SPACE
    return f"{len(text.encode()) - len(_BACKSLASHES.findall(text))} -{text}"
