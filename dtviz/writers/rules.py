"""One rule per leaf, with the conditions on each column merged: as text, Markdown or a data frame."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.conditions import Branches, Condition
from dtviz.model.ensemble import node_classes
from dtviz.model.outcomes import combination_text, outcome_texts
from dtviz.model.selection import chosen_trees
from dtviz.model.statistics import node_weights
from dtviz.model.wording import Wording, one_line, percent_text, plural, tree_title

if TYPE_CHECKING:
    import pandas as pd

_FLIPPED = {">": "<", "≥": "≤"}


class Rule(NamedTuple):
    tree: int
    node: int
    conditions: str
    prediction: object
    rows: float
    support: float  # The leaf's share of the training rows, by weight where they have one.
    confidence: float  # The probability of the predicted class.


def write_rules(model: Ensemble, *, tree: int | None = None) -> str:
    lines = _remarks(model)
    for index in chosen_trees(model, tree):
        if len(model.trees) > 1:
            lines += ["", tree_title(model, index)]
        outcomes = outcome_texts(model, model.trees[index])
        verb = f"{model.target or 'prediction'} =" if model.values_are_answers else "add"
        for rule in _rules(model, index):
            rows, support, confidence = _figures(rule)
            figures = [
                rows,
                support and f"support {support}",
                confidence and f"confidence {confidence}",
            ]
            aside = f"  ({', '.join(filter(None, figures))})" if any(figures) else ""
            premise = f"IF {rule.conditions} THEN" if rule.conditions else "ALWAYS"
            lines.append(f"{premise} {verb} {outcomes[rule.node]}{aside}")
    return "\n".join(map(one_line, lines)).lstrip("\n") + "\n"


def write_markdown(model: Ensemble, *, tree: int | None = None) -> str:
    blocks = [_escaped(remark) for remark in _remarks(model)]
    answer = (model.target or "Prediction") if model.values_are_answers else "Contribution"
    for index in chosen_trees(model, tree):
        if len(model.trees) > 1:
            blocks.append(f"## {_escaped(tree_title(model, index))}")
        outcomes = outcome_texts(model, model.trees[index])
        rows = [
            [rule.conditions or "always", outcomes[rule.node], *_figures(rule)]
            for rule in _rules(model, index)
        ]
        headings = ["Conditions", answer, "Rows", "Support", "Confidence"]
        shown = [i for i in range(len(headings)) if any(row[i] for row in rows)]
        lines = [f"| {' | '.join(_escaped(row[i]) for i in shown)} |" for row in [headings, *rows]]
        lines.insert(1, "".join("|---" if i < 2 else "|--:" for i in shown) + "|")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def rules_frame(model: Ensemble, tree: int | None = None) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame([rule for i in chosen_trees(model, tree) for rule in _rules(model, i)])
    return frame if len(model.trees) > 1 else frame.drop(columns="tree")


def _remarks(model: Ensemble) -> list[str]:
    return list(filter(None, [combination_text(model), *(f"Note: {note}" for note in model.notes)]))


def _figures(rule: Rule) -> tuple[str, str, str]:
    return (
        "" if math.isnan(rule.rows) else plural(rule.rows, "row"),
        "" if math.isnan(rule.support) else percent_text(rule.support),
        "" if math.isnan(rule.confidence) else percent_text(rule.confidence),
    )


def _escaped(text: str) -> str:
    """Keep text from becoming markup. `a < b` and snake_case are safe as they are."""
    markup = r"[\\`*\[\]|~$&#]|<(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@"
    return re.sub(markup, r"\\\g<0>", one_line(text))


def _rules(model: Ensemble, index: int) -> Iterator[Rule]:
    tree = model.trees[index]
    unknown = np.full(tree.n_nodes, np.nan)
    weights = node_weights(tree)
    support = unknown if weights is None or not weights[0] else weights / weights[0]
    confidence = unknown
    predictions = (tree.value if tree.value.shape[1] > 1 else tree.value[:, 0]).tolist()
    if model.classes and model.values_are_answers:
        classes = node_classes(tree)
        predictions = [model.classes[each] for each in classes.tolist()]
        confidence = tree.value[np.arange(tree.n_nodes), classes]
        if tree.counts is None:  # A bare label says nothing of how often it is right.
            confidence = np.where(confidence == 1, np.nan, confidence)
    rows = unknown if tree.rows is None else tree.rows
    figures = np.column_stack((rows, support, confidence)).tolist()
    for node, conditions in _leaf_conditions(model, tree):
        yield Rule(index, node, conditions, predictions[node], *figures[node])


class _Merged(NamedTuple):
    """All that a path asks of one column: one condition, or the two ends of a range."""

    conditions: tuple[Condition, ...]
    text: str


def _leaf_conditions(model: Ensemble, tree: Tree) -> Iterator[tuple[int, str]]:
    branches, wording = Branches(model, tree), Wording(model, tree)
    pending: list[tuple[int, dict[int, _Merged]]] = [(0, {})]
    while pending:
        node, path = pending.pop()
        ways = branches[node]
        if not ways:
            texts = [merged.text for merged in path.values()]
            if len(texts) > 1:
                texts = [f"({text})" if " or " in text else text for text in texts]
            yield node, " and ".join(texts)
        for child, condition in reversed(ways):
            if child >= 0:
                # These two kinds don't reduce to a range, so each keeps a place of its own.
                stands_alone = condition.zero_missing or condition.fallbacks
                key = -1 - node if stands_alone else condition.feature
                merged = _merge(path[key].conditions, condition) if key in path else (condition,)
                pending.append((child, {**path, key: _Merged(merged, _text(wording, merged))}))


def _text(wording: Wording, conditions: tuple[Condition, ...]) -> str:
    if len(conditions) == 1:
        return wording.sentence(conditions[0])
    sign, number = wording.comparison(conditions[0])
    return f"{number} {_FLIPPED[sign]} {wording.sentence(conditions[1])}"


def _merge(earlier: tuple[Condition, ...], latest: Condition) -> tuple[Condition, ...]:
    conditions = [*earlier, latest]
    missing = all(condition.missing for condition in conditions)
    limits = [condition for condition in conditions if condition.operator != "always"] or [latest]
    nothing = latest._replace(operator="never", codes=())
    if any(condition.operator == "never" for condition in limits):
        kept = [nothing]
    elif limits[0].codes:
        barred = {code for each in limits if each.operator == "not in" for code in each.codes}
        allowed = [set(each.codes) for each in limits if each.operator == "in"]
        codes = tuple(sorted(set.intersection(*allowed) - barred if allowed else barred))
        kept = [
            latest._replace(operator="in" if allowed else "not in", codes=codes)
            if codes
            else nothing
        ]
    else:
        limits.sort(key=lambda condition: condition.boundary)
        lows = [each for each in limits if each.operator[0] == ">"][-1:]
        highs = [each for each in limits if each.operator[0] == "<"][:1]
        is_empty = lows and highs and lows[0].boundary >= highs[0].boundary
        kept = [nothing] if is_empty else lows + highs or limits
    return tuple(condition._replace(missing=missing) for condition in kept)
