"""The comment that opens a generated file: what it predicts, from what, and its caveats."""

import textwrap
from collections.abc import Mapping, Sequence

from dtviz.errors import listing
from dtviz.model import Ensemble, Label
from dtviz.model.checksum import checksum
from dtviz.model.features import readable_mark
from dtviz.version import VERSION
from dtviz.wording.outcomes import costs_remark, reweighting_remark
from dtviz.wording.phrases import plural
from dtviz.writers.code.expressions import ExpressionEmitter
from dtviz.writers.code.inputs import Input

CONSTANT_REMARK = "The prediction is constant: it depends on no input."
NO_NODE_REMARK = "The leaf is -1 where the model's source answers with a blank."

_WIDTH = 92
_MOST_LABELS = 6
_WIDEST_NAME = 30
_FLOAT32_REMARK = (
    "The model's source compares in float32. Each threshold here is the double that decides just "
    "as the source does, and a comment gives its short form."
)


def header_lines(
    syntax: ExpressionEmitter,
    classes: Sequence[Label],
    usage: Sequence[str],
    inputs: Mapping[str, Input],
    remarks: Sequence[str],
) -> list[str]:
    """The text of the comment. `inputs` are keyed by the name under which a caller gives them."""
    model = syntax.model
    what = repr(model.target) if model.target else "a class" if classes else "a number"
    choices = f": {listing(classes, _MOST_LABELS)}" if classes else ""
    lines = [
        *_paragraph(f"Predicts {what}{choices}."),
        *_paragraph(f"Written by dtviz {VERSION} from {_origin(model)}."),
        f"Model checksum: {checksum(model)}",
        "",
        *(f"    {line}" for line in usage),
    ]
    if inputs:
        width = min(max(map(len, inputs)), _WIDEST_NAME)
        lines += ["", "Inputs:", ""]
        lines += [f"    {name:{width}}  {_describe(syntax, name, inputs[name])}" for name in inputs]
    if any(column.feature.precision == "float32" for column in inputs.values()):
        remarks = [*remarks, _FLOAT32_REMARK]
    notes = [f"Note: {note}" for note in model.notes]
    for text in (" ".join(remarks), reweighting_remark(model), costs_remark(model), *notes):
        lines += ["", *_paragraph(text)] if text else []
    return lines


def _origin(model: Ensemble) -> str:
    size = plural(len(model.trees), "tree")
    if len(model.trees) == 1:
        size = f"a tree of {plural(model.trees[0].n_leaves, 'leaf', 'leaves')}"
    return f"{size} ({model.source})" if model.source else size


def _describe(syntax: ExpressionEmitter, name: str, column: Input) -> str:
    categories = listing((spellings[0] for spellings in column.spellings), _MOST_LABELS)
    text = {
        "number": "number",
        "date": syntax.date_words,
        "time": syntax.time_words,
        "boolean": f"{syntax.true} or {syntax.false}",
        "code": f"number: {categories}",
        "text": f"text: {categories}",
        "mixed": f"text or number: {categories}",
    }[column.type]
    if column.missing_marks:
        marks = dict.fromkeys(readable_mark(column.feature, mark) for mark in column.missing_marks)
        text += f"; missing if {listing(marks, _MOST_LABELS)}"
    own_name = column.feature.name
    return text if own_name.lower() in name.lower() else f"{own_name!r}, {text}"


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False) if len(text) > _WIDTH else [text]
