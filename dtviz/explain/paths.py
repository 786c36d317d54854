"""Put a row's way through one tree into words."""

import math
import operator
from itertools import zip_longest
from typing import NamedTuple

from dtviz.model import LEAF, STOP, UNSEEN, Ensemble, Label, Tree
from dtviz.model.conditions import Branches, Condition, exact_comparison
from dtviz.model.features import date_text, exact_text, label_text
from dtviz.model.precision import ZERO_BAND
from dtviz.wording.conditions import Wording
from dtviz.wording.phrases import one_line

_COMPARISONS = {"≤": operator.le, "<": operator.lt, ">": operator.gt, "≥": operator.ge}
_MOST_CATEGORIES = 4


class Step(NamedTuple):
    node: int
    column: str
    value: Label | None  # The row's own; None where it is missing, and text for a date.
    text: str


class Path(NamedTuple):
    steps: tuple[Step, ...]
    node: int  # Where the row ends: a leaf, or a split that has no branch for it.


class Row(NamedTuple):
    encoded: list[float]
    spellings: dict[int, Label]  # By feature, the cells that their codes do not stand for.


def value_of(model: Ensemble, row: Row, index: int) -> Label | None:
    feature, x = model.features[index], row.encoded[index]
    if math.isnan(x):
        return None
    if feature.kind == "category":
        return row.spellings.get(index, None if x == UNSEEN else feature.categories[int(x)])
    return date_text(x) if feature.kind == "date" else x


def value_text(value: Label | None) -> str:
    return "missing" if value is None else label_text(value)


class Narrator:
    """Words the paths of one tree."""

    def __init__(self, model: Ensemble, tree: Tree) -> None:
        self._model, self._tree = model, tree
        self._branches, self._wording = Branches(model, tree), Wording(model, tree)

    def path(self, row: Row, end: int) -> Path:
        nodes, steps = self._tree.path_to(end), []
        for node, following in zip_longest(nodes, nodes[1:], fillvalue=STOP):
            if (index := int(self._tree.feature[node])) != LEAF:
                name, value = self._model.features[index].name, value_of(self._model, row, index)
                steps.append(Step(node, name, value, one_line(self._text(row, node, following))))
        return Path(tuple(steps), end)

    def _text(self, row: Row, node: int, following: int) -> str:
        ways = dict(self._branches[node])
        # Where the row stops, any branch serves to tell which columns were asked.
        taken = ways[node + 1 if following == STOP else following]
        facts, decider = [], None
        for condition in (taken, *taken.fallbacks):
            x = row.encoded[condition.feature]
            facts.append(self._fact(row, condition.feature))
            if condition.zero_missing and abs(x) <= ZERO_BAND:
                facts[-1] += ", which counts as missing"
            elif not math.isnan(x):
                decider = condition
                break
        if decider is taken and following != STOP:
            return facts[0] + self._verdict(taken, row.encoded[taken.feature])
        if decider is not None and decider is not taken:
            facts[-1] = f"in its place {facts[-1]}"
            if decider.operator[0] in "<>" and following != STOP:
                facts[-1] += self._verdict(decider, row.encoded[decider.feature])
        outcome = "no branch fits" if following == STOP else self._takes(taken)
        return f"{' and '.join(facts)}, so {outcome}"

    def _fact(self, row: Row, index: int) -> str:
        feature = self._model.features[index]
        fact = f"{feature.name} is {value_text(value_of(self._model, row, index))}"
        is_new = feature.kind == "category" and row.encoded[index] == UNSEEN
        return f"{fact}, a category that the model does not know" if is_new else fact

    def _takes(self, condition: Condition) -> str:
        words = " ".join(filter(None, self._wording.answer(condition, _MOST_CATEGORIES)))
        return f"it takes the branch “{words}”"

    def _verdict(self, condition: Condition, x: float) -> str:
        """What follows from a value that is present."""
        if condition.operator[0] not in "<>":
            if condition.operator == "in" and len(condition.codes) == 1:
                return ""
            return f", so {self._takes(condition._replace(missing=False))}"
        sign, shown = self._wording.comparison(condition)
        is_date = self._model.features[condition.feature].kind == "date"
        if is_date or _COMPARISONS[sign](x, float(shown)):
            return f", which is {sign} {shown}"
        # The row lies between the real threshold and its rounding, so more digits are needed.
        symbol, exact = exact_comparison(self._model, condition)
        sign = {"<=": "≤", ">=": "≥"}.get(symbol, symbol)
        longer = (float(f"{exact:.{digits}g}") for digits in range(4, 18))
        enough = next(number for number in longer if _COMPARISONS[sign](x, number))
        return f", which is {sign} {exact_text(enough)} (elsewhere rounded to {shown})"
