"""A model as indented text: each branch's condition, prediction and counts."""

from itertools import pairwise
from typing import Any

from dtviz.model import Ensemble, Tree
from dtviz.model.conditions import Branches
from dtviz.model.features import label_text
from dtviz.model.selection import check_node, chosen_trees
from dtviz.options.pictures import PictureOptions
from dtviz.wording.conditions import Wording, conjunction
from dtviz.wording.outcomes import (
    class_names,
    outcome_texts,
    remarks,
    tree_title,
    value_name,
    value_speller,
)
from dtviz.wording.phrases import one_line, plural, rate_text
from dtviz.wording.summaries import NodeSummary, Sample, summarize
from dtviz.writers.tree_view import TreeView, tree_viewer

_MOST_CLASSES_COUNTED = 6
# Past this the level is given as a number, or a long chain would be mostly margin.
_DEEPEST_INDENT = 100
# What stands before a child's line, and what stands below that in the lines of its subtree.
_NOT_LAST, _LAST = ("├── ", "│   "), ("└── ", "    ")


def write_text(
    model: Ensemble,
    *,
    depth: int | None = None,
    root: int | None = None,
    tree: int | None = None,
    node_ids: bool = False,
    rates: bool | None = None,
    data: Any = None,
    data_target: Any = None,
) -> str:
    """Every node of every tree, unless `tree`, `root` or `depth` picks a part."""
    depth = PictureOptions(depth=depth, data=data, data_target=data_target).depth
    view_of = tree_viewer(model, rates, data, data_target)
    lines: list[str] = []
    for index in chosen_trees(model, tree):
        view = view_of(model.trees[index])
        lines = lines or [_heading(view), *remarks(model, shows_rates=view.event is not None)]
        if len(model.trees) > 1:
            lines += ["", tree_title(model, index)]
        lines += view.data.notes if view.data else ()
        lines += _tree_lines(view, check_node(view.tree, root), depth, node_ids)
    return "\n".join([*map(one_line, lines), ""])


def _lists_counts(model: Ensemble, tree: Tree) -> bool:
    return tree.counts is not None and 1 < len(model.classes) <= _MOST_CLASSES_COUNTED


def _heading(view: TreeView) -> str:
    model = view.model
    heading = f"Predicting {model.target or ('a class' if model.classes else 'a number')}"
    if view.event is not None:
        by_weight = " by weight" * view.has_row_weights
        return f"{heading} (rate of {class_names(model)[view.event]}{by_weight})"
    if _lists_counts(model, view.trained) or _lists_counts(model, view.tree):
        heading += f" (rows of {' / '.join(map(label_text, model.classes))})"
    return heading


def _tree_lines(view: TreeView, root: int, depth: int | None, node_ids: bool) -> list[str]:
    model, tree = view.model, view.trained
    branches, wording = Branches(model, tree), Wording(model)
    outcomes, figures = outcome_texts(model, tree), _figures(view)
    above = [dict(branches[node])[child] for node, child in pairwise(tree.path_to(root))]
    heading = conjunction(list(map(wording.sentence, above))) or "all rows"

    lines = []
    # Each entry is a node, its level, its line so far, and the margin of its children's lines.
    pending = [(root, 0, heading, "")]
    while pending:
        node, level, line, margin = pending.pop()
        if node_ids:
            line += f" [node {node}]"
        if not tree.children[node]:
            lines.append(f"{line} → {outcomes[node]}{figures[node]}")
        elif level == depth:
            outcome = outcomes[node] and f" → {outcomes[node]}"
            hidden = plural(tree.sizes.item(node) - 1, "more node")
            lines.append(f"{line}{outcome}{figures[node]} … {hidden} under node {node}")
        else:
            lines.append(line + figures[node])
            if level >= _DEEPEST_INDENT:
                margin = f"{margin[: 4 * _DEEPEST_INDENT]}(level {level + 1}) "
            for child, condition in reversed(branches[node]):
                if child >= 0:
                    joint, below = _LAST if child == tree.children[node][-1] else _NOT_LAST
                    line = f"{margin}{joint}{wording.sentence(condition)}"
                    pending.append((child, level + 1, line, margin + below))
    return lines


def _figures(view: TreeView) -> list[str]:
    """By node, in brackets, what is known of its training rows and then of the given table's."""
    model, nodes = view.model, range(view.tree.n_nodes)
    summaries = view.summaries(nodes)
    if view.event is not None:
        name = class_names(model)[view.event]
        trained = [_rate_text(summary.training, name) for summary in summaries]
        given = [_rate_text(summary.data, name) for summary in summaries]
    elif view.data:
        trained = _count_texts(model, view.trained, summarize(model, view.trained, nodes))
        given, spell = _count_texts(model, view.tree, summaries), value_speller(model)
        for node, summary in enumerate(summaries):
            if summary.data and summary.data.mean is not None:
                given[node] = f"mean {spell(summary.data.mean)}, {given[node]}"
            if summary.data and summary.value and view.tree.children[node]:
                trained[node] = _listed(
                    f"{value_name(model)} {spell(summary.value[0])}", trained[node]
                )
    else:
        trained, given = _count_texts(model, view.tree, summaries), [""] * len(nodes)
    texts = (
        f"{own}; data: {other}".removeprefix("; ") if other else own
        for own, other in zip(trained, given, strict=True)
    )
    return [text and f" ({text})" for text in texts]


def _count_texts(model: Ensemble, tree: Tree, summaries: list[NodeSummary]) -> list[str]:
    lists_counts, texts = _lists_counts(model, tree), []
    for summary, children in zip(summaries, tree.children, strict=True):
        if lists_counts and summary.counts:
            text = summary.counts_text()
        elif model.values_are_answers and not children and summary.has_errors:
            text = f"{summary.correct_text()} {'row' if summary.rows == 1 else 'rows'}"
        elif model.distilled and model.classes and not children:
            text = _listed(summary.confidence_text(), summary.rows_text())
        else:
            text = summary.rows_text()
        texts.append(text if summary.weight is None else _listed(text, summary.weight_text()))
    return texts


def _rate_text(sample: Sample | None, event: str) -> str:
    """For example "17% bad, 559 rows, 8.1% of all"."""
    if sample is None:
        return ""
    return _listed(
        "" if sample.mean is None else f"{rate_text(sample.mean)} {event}",
        "" if sample.rows is None else plural(sample.rows, "row"),
        f"{rate_text(sample.share)} of all" if sample.share else "",
    )


def _listed(*texts: str) -> str:
    return ", ".join(filter(None, texts))
