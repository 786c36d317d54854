"""One rule per leaf, as text, Markdown or a data frame."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtviz.model import Ensemble
from dtviz.model.ensemble import node_classes, node_prediction
from dtviz.model.selection import chosen_trees
from dtviz.model.statistics import node_weights
from dtviz.wording.outcomes import outcome_texts, remarks, tree_title
from dtviz.wording.phrases import one_line, percent_text, plural
from dtviz.wording.rules import paths, rule_text

if TYPE_CHECKING:
    import pandas as pd


class Rule(NamedTuple):
    tree: int
    node: int
    conditions: str
    prediction: object
    rows: float
    support: float  # The leaf's share of the training rows, by weight where they have one.
    confidence: float  # The probability of the predicted class.


def write_rules(model: Ensemble, *, tree: int | None = None) -> str:
    lines = remarks(model)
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
    blocks = [_escaped(remark) for remark in remarks(model)]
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
    if model.values_are_probabilities:
        confidence = tree.value[np.arange(tree.n_nodes), node_classes(tree)]
        if tree.counts is None:  # A bare label says nothing of how often it is right.
            confidence = np.where(confidence == 1, np.nan, confidence)
    rows = unknown if tree.rows is None else tree.rows
    figures = np.column_stack((rows, support, confidence)).tolist()
    for node, _, clauses in paths(model, tree):
        if not tree.children[node]:
            prediction = node_prediction(model, tree, node)
            yield Rule(index, node, rule_text(clauses), prediction, *figures[node])
