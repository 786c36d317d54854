"""How conditions are put to people. Writers only escape and lay them out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtviz.model.conditions import Branches, Condition
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, label_text
from dtviz.model.precision import ZERO_BAND
from dtviz.model.tree import Tree
from dtviz.wording.thresholds import threshold_texts

_SIGNS = {"<=": "≤", "<": "<", ">": ">", ">=": "≥"}
_BLANK = "_"


class Answer(NamedTuple):
    """What an edge says under a node that names the column: "> 54", then "or missing"."""

    text: str
    aside: str = ""


def categories_text(feature: Feature, codes: Sequence[int], most: int | None = None) -> str:
    """ "a, b or c", or with `most` names at most: "a, b or 148 more"."""
    cut = most is not None and len(codes) > most + 1
    names = [label_text(feature.categories[code]) for code in (codes[:most] if cut else codes)]
    if cut:
        names.append(f"{len(codes) - len(names):,} more")
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"


class Wording:
    """The words for the conditions of one tree."""

    def __init__(self, model: Ensemble, tree: Tree) -> None:
        self._features = model.features
        self.thresholds = threshold_texts(model, tree)

    def comparison(self, condition: Condition) -> tuple[str, str]:
        """The sign and the number of a condition on a threshold."""
        sign = _SIGNS[condition.operator]
        if condition.threshold == -ZERO_BAND:  # LightGBM's way to say "negative".
            return ("<" if condition.operator[0] == "<" else "≥"), "0"
        return sign, self.thresholds[condition.feature, condition.threshold]

    def answer(self, condition: Condition, most: int | None = None) -> Answer:
        """The condition without its column, naming at most `most` categories."""
        return Answer(*self._phrase(condition, most)[1:])

    def sentence(self, condition: Condition, most: int | None = None) -> str:
        """The whole condition: "age > 54 or missing", "sex = female"."""
        verb, text, aside = self._phrase(condition, most)
        sentence = f"{self._features[condition.feature].name} {verb}{text}"
        if condition.fallbacks:
            names = ", then ".join(
                self._features[each.feature].name for each in condition.fallbacks
            )
            aside = f"{aside} (if missing, by {names})".lstrip()
        elif aside and verb == "is ":  # "is not a or missing" could be read two ways.
            return f"{sentence}, or is {aside.removeprefix('or ')}"
        return f"{sentence} {aside}" if aside else sentence

    def _phrase(self, condition: Condition, most: int | None) -> tuple[str, str, str]:
        """The verb, the answer and the aside."""
        index, operator, missing, _, boundary, codes, zero_missing, fallbacks = condition
        feature = self._features[index]
        blank = "missing or 0" if zero_missing else "missing"
        aside = ""
        if missing and not fallbacks and (zero_missing or not feature.complete):
            aside = f"or {blank}"
        if operator in _SIGNS:
            if zero_missing and not missing and (operator[0] == "<") == (boundary >= 0):
                aside = "but not 0"
            return "", " ".join(self.comparison(condition)), aside
        if operator == "in":
            return "= ", categories_text(feature, codes, most), aside
        if operator == "never":
            return "is ", blank if missing else "impossible", ""
        if operator == "always":
            return "is ", "anything" if missing else f"not {blank}", ""
        # Name the side that is quicker to read; "other" stands for categories never seen.
        n_rest = len(feature.categories) - len(codes)
        if 0 < n_rest < len(codes) or n_rest == len(codes) == 1:
            rest = sorted(set(range(len(feature.categories))) - set(codes))
            others = "" if isinstance(feature.categories[0], bool) else "or other"
            return "= ", categories_text(feature, rest, most), f"{others} {aside}".strip()
        return "is ", f"not {categories_text(feature, codes, most)}", aside


class _Blanks(Wording):
    """Wording with a blank where the threshold goes."""

    def __init__(self, model: Ensemble) -> None:
        self._features = model.features

    def comparison(self, condition: Condition) -> tuple[str, str]:
        return _SIGNS[condition.operator], _BLANK


def branch_sentences(model: Ensemble, tree: Tree) -> list[str]:
    """By node, the sentence of the branch that leads to it.

    Most splits of a big tree differ only in their threshold, so each form is worded once.
    """
    branches, wording, blanks = Branches(model, tree), Wording(model, tree), _Blanks(model)
    sentences = [""] * tree.n_nodes
    is_plain = np.isfinite(tree.threshold) & (tree.threshold != -ZERO_BAND) & ~tree.zero_missing
    is_plain[list(tree.surrogates)] = False
    for node in np.flatnonzero(~is_plain & (tree.n_children > 0)).tolist():
        for child, condition in branches[node]:
            if child >= 0:
                sentences[child] = wording.sentence(condition)

    nodes = np.flatnonzero(is_plain)
    form_keys = (tree.feature.astype(int) * 2 + tree.strict) * 4 + tree.missing
    highs = tree.child_ids[tree.child_start[nodes] + 1]
    columns = nodes, highs, form_keys[nodes], tree.feature[nodes], tree.threshold[nodes]
    forms: dict[int, list[tuple[str, str, str]]] = {}
    for node, high, key, feature, threshold in zip(*(c.tolist() for c in columns), strict=True):
        if key not in forms:
            forms[key] = [blanks.sentence(way[1]).rpartition(_BLANK) for way in branches[node][:2]]
        low_form, high_form = forms[key]
        number = wording.thresholds[feature, threshold]
        sentences[node + 1] = f"{low_form[0]}{number}{low_form[2]}"
        sentences[high] = f"{high_form[0]}{number}{high_form[2]}"
    return sentences
