"""Match two models' names, which differ where one was renamed as it was loaded."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dtviz.errors import listing
from dtviz.model import Ensemble, Label
from dtviz.verification.probes import unseen_category

if TYPE_CHECKING:
    import pandas as pd


class Naming:
    """Translates between a model's names and another's. Whatever is not listed is the same."""

    def __init__(self, model: Ensemble, other: Ensemble, other_is_source: bool) -> None:
        self.notes: list[str] = []
        ours, theirs = ([each.name for each in side.features] for side in (model, other))
        kinds = [[each.kind for each in side.features] for side in (model, other)]
        self._columns = self._by_position("columns", ours, theirs) if kinds[0] == kinds[1] else {}

        # Between two files, a label that differs is a finding, unless the other is a bare code.
        self.classes: dict[Label, Label] = {}
        if other_is_source or _are_codes(model.classes) or _are_codes(other.classes):
            self.classes = self._by_position("classes", other.classes, model.classes)
        if not self.classes and set(model.classes) != set(other.classes):
            self.notes.append(
                f"The classes differ: {listing(model.classes)} against {listing(other.classes)}."
            )

        self._categories: dict[str, dict[Any, Any]] = {}
        by_name = {each.name: each for each in other.features}
        for feature in model.features:
            twin = by_name.get(self._columns.get(feature.name, feature.name))
            if twin and (other_is_source or twin.rounding != feature.rounding):
                what = f"categories of {feature.name!r}"
                # Names may also be given for codes that no split mentions. Those come last.
                count = len(feature.categories if twin.rounding == "none" else twin.categories)
                if pairs := self._by_position(what, feature.categories[:count], twin.categories):
                    rest = (*feature.categories[count:], unseen_category(feature))
                    unseen = dict.fromkeys(rest, unseen_category(twin))
                    self._categories[feature.name] = pairs | unseen

    def _by_position(
        self, what: str, first: Sequence[Any], second: Sequence[Any]
    ) -> dict[Any, Any]:
        """Pair up two lists if one is the other with some names changed, and none moved."""
        shared = set(first) & set(second)
        pairs = dict(zip(first, second, strict=False))
        renamed = len(first) == len(second) > len(shared)
        if not renamed or any(pairs[name] != name for name in shared):
            return {}
        self.notes.append(f"The {what} have other names, so they were matched in order.")
        return pairs

    def to_other(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        return _translated(rows, self._categories).rename(columns=self._columns)

    def from_other(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        categories = {name: _inverse(pairs) for name, pairs in self._categories.items()}
        return _translated(rows.rename(columns=_inverse(self._columns)), categories)


def _are_codes(classes: Sequence[Label]) -> bool:
    return list(classes) == list(range(len(classes)))


def _inverse(pairs: dict[Any, Any]) -> dict[Any, Any]:
    return {new: old for old, new in pairs.items()}


def _translated(rows: "pd.DataFrame", categories: dict[str, dict[Any, Any]]) -> "pd.DataFrame":
    import pandas as pd

    rows = rows.copy(deep=False)
    for name, pairs in categories.items():
        cells = [None if cell is None else pairs.get(cell, cell) for cell in rows[name]]
        rows[name] = pd.Series(cells, rows.index, object)
    return rows
