"""Shapes and text at known positions, in the xdot language that Graphviz draws from.

Positions are in points from the top left corner. Graphviz's own y runs upward, hence the minus.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from dtviz.writers.diagram.picture import Font, Look

END_MARK = "\u200b"  # Invisible. It follows a last backslash, which xdot would drop.
_BACKSLASHES = re.compile(r"\\+")
_ANCHORS = {"start": -1, "middle": 0, "end": 1}
_LINES, _BACKS, _BOXES, _MARKS = range(4)


class Canvas:
    """Shapes of one style are drawn together, since it is changing style that takes time."""

    def __init__(self) -> None:
        self._shapes: defaultdict[tuple[int, str, str, float, bool], list[str]] = defaultdict(list)
        self._texts: defaultdict[tuple[Font, str], list[str]] = defaultdict(list)
        # Left, top, width, height and the text that shows under the pointer.
        self.tooltips: list[tuple[int, int, int, int, str]] = []

    def curve(self, points: Sequence[tuple[float, float]], look: Look, width: float) -> None:
        """A line of cubic Béziers, under everything else."""
        places = " ".join([f"{x} {-y}" for x, y in points])
        self._shapes[_LINES, look.border, "", width, look.dashed].append(
            f"B {len(points)} {places}"
        )

    def box(
        self, x: int, y: int, width: int, height: int, radius: int, look: Look, back: bool = False
    ) -> None:
        # From each side: the edge, a corner's control point, and the start of the straight part.
        pull = round(radius * 0.45)
        right, bottom = x + width, -y - height
        x0, x1, x2 = str(x), str(x + pull), str(x + radius)
        x5, x4, x3 = str(right), str(right - pull), str(right - radius)
        y0, y1, y2 = str(-y), str(-y - pull), str(-y - radius)
        y5, y4, y3 = str(bottom), str(bottom + pull), str(bottom + radius)
        if height == 2 * radius:
            down = up = ""
        else:
            down, up = f"{x5} {y2} {x5} {y3} {x5} {y3} ", f"{x0} {y3} {x0} {y2} {x0} {y2} "
        style = _BACKS if back else _BOXES, look.border, look.fill, look.pen, look.dashed
        self._shapes[style].append(
            f"b {25 if down else 19} {x2} {y0} {x2} {y0} {x3} {y0} {x3} {y0} "
            f"{x4} {y0} {x5} {y1} {x5} {y2} {down}{x5} {y4} {x4} {y5} {x3} {y5} "
            f"{x3} {y5} {x2} {y5} {x2} {y5} {x1} {y5} {x0} {y4} {x0} {y3} {up}"
            f"{x0} {y1} {x1} {y0} {x2} {y0}"
        )

    def rectangle(self, left: float, top: float, right: float, bottom: float, color: str) -> None:
        self._shapes[_MARKS, "transparent", color, 0, False].append(
            f"P 4 {left} {-top} {right} {-top} {right} {-bottom} {left} {-bottom}"
        )

    def text(
        self,
        x: float,
        baseline: float,
        text: str,
        font: Font,
        color: str,
        anchor: Literal["start", "middle", "end"] = "middle",
    ) -> None:
        if text:
            self._texts[font, color].append(
                f"T {x} {-baseline} {_ANCHORS[anchor]} 0 {_string(text)}"
            )

    def colors(self) -> tuple[list[str], list[str]]:
        """Those that fill boxes, and those of lines, bars and letters."""
        areas = {fill for layer, _, fill, *_ in self._shapes if layer == _BOXES}
        inks = {color for style in self._shapes for color in style[1:3] if color.startswith("#")}
        return sorted(areas), sorted(inks.union(color for _, color in self._texts) - areas)

    def xdot(self, family: str) -> str:
        steps = []
        for (_, line, fill, pen, dashed), shapes in sorted(self._shapes.items()):
            styles = f"setlinewidth({pen})", "dashed" if dashed else "solid"
            steps += [f"c {_string(line)} C {_string(fill or line)}"]
            steps += [*(f"S {_string(style)}" for style in styles), *shapes]
        for (font, color), texts in self._texts.items():
            flags = font.bold + 2 * font.italic
            steps += [f"F {font.size} {_string(family)} t {flags} c {_string(color)}", *texts]
        return " ".join(steps)


def _string(text: str) -> str:
    """Graphviz counts a string's bytes, but for the first backslash of each run of them."""
    if "\\" not in text:
        return f"{len(text.encode())} -{text}"
    text += END_MARK * text.endswith("\\")
    return f"{len(text.encode()) - len(_BACKSLASHES.findall(text))} -{text}"
