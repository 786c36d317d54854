"""A model as indented text: each branch's condition, prediction and counts."""

from itertools import pairwise

from dtviz.errors import check_whole
from dtviz.model import Ensemble, Tree
from dtviz.model.conditions import Branches
from dtviz.model.features import label_text
from dtviz.model.selection import check_node, chosen_trees
from dtviz.wording.conditions import Wording, conjunction
from dtviz.wording.outcomes import outcome_texts, remarks, tree_title
from dtviz.wording.phrases import one_line, plural
from dtviz.wording.summaries import summarize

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
    lists_counts, texts = _lists_counts(model, tree), []
    for summary, children in zip(
        summarize(model, tree, range(tree.n_nodes)), tree.children, strict=True
    ):
        if lists_counts and summary.counts:
            text = summary.counts_text()
        elif model.values_are_answers and not children and summary.has_errors:
            text = f"{summary.correct_text()} {'row' if summary.rows == 1 else 'rows'}"
        else:
            text = summary.rows_text()
        if summary.weight is not None:
            text = f"{text}, {summary.weight_text()}".removeprefix(", ")
        texts.append(text and f" ({text})")
    return texts
