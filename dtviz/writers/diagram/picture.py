"""What a picture says, free of markup and positions. Its text is safe to print, but unescaped."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviz.writers.colors import Theme
from dtviz.writers.diagram.options import Direction

BAR = 80  # The length of a bar, in points.


class Font(NamedTuple):
    size: float
    bold: bool = False
    italic: bool = False


TITLE = Font(17, bold=True)
NOTE = Font(11)
HEADING = Font(13, bold=True)
STRONG = Font(11, bold=True)
ASIDE = Font(10.5, italic=True)
DETAIL = Font(10)
TICK = Font(9)
CUT = Font(9, bold=True)

# Coloured runs along a line, in order and apart: (start, end, colour), in whole points.
Strip = tuple[tuple[int, int, str], ...]


def end_to_end(amounts: Sequence[float], colors: Sequence[str], scale: float) -> Strip:
    runs, start, running = [], 0, 0.0
    for amount, color in zip(amounts, colors, strict=True):
        if amount:
            running += amount
            if (end := round(running * scale)) > start:
                runs.append((start, end, color))
                start = end
    return tuple(runs)


class Tick(NamedTuple):
    """Text under a chart, centred between two points."""

    start: int
    end: int
    text: str
    font: Font = TICK


class Chart(NamedTuple):
    """Upright strips side by side, each with its width, on an axis."""

    columns: tuple[tuple[int, Strip], ...]
    height: int
    ticks: tuple[Tick, ...]  # In order and apart.
    side: tuple[str, str]  # What the bottom and the top stand for.

    @property
    def width(self) -> int:
        return sum(width for width, _ in self.columns)


class Row(NamedTuple):
    """One category in a chart of lying bars."""

    label: str
    bar: Strip
    amount: str


class Look(NamedTuple):
    fill: str
    border: str
    text: str
    muted: str
    pen: float = 1.0
    dashed: bool = False
    stacked: bool = False  # Drawn as a pile of cards.


class Card(NamedTuple):
    """A node, from top to bottom."""

    look: Look
    heading: tuple[str, ...]
    chart: Chart | None = None
    rows: tuple[Row, ...] = ()
    bar: Strip = ()
    strong: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    tooltip: str = ""  # Only where the card could not say it all.


class Link(NamedTuple):
    """The line to a card from its parent, and the pill on it that holds the answer."""

    look: Look  # Its border is the colour of the line too.
    answer: tuple[str, ...]
    aside: str
    width: float
    tooltip: str = ""


class Key(NamedTuple):
    """An entry of the legend: a swatch or a whole scale, between two texts."""

    colors: tuple[str, ...]
    after: str
    before: str = ""


class Picture(NamedTuple):
    """The lists have an entry per card. A parent comes before its children, which keep order."""

    names: list[str]  # A node's number, so that no name comes from a user's text.
    parents: list[int]
    cards: list[Card]
    links: list[Link]  # From the second card on: the first has none.
    title: str
    notes: list[str]
    legend: list[Key]
    theme: Theme
    direction: Direction
