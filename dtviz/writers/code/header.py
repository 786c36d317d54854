"""The comment that opens a generated file: what it predicts, from what, and its caveats."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from dtviz.errors import listing
from dtviz.model import Ensemble, Label
from dtviz.model.wording import plural
from dtviz.writers.code.inputs import Input, Type
from dtviz.writers.code.literals import comment_text

_WIDTH = 92
_MOST_LABELS = 6


def header_lines(
    model: Ensemble,
    classes: Sequence[Label],
    usage: str,
    inputs: Iterable[Input],
    types: Mapping[Type, str],
    remarks: Iterable[str],
) -> list[str]:
    """`types` says in words how to give each type of input."""
    what = repr(model.target) if model.target else "a class" if classes else "a number"
    choices = f": {listing(classes, _MOST_LABELS)}" if classes else ""
    size = plural(len(model.trees), "tree")
    if len(model.trees) == 1:
        size = f"a tree of {plural(model.trees[0].n_leaves, 'leaf', 'leaves')}"
    source = f" ({model.source})" if model.source else ""
    lines = [
        *_paragraph(f"Predicts {what}{choices}."),
        *_paragraph(f"Written by dtviz from {size}{source}."),
        "",
        *(f"    {line}" for line in usage.splitlines()),
    ]
    if columns := list(inputs):
        width = min(max(len(column.identifier) for column in columns), 30)
        lines += ["", "Inputs:", ""]
        lines += [f"    {c.identifier:{width}}  {_describe(c, types[c.type])}" for c in columns]
    for text in (" ".join(remarks), *(f"Note: {note}" for note in model.notes)):
        lines += ["", *_paragraph(text)] if text else []
    return [comment_text(line) for line in lines]


def _describe(column: Input, type: str) -> str:
    if column.categories and column.type != "flag":
        categories = column.feature.categories if column.type == "code" else column.categories
        type += f": {listing(categories, _MOST_LABELS)}"
    name = column.feature.name
    return type if name.lower() in column.identifier.lower() else f"{name!r}, {type}"


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False)
