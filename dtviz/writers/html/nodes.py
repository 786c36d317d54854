"""What the page shows of one tree. Its cards say what those of a picture do."""

from functools import cache
from typing import Any

import numpy as np

from dtviz.model import LEAF, Ensemble, Tree
from dtviz.model.conditions import Branches, Condition
from dtviz.model.ensemble import node_classes
from dtviz.model.statistics import node_gains, node_impurities
from dtviz.wording.conditions import Answer, Wording
from dtviz.wording.outcomes import tree_title
from dtviz.wording.rules import Clause, paths
from dtviz.writers.colors import THEMES, Colors
from dtviz.writers.diagram.cards import Cards, facts_of
from dtviz.writers.diagram.lines import span
from dtviz.writers.diagram.picture import BAR, Strip

# By name, something for each node: an array of numbers, a list of texts, or None if unknown.
Columns = dict[str, Any]

_WIDEST_PILL = 32  # In letters.


def describe_tree(
    model: Ensemble, index: int, colors: Colors | None
) -> tuple[dict[str, Any], Columns]:
    """What holds for the whole tree, and the columns."""
    tree = model.trees[index]
    facts = facts_of(tree, range(tree.n_nodes))
    maker = Cards(model, tree, facts, THEMES["light"], colors, recounted=False)
    amounts = tree.weight if tree.rows is None else tree.rows
    columns = {
        "parent": tree.parent,
        "size": tree.sizes,
        "depth": tree.depths,
        "feature": tree.feature,
        "label": tree.label,
        "counts": tree.counts,
        "impurity": node_impurities(model, tree),
        "gain": node_gains(model, tree),
        "traffic": np.zeros(tree.n_nodes),
        **_card_columns(model, tree, maker, facts),
        **_branch_columns(model, tree),
    }
    if amounts is not None and amounts[0] > 0:
        columns["traffic"] = np.nan_to_num(amounts / amounts[0]).clip(0, 1)
    if maker.has_mix and model.values_are_answers:
        columns["shares"] = tree.value
    for name in ("traffic", "impurity", "gain", "shares"):  # Only ever shown to a few digits.
        if columns.get(name) is not None:
            with np.errstate(over="ignore"):
                columns[name] = columns[name].astype(np.float32)

    guide = maker.guide(has_lines=tree.n_nodes > 1)
    is_member = len(model.trees) > 1 or not model.values_are_answers
    subtitle = [tree_title(model, index)] * is_member + [guide] * bool(guide)
    return {"subtitle": subtitle, "legend": maker.legend()}, columns


def _card_columns(model: Ensemble, tree: Tree, maker: Cards, facts: list[Any]) -> Columns:
    names = [feature.name for feature in model.features]
    features = tree.feature.tolist()
    cards = [
        maker.leaf(each) if feature == LEAF else maker.split(each, "")
        for feature, each in zip(features, facts, strict=True)
    ]
    headings = [card.heading[0] for card in cards]
    if model.classes and model.values_are_answers:
        headings = [card.tooltip or card.heading[0] for card in cards]  # Long names, whole.
    if tree.value.shape[1] > 1 or len(model.classes) == 1:
        hues = [maker.colors[i] for i in node_classes(tree).tolist()]
    else:
        hues = list(map(maker.color, tree.value[:, 0].tolist()))
    # A gauge's track has the light theme's colour, so it is left to the style sheet.
    painted = {*hues, *maker.colors}

    @cache
    def gradient(bar: Strip) -> str:
        return ",".join(
            f"{color if color in painted else '#0000'} 0 {100 * end / BAR:g}%"
            for _, end, color in bar
        )

    return {
        "title": [h if f == LEAF else names[f] for f, h in zip(features, headings, strict=True)],
        "figure": [" · ".join(card.strong) for card in cards],
        "detail": [" · ".join(card.details) for card in cards],
        "bar": [gradient(card.bar) for card in cards],
        "color": hues,
        "lead": np.array([card.look.pen - 1 for card in cards], np.float32),
    }


def _pill(wording: Wording, condition: Condition) -> Answer:
    """The answer, with as many of its categories as fit."""
    for most in (5, 3, 2, 1):
        answer = wording.answer(condition, most)
        if not condition.codes or span(" ".join(answer)) <= _WIDEST_PILL:
            break
    return answer


def _branch_columns(model: Ensemble, tree: Tree) -> Columns:
    branches, wording = Branches(model, tree), Wording(model, tree)
    answers, asides = [""] * tree.n_nodes, [""] * tree.n_nodes
    for node in np.flatnonzero(tree.feature != LEAF).tolist():
        for child, condition in branches[node]:
            if child >= 0:
                answers[child], asides[child] = _pill(wording, condition)
    clauses = [clause or Clause(0, "", ()) for _, clause, _ in paths(model, tree)]
    return {
        "answer": answers,
        "aside": asides,
        "clause": [clause.text for clause in clauses],
        "clauseKey": np.array([clause.key for clause in clauses]),
    }
