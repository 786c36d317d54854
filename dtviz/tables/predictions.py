"""A table of predictions, with some of the input's columns, made a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence

from dtviz.model import Ensemble, predict
from dtviz.tables.cells import ArrayCells, Cells, CodedCells
from dtviz.tables.column import Column
from dtviz.tables.encoding import Encoder
from dtviz.tables.source import Source
from dtviz.tables.table import Table, make_table


def leaf_column(others: Iterable[str]) -> str:
    """The name of the column of node numbers: "leaf", unless another column has that name."""
    name, taken = "leaf", {other.lower() for other in others}
    while name in taken:
        name += "_id"
    return name


def predict_chunks(
    model: Ensemble,
    chunks: Iterable[Table],
    proba: bool,
    keep: Sequence[str] | None,
    leaf: bool = False,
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
        kept = chunk.columns if keep is None else list(map(chunk.column, keep))
        if leaf:
            name = leaf_column(column.name for column in kept)
            for index, ends in enumerate(predict.end_nodes(model, matrix).T):
                answers[f"{name}_{index}" if len(model.trees) > 1 else name] = ArrayCells(ends)
        yield [*kept, *make_table(list(answers), list(answers.values()), Source()).columns]
