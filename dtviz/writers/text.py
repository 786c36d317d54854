"""A model as indented text: each branch's condition, prediction and counts."""

from itertools import pairwise

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.conditions import Branches
from dtviz.model.ensemble import node_classes
from dtviz.model.features import label_text
from dtviz.model.selection import check_node, check_whole, chosen_trees
from dtviz.wording.conditions import Wording, conjunction
from dtviz.wording.outcomes import outcome_texts, remarks, tree_title
from dtviz.wording.phrases import count_text, known, number_text, one_line, plural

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
) -> str:
    """Every node of every tree, unless `tree`, `root` or `depth` picks a part."""
    if depth is not None:
        check_whole("depth", depth)
    lines = [_heading(model), *remarks(model)]
    for index in chosen_trees(model, tree):
        if len(model.trees) > 1:
            lines += ["", tree_title(model, index)]
        member = model.trees[index]
        lines += _tree_lines(model, member, check_node(member, root), depth, node_ids)
    return "\n".join([*map(one_line, lines), ""])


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
    branches, wording = Branches(model, tree), Wording(model)
    outcomes, figures = outcome_texts(model, tree), _figures(model, tree)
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


def _figures(model: Ensemble, tree: Tree) -> list[str]:
    """By node, what is known of its training rows, in brackets."""
    texts = [""] * tree.n_nodes
    if tree.rows is not None:
        texts = [plural(rows, "row") if known(rows) else "" for rows in tree.rows.tolist()]
    if tree.counts is not None and _lists_counts(model, tree):
        for node, counts in enumerate(tree.counts.tolist()):
            if known(counts[0]):
                texts[node] = " / ".join(map(count_text, counts))
    elif tree.counts is not None and tree.rows is not None and model.values_are_answers:
        right = tree.counts[np.arange(tree.n_nodes), node_classes(tree)]
        for node in np.flatnonzero((tree.n_children == 0) & (right < tree.rows)).tolist():
            texts[node] = f"{count_text(right[node])} of {texts[node]}"
    if tree.weight is not None:
        for node in np.flatnonzero(~np.isnan(tree.weight)).tolist():
            texts[node] = f"{texts[node]}, weight {number_text(tree.weight[node])}".lstrip(", ")
    return [text and f" ({text})" for text in texts]
