"""A model as indented text: each branch's condition, prediction and counts."""

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.ensemble import node_classes
from dtviz.model.features import label_text
from dtviz.model.selection import check_node, check_whole, chosen_trees
from dtviz.wording.conditions import branch_sentences
from dtviz.wording.outcomes import outcome_texts, remarks, tree_title
from dtviz.wording.phrases import count_text, number_text, one_line, plural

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
    sentences = branch_sentences(model, tree)
    outcomes, figures = outcome_texts(model, tree), _figures(model, tree)
    sentences[root] = " and ".join(sentences[node] for node in tree.path_to(root)[1:]) or "all rows"
    levels = tree.depths - tree.depths[root]
    nodes = np.arange(root, root + tree.sizes[root])
    if depth is not None:
        nodes = nodes[levels[nodes] <= depth]
    ends = nodes + tree.sizes[nodes]
    is_last = ends == (tree.parent + tree.sizes[tree.parent])[nodes]
    columns = nodes, levels[nodes], is_last, tree.sizes[nodes] - 1

    lines = []
    # By level, what the latest node's children start with.
    margins = [""] * (int(levels.max()) + 2)
    for node, level, last, n_below in zip(*(column.tolist() for column in columns), strict=True):
        margin = margins[level]
        if level > _DEEPEST_INDENT:
            margin = f"{margin[: 4 * _DEEPEST_INDENT]}(level {level}) "
        line = f"{margin}{'' if not level else '└── ' if last else '├── '}{sentences[node]}"
        if node_ids:
            line += f" [node {node}]"
        if not n_below:
            lines.append(f"{line} → {outcomes[node]}{figures[node]}")
        elif level == depth:
            outcome = outcomes[node] and f" → {outcomes[node]}"
            hidden = plural(n_below, "more node")
            lines.append(f"{line}{outcome}{figures[node]} … {hidden} under node {node}")
        else:
            lines.append(line + figures[node])
            margins[level + 1] = margin + ("" if not level else "    " if last else "│   ")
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
