"""What a comparison found, and how it is put to people."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from dtviz.wording.phrases import one_line, plural

_MOST_COLUMNS = 30


class Disagreement(NamedTuple):
    row: dict[str, Any]  # Raw values by column, with None for missing.
    ours: str
    theirs: str


@dataclass(frozen=True, repr=False)
class Verification:
    """True where the two agree on every row that was compared."""

    n_rows: int
    n_disagreements: int
    disagreements: tuple[Disagreement, ...]  # The first few.
    n_skipped: int = 0  # Probes that the source refuses, so a value in each was replaced.
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.n_disagreements == 0

    def __str__(self) -> str:
        rows = plural(self.n_rows, "probe row")
        lines = [
            f"The predictions agree on all {rows}."
            if self
            else f"The predictions differ on {self.n_disagreements:,} of {rows}."
        ]
        for row, ours, theirs in self.disagreements:
            cells = [f"{name}={value!r}" for name, value in row.items()]
            if len(cells) > _MOST_COLUMNS:
                cells[_MOST_COLUMNS:] = [f"and {len(cells) - _MOST_COLUMNS:,} more"]
            lines += ["", f"  {', '.join(cells)}", f"    model: {ours}", f"    other: {theirs}"]
        if self.disagreements and self.notes:
            lines.append("")
        return "\n".join(map(one_line, [*lines, *self.notes]))

    __repr__ = __str__
