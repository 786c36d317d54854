"""What a fit says about itself."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dtviz.learn.columns import EQUALS_TARGET
from dtviz.learn.fidelity import Closeness, Fidelity
from dtviz.learn.pruning import Curve
from dtviz.wording.phrases import number_text, one_line, plural

if TYPE_CHECKING:
    import pandas as pd


def left_out_lines(left_out: Mapping[str, str]) -> list[str]:
    identifiers = [f"{name} ({why})" for name, why in left_out.items() if why != EQUALS_TARGET]
    copies = [name for name, why in left_out.items() if why == EQUALS_TARGET]
    return [
        one_line(f"Left out as {what}: {', '.join(columns)}. Name them in features to use them.")
        for what, columns in [("identifiers", identifiers), ("copies of the target", copies)]
        if columns
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Scores are accuracy or R², weighted where the rows are.

    The pickles of release 0.1.0 name this class and hold its fields, so neither may be moved or
    renamed, and a field that is added needs a default.
    """

    task: str
    task_reason: str
    rows: int
    columns: int
    weighted: bool
    left_out: Mapping[str, str]  # Each column that seemed to be no feature, and why.
    rows_without_target: int
    rows_without_weight: int
    notes: tuple[str, ...]
    leaves: int
    depth: int
    size_reason: str
    baseline: float  # The accuracy, or the RMSE, of giving every row the same answer.
    training: float
    curve: Curve | None  # Only where cross-validation chose the size.
    # For classes. With more than two, AUC is the mean of each class against the rest.
    training_auc: float | None = None
    training_log_loss: float | None = None
    held_out_auc: float | None = None
    held_out_log_loss: float | None = None
    # Only for a distilled tree, whose other scores are against its model's answers too.
    closeness: Fidelity | None = None

    @property
    def held_out(self) -> float | None:
        return None if self.curve is None else float(self.curve.held_out[self.curve.chosen])

    @property
    def fidelity(self) -> float | None:
        """A distilled tree's R² against its model's output, on held-out rows."""
        return None if self.closeness is None else self.closeness.r2

    @property
    def fidelity_by_size(self) -> "pd.DataFrame | None":
        """The same, and more, for each smaller `max_leaves`."""
        return None if self.closeness is None else self.closeness.by_size

    def to_plain(self) -> dict[str, Any]:
        """The fields as dicts, lists, numbers and text, for a pickle that names no class."""
        plain: dict[str, Any] = _plain(self)
        return plain

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Report":
        """The reverse of `to_plain`. Fields that a later release has added are ignored."""
        values = _fields_of(cls, plain)
        values["notes"] = tuple(values["notes"])
        if values["curve"] is not None:
            curve = _fields_of(Curve, values["curve"])
            curve |= {name: np.array(x) for name, x in curve.items() if isinstance(x, list)}
            values["curve"] = Curve(**curve)
        if values.get("closeness") is not None:
            fidelity = _fields_of(Fidelity, values["closeness"])
            sizes = (Closeness(**_fields_of(Closeness, size)) for size in fidelity.pop("sizes"))
            values["closeness"] = Fidelity(**fidelity, sizes=tuple(sizes))
        return cls(**values)

    def __repr__(self) -> str:
        lines = [
            f"Task: {self.task}, because {self.task_reason}.",
            f"Table: {plural(self.rows, 'row')}, {plural(self.columns, 'column')} to learn from.",
            *self.notes,
        ]
        if self.rows_without_target:
            lines.append(f"Dropped {plural(self.rows_without_target, 'row')} with no target.")
        if self.rows_without_weight:
            lines.append(f"Dropped {plural(self.rows_without_weight, 'row')} with a weight of 0.")
        lines += left_out_lines(self.left_out)
        size = f"{plural(self.leaves, 'leaf', 'leaves')}, depth {self.depth}"
        lines.append(f"Tree: {size}; {self.size_reason}.")
        lines += self._quality() if self.closeness is None else str(self.closeness).splitlines()
        return "\n".join(map(one_line, lines))

    def _quality(self) -> list[str]:
        by_classes = self.task == "classification"
        measure = ("weighted " if self.weighted else "") + ("accuracy" if by_classes else "R²")

        def figures(score: float, auc: float | None, loss: float | None, error: str = "") -> str:
            if by_classes:
                others = {"AUC": auc, "log loss": loss}
                known = [f"{name} {x:.3f}" for name, x in others.items() if x is not None]
                return ", ".join([f"{score:.3f}{error}", *known])
            rmse = self.baseline * math.sqrt(max(1 - score, 0))
            return f"{score:.3f}{error}, RMSE {number_text(rmse)}"

        training = figures(self.training, self.training_auc, self.training_log_loss)
        lines = [f"Training {measure}: {training} (optimistic: the tree saw these rows)."]
        if self.curve is not None and self.held_out is not None:
            error = f" ± {self.curve.standard_error[self.curve.chosen]:.3f}"
            method = f"{self.curve.folds}-fold cross-validation"
            held_out = figures(self.held_out, self.held_out_auc, self.held_out_log_loss, error)
            lines.insert(0, f"Held-out {measure}: {held_out} ({method}).")
        else:
            lines.append(
                "No rows were held out. To measure that, use cross_validate or dtviz score."
            )
        if by_classes:
            lines.append(f"Always answering the commonest class scores {self.baseline:.3f}.")
        return lines


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _fields_of(cls: Any, plain: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: plain[field.name] for field in fields(cls) if field.name in plain}
