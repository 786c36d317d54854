"""What a picture is painted on. Positions are in points from the top left corner."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from dtviz.writers.diagram.picture import Font, Style

Point = tuple[float, float]
Size = tuple[int, int]  # Width and height.
Measure = Callable[[str, Font], int]  # The width of a text.
Anchor = Literal["start", "middle", "end"]
BoxRole = Literal["card", "backing", "pill", "swatch"]  # A backing lies behind a collapsed card.


class Canvas(Protocol):
    def start_group(self, name: str, classes: str, tooltip: str = "") -> None:
        """What is painted from now until `end_group` belongs together."""

    def end_group(self) -> None: ...

    def line(self, points: Sequence[Point], style: Style, width: float) -> None:
        """Six points: a straight piece, a cubic Bézier curve, and another straight piece."""

    def box(self, role: BoxRole, x: int, y: int, size: Size, radius: int, style: Style) -> None:
        """A rectangle with round corners and a border."""

    def rectangle(self, x: float, y: float, width: float, height: float, color: str) -> None: ...

    def text(
        self,
        x: float,
        baseline: float,
        text: str,
        font: Font,
        color: str,
        anchor: Anchor = "middle",
    ) -> None: ...
