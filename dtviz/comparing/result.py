"""What `compare` found, and how it is put to people."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dtviz.api import Model
from dtviz.comparing.splits import SplitChange
from dtviz.model import Label
from dtviz.model.arrays import Array, Bools, Floats
from dtviz.model.features import label_text
from dtviz.wording.phrases import number_text, one_line, plural, rate_text

if TYPE_CHECKING:
    import pandas as pd

_QUANTILES = (0.5, 0.9, 0.99)
_MOST_CLASSES_IN_A_GRID = 8
_MOST_LINES = 15  # Of splits, and of moves between classes.


@dataclass(frozen=True, eq=False, repr=False)
class Movement:
    """How far the numbers or the probabilities move, in the rows that both models answer."""

    what: str  # In words, such as "The probability of Yes".
    differences: Floats  # By row: new less old. NaN where a model gives no answer.
    moved: Bools  # By row: the difference is at least `min_change`.
    mean: float
    mean_size: float  # This and the two below ignore the direction.
    quantiles: dict[float, float]
    largest: float
    largest_row: int  # Its position in the table, from 0.

    @classmethod
    def of(cls, what: str, differences: Floats, min_change: float) -> "Movement":
        sizes = np.abs(differences)
        return cls(
            what,
            differences,
            moved=(sizes > 0) & (sizes >= min_change),
            mean=float(np.nanmean(differences)),
            mean_size=float(np.nanmean(sizes)),
            quantiles=dict(
                zip(_QUANTILES, np.nanquantile(sizes, _QUANTILES).tolist(), strict=True)
            ),
            largest=float(np.nanmax(sizes)),
            largest_row=int(np.nanargmax(sizes)),
        )

    @property
    def n_moved(self) -> int:
        return int(np.count_nonzero(self.moved))

    def __str__(self) -> str:
        if not self.largest:
            return f"{self.what} moves in no row."
        bounds = [f"{q:.0%} within {number_text(x, 3)}" for q, x in self.quantiles.items()]
        lines = [
            f"{self.what} moves in {plural(self.n_moved, 'row')}. Over all rows:",
            f"  mean move     {number_text(self.mean_size, 3)}",
            f"  quantiles     {', '.join(bounds)}",
            f"  largest move  {number_text(self.largest, 3)}, in row {self.largest_row + 1:,}",
        ]
        if self.mean != self.mean_size:
            lines.append(f"  net change    {'+' * (self.mean > 0)}{number_text(self.mean, 3)}")
        return "\n".join(map(one_line, lines))

    __repr__ = __str__


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How a new model's answers differ from an old one's, on the rows of one table."""

    classes: tuple[Label, ...]  # Those of both models. Empty for regression.
    old: Array  # By row: the class or the number, with None or NaN for no answer.
    new: Array
    changed: Bools  # By row: the class or the number is another.
    movement: Movement
    splits: tuple[SplitChange, ...] | None  # None unless both models are single trees.
    tree: Model | None  # Where the changes lie. None if nothing changes.
    identical: bool  # The models agree on this table, and on rows that probe every split.
    notes: tuple[str, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.changed)

    @property
    def n_changed(self) -> int:
        return int(np.count_nonzero(self.changed))

    @property
    def share_changed(self) -> float:
        return self.n_changed / self.n_rows

    @property
    def transitions(self) -> "pd.DataFrame | None":
        """How many rows go from each old class (the index) to each new one. None for regression."""
        import pandas as pd

        if not self.classes:
            return None
        labels, counts = self._counts()
        index, columns = (pd.Index(np.array(labels, object), name=name) for name in ("old", "new"))
        return pd.DataFrame(counts, index, columns)

    def _counts(self) -> tuple[list[Label | None], Array]:
        """The classes, with None if some row gets no answer, and the rows of each pair of them."""
        positions = {label: at for at, label in enumerate((*self.classes, None))}
        old, new = ([positions[x] for x in side.tolist()] for side in (self.old, self.new))
        counts = np.zeros((len(positions), len(positions)), np.int64)
        np.add.at(counts, (old, new), 1)
        size = len(self.classes) + bool(counts[-1].any() or counts[:, -1].any())
        return list(positions)[:size], counts[:size, :size]

    def __str__(self) -> str:
        parts = [[self._headline(), *self.notes]]
        if self.classes and self.n_changed:
            parts.append(self._transition_lines())
        if self.n_changed or self.movement.largest:
            parts.append(str(self.movement).splitlines())
        if self.splits is not None and not self.identical:
            parts.append(_split_lines(self.splits))
        if self.tree is not None:
            # Its own heading would speak of predicting, and its note says what it shows.
            lines = str(self.tree).splitlines()[1:]
            parts.append([lines[0].removeprefix("Note: "), *lines[1:]])
        return "\n\n".join("\n".join(map(one_line, lines)) for lines in parts)

    __repr__ = __str__

    def _headline(self) -> str:
        rows = plural(self.n_rows, "row")
        if self.identical:
            return f"The models are identical: they agree on {rows} and on probes of every split."
        if self.n_changed:
            share = rate_text(self.share_changed)
            return f"The answer changes for {self.n_changed:,} of {rows} ({share})."
        if self.movement.n_moved:
            return f"No class changes in {rows}, but probabilities do."
        return f"No answer changes in {rows}, but the models are not identical: see verify."

    def _transition_lines(self) -> list[str]:
        labels, counts = self._counts()
        names = ["no answer" if x is None else one_line(label_text(x)) for x in labels]
        if len(names) > _MOST_CLASSES_IN_A_GRID:
            moves = sorted(zip(*np.nonzero(counts), strict=True), key=lambda pair: -counts[pair])
            return _first_lines(
                [
                    f"  {names[old]} → {names[new]}: {plural(counts[old, new], 'row')}"
                    for old, new in moves
                    if old != new
                ]
            )
        cells = [["", *(f"to {name}" for name in names)]]
        for name, row in zip(names, counts.tolist(), strict=True):
            cells.append([f"from {name}", *(f"{count:,}" for count in row)])
        first, *widths = (max(map(len, column)) + 2 for column in zip(*cells, strict=True))
        return [
            f"  {name:<{first - 2}}" + "".join(map(str.rjust, row, widths)) for name, *row in cells
        ]


def _split_lines(splits: tuple[SplitChange, ...]) -> list[str]:
    if not splits:
        return ["The two trees have the same splits."]
    heading = f"{plural(len(splits), 'split differs', 'splits differ')}:"
    return [heading, *_first_lines([f"  {split}" for split in splits])]


def _first_lines(lines: list[str]) -> list[str]:
    n_more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"  and {n_more:,} more"] if n_more > 1 else lines
