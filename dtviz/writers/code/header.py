"""The comment that opens a generated file: what it predicts, from what, and its caveats."""

import textwrap
from collections.abc import Iterable, Sequence

from dtviz.errors import listing
from dtviz.model import Ensemble, Label
from dtviz.wording.phrases import plural
from dtviz.writers.code.inputs import Input
from dtviz.writers.code.literals import comment_text
from dtviz.writers.code.syntax import Syntax

_WIDTH = 92
_MOST_LABELS = 6
_FLOAT32_REMARK = (
    "The model's source compares in float32, and each threshold here is the double that decides "
    "just as it does."
)


def header_lines(
    model: Ensemble,
    classes: Sequence[Label],
    usage: str,
    inputs: Iterable[Input],
    syntax: Syntax,
    remarks: Iterable[str],
) -> list[str]:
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
        lines += [f"    {c.identifier:{width}}  {_describe(c, syntax)}" for c in columns]
    if any(column.feature.precision == "float32" for column in columns):
        remarks = [*remarks, _FLOAT32_REMARK]
    for text in (" ".join(remarks), *(f"Note: {note}" for note in model.notes)):
        lines += ["", *_paragraph(text)] if text else []
    return [comment_text(line) for line in lines]


def _describe(column: Input, syntax: Syntax) -> str:
    type = {
        "number": "number",
        "date": syntax.date_words,
        "flag": " or ".join(reversed(syntax.flags)),
        "code": f"number: {listing(column.feature.categories, _MOST_LABELS)}",
        "text": f"text: {listing(column.categories, _MOST_LABELS)}",
    }[column.type]
    name = column.feature.name
    return type if name.lower() in column.identifier.lower() else f"{name!r}, {type}"


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False) if len(text) > _WIDTH else [text]
