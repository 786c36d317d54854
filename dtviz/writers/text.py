"""A model as indented text: each branch's condition, prediction and counts."""

from itertools import pairwise

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.conditions import Branches
from dtviz.model.ensemble import node_classes
from dtviz.model.outcomes import combination_text, outcome_texts
from dtviz.model.selection import check_node, check_whole, chosen_trees
from dtviz.model.wording import (
    Wording,
    count_text,
    label_text,
    number_text,
    one_line,
    plural,
    tree_title,
)

_MOST_CLASSES_COUNTED = 6
# Past this the level is given as a number, or a long chain would be mostly margin.
_DEEPEST_INDENT = 100


def write_text(
    model: Ensemble,
    *,
    depth: int | None = None,
    root: int | None = None,
    tree: int | None = None,
    node_ids: bool = False,
) -> str:
    """Every node of every tree, unless `tree`, `root` or `depth` picks a part."""
    if depth is not None:
        check_whole("depth", depth)
    lines = [_heading(model), combination_text(model), *(f"Note: {note}" for note in model.notes)]
    lines = [line for line in lines if line]
    for index in chosen_trees(model, tree):
        if len(model.trees) > 1:
            lines += ["", tree_title(model, index)]
        member = model.trees[index]
        lines += _tree_lines(model, member, check_node(member, root), depth, node_ids)
    if not "".join(lines).isprintable():
        lines = list(map(one_line, lines))
    return "\n".join(lines) + "\n"


def _lists_counts(model: Ensemble, tree: Tree) -> bool:
    return tree.counts is not None and 1 < len(model.classes) <= _MOST_CLASSES_COUNTED


def _heading(model: Ensemble) -> str:
    heading = f"Predicting {model.target or ('a class' if model.classes else 'a number')}"
    if _lists_counts(model, model.trees[0]):
        heading += f" (rows of {' / '.join(map(label_text, model.classes))})"
    return heading


def _tree_lines(
    model: Ensemble, tree: Tree, root: int, depth: int | None, node_ids: bool
) -> list[str]:
    branches, sentence = Branches(model, tree), Wording(model, tree).sentence
    outcomes, figures = outcome_texts(model, tree), _figures(model, tree)
    path = tree.path_to(root)
    start = " and ".join(
        sentence(condition)
        for node, following in pairwise(path)
        for child, condition in branches[node]
        if child == following
    )
    lines = []
    children = tree.children
    pending = [(root, 0, start or "all rows", "")]
    while pending:
        node, level, line, margin = pending.pop()
        if node_ids:
            line += f" [node {node}]"
        last = children[node] and children[node][-1]
        if not last:
            lines.append(f"{line} → {outcomes[node]}{figures[node]}")
        elif level == depth:
            outcome = f" → {outcomes[node]}" if outcomes[node] else ""
            hidden = plural(int(tree.sizes[node]) - 1, "more node")
            lines.append(f"{line}{outcome}{figures[node]} … {hidden} under node {node}")
        else:
            lines.append(line + figures[node])
            if level >= _DEEPEST_INDENT:
                margin = f"{margin[: 4 * _DEEPEST_INDENT]}(level {level + 1}) "
            for child, condition in reversed(branches[node]):
                if child == last:
                    pending.append(
                        (child, level + 1, f"{margin}└── {sentence(condition)}", margin + "    ")
                    )
                elif child >= 0:
                    pending.append(
                        (child, level + 1, f"{margin}├── {sentence(condition)}", margin + "│   ")
                    )
    return lines


def _figures(model: Ensemble, tree: Tree) -> list[str]:
    """By node, what is known of its training rows, in brackets."""
    texts = [""] * tree.n_nodes
    if tree.counts is not None and _lists_counts(model, tree):
        if (tree.counts % 1 == 0).all() and tree.weight is None and tree.counts.max() < 2**53:
            pattern = f" ({' / '.join(['%d'] * len(model.classes))})"
            return [
                pattern % counts for counts in zip(*tree.counts.astype(int).T.tolist(), strict=True)
            ]
        for node in np.flatnonzero(~np.isnan(tree.counts[:, 0])).tolist():
            texts[node] = " / ".join(map(count_text, tree.counts[node].tolist()))
    if tree.rows is not None:
        texts = [
            text or (plural(rows, "row") if rows == rows else "")
            for text, rows in zip(texts, tree.rows.tolist(), strict=True)
        ]
        if tree.counts is not None and not _lists_counts(model, tree) and model.values_are_answers:
            right = tree.counts[np.arange(tree.n_nodes), node_classes(tree)]
            for node in np.flatnonzero((tree.n_children == 0) & (right < tree.rows)).tolist():
                texts[node] = f"{count_text(right[node])} of {texts[node]}"
    if tree.weight is not None:
        for node in np.flatnonzero(~np.isnan(tree.weight)).tolist():
            texts[node] = f"{texts[node]}, weight {number_text(tree.weight[node])}".lstrip(", ")
    return [text and f" ({text})" for text in texts]
