"""A table as a model reads it, with the means to show its values again."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtviz.model import UNSEEN, Ensemble, Feature, Label
from dtviz.model.arrays import Array, Floats
from dtviz.model.features import time_of_day
from dtviz.options.reading import ReadOptions
from dtviz.tables import Column, Encoder, read_chunks


class Rows(NamedTuple):
    """Encoded rows, in which each category that the model does not know has a code of its own.

    Those codes come after the model's. No split lists them, so they go where `UNSEEN` does.
    """

    features: Sequence[Feature]
    matrix: Array
    categories: dict[int, list[Label]]  # By feature that was read: the label of each code.

    def decoded(self, index: int, encoded: Array | None = None) -> Array:
        """One column, or other values of it, as numbers, dates, times or labels."""
        values = np.asarray(self.matrix[:, index] if encoded is None else encoded, np.float64)
        kind = self.features[index].kind
        if kind == "category":
            labels = np.array([*self.categories[index], None], object)
            return np.asarray(labels[np.nan_to_num(values, nan=-1).astype(np.int64)])
        if kind == "time":
            return np.array([None if x != x else time_of_day(x) for x in values.tolist()], object)
        return np.round(values * 1e6).astype("M8[us]") if kind == "date" else values


def read_rows(model: Ensemble, table: Any, options: ReadOptions, also: Iterable[int] = ()) -> Rows:
    """Read the columns that the model uses, and `also` those at these positions."""
    features, used = model.features, model.used_features
    unused = sorted(set(also) - set(used))
    needed = [*used, *unused]
    # The model knows no category of an unused column, so its encoder's warnings are dropped.
    encoder, quiet = Encoder(features, used), Encoder(features, unused)
    ready = encoder.ready_matrix(table) if options.missing is None and not unused else None
    if ready is not None:
        return Rows(features, ready, {})
    codes = {
        index: {label: code for code, label in enumerate(features[index].categories)}
        for index in needed
        if features[index].kind == "category"
    }
    parts = []
    for chunk, matrix in encoder.encode_all(read_chunks(table, options, features, needed)):
        if unused:
            matrix[:, unused] = quiet.encode(chunk)[:, unused]
        for index in codes:
            if (matrix[:, index] == UNSEEN).any():
                column = (quiet if index in unused else encoder).columns(chunk)[index]
                _code_unseen(column, matrix[:, index], codes[index])
        parts.append(matrix)
    matrix = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return Rows(features, matrix, {index: list(labels) for index, labels in codes.items()})


def _code_unseen(column: Column, encoded: Floats, codes: dict[Label, int]) -> None:
    """Replace each `UNSEEN` by its label's place in `codes`, which gains the new labels."""
    rows = np.flatnonzero(encoded == UNSEEN)
    cells = column.raw.cells.coded.codes[rows]
    _, firsts, places = np.unique(cells, return_index=True, return_inverse=True)
    labels = [column.cell(row) for row in rows[firsts].tolist()]
    own = [np.nan if label is None else codes.setdefault(label, len(codes)) for label in labels]
    encoded[rows] = np.array(own)[places]
