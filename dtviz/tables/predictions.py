"""A table of predictions, with some of the input's columns, made a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence

from dtviz.model import Ensemble, predict
from dtviz.tables.cells import ArrayCells, Cells, CodedCells
from dtviz.tables.column import Column
from dtviz.tables.encoding import Encoder
from dtviz.tables.source import Source
from dtviz.tables.table import Table, make_table


def predict_chunks(
    model: Ensemble, chunks: Iterable[Table], proba: bool, keep: Sequence[str] | None
) -> Iterator[list[Column]]:
    """`keep` names the columns to copy, or is None for all."""
    for chunk, matrix in Encoder(model.features, model.used_features).encode_all(chunks):
        answers: dict[str, Cells] = {}
        if model.classes:
            answers["prediction"] = CodedCells(model.classes, predict.class_indices(model, matrix))
        else:
            answers["prediction"] = ArrayCells(predict.predict(model, matrix))
        if proba:
            shares = zip(model.classes, predict.probabilities(model, matrix).T, strict=True)
            answers |= {f"probability_{label}": ArrayCells(share) for label, share in shares}
        kept = chunk.columns if keep is None else map(chunk.column, keep)
        yield [*kept, *make_table(list(answers), list(answers.values()), Source()).columns]
