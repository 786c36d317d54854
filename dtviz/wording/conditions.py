"""How conditions are put to people. Writers only escape and lay them out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dtviz.model.conditions import Condition
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, Label, value_text
from dtviz.wording.phrases import series
from dtviz.wording.quoting import category_text, edge_category_text, name_text
from dtviz.wording.thresholds import shown_thresholds

SIGNS = {"<=": "≤", "<": "<", ">": ">", ">=": "≥"}


class Answer(NamedTuple):
    """What an edge says under a node that names the column: "> 54", then "or missing"."""

    text: str
    aside: str = ""


def categories_text(
    feature: Feature,
    codes: Sequence[int],
    most: int | None = None,
    spell: Callable[[Label], str] = category_text,
) -> str:
    """The categories as "a, b or c", or with `most` names at most as "a, b or 148 more"."""
    is_cut = most is not None and len(codes) > most + 1
    names = [spell(feature.categories[code]) for code in codes[: most if is_cut else None]]
    if is_cut:
        names.append(f"{len(codes) - len(names):,} more")
    return series(names, "or")


def conjunction(sentences: Sequence[str]) -> str:
    """Join with "and", putting each sentence that has an "or" in brackets."""
    if len(sentences) > 1:
        sentences = [f"({each})" if " or " in each else each for each in sentences]
    return " and ".join(sentences)


class Wording:
    """The words for the conditions of one model."""

    def __init__(self, model: Ensemble) -> None:
        self._features = model.features
        self._thresholds = shown_thresholds(model)
        self._names: dict[int, str] = {}
        self._comparisons: dict[tuple[int, float], tuple[str, str, str]] = {}

    def name(self, feature: int) -> str:
        """A column's name as a sentence has it, in quotes if it needs them."""
        if feature not in self._names:
            self._names[feature] = name_text(self._features[feature].name)
        return self._names[feature]

    def comparison(self, condition: Condition) -> tuple[str, str]:
        """The sign and the number, date or time of a condition on a threshold."""
        key = condition.feature, condition.boundary
        if key not in self._comparisons:  # Both branches of a split ask.
            shown = self._thresholds.at(*key)
            signs = ("≤", ">") if shown <= condition.boundary else ("<", "≥")
            self._comparisons[key] = *signs, value_text(self._features[condition.feature], shown)
        low, high, text = self._comparisons[key]
        return low if condition.is_upper_limit else high, text

    def is_true_as_shown(self, condition: Condition, x: float) -> bool:
        """False only for a value that lies between the real threshold and the one shown."""
        shown = self._thresholds.at(condition.feature, condition.boundary)
        return not (shown < x <= condition.boundary or condition.boundary < x < shown)

    def answer(self, condition: Condition, most: int | None = None) -> Answer:
        """The condition without its column, naming at most `most` categories."""
        return Answer(*self._phrase(condition, most, edge_category_text)[1:])

    def sentence(self, condition: Condition, most: int | None = None) -> str:
        """The whole condition: "age > 54 or missing", "sex = female"."""
        verb, text, aside = self._phrase(condition, most, category_text)
        sentence = f"{self.name(condition.feature)} {verb}{text}"
        if condition.fallbacks:
            names = ", then ".join(self.name(each.feature) for each in condition.fallbacks)
            aside = f"{aside} (if {_missing_text(condition)}, by {names})".lstrip()
        elif aside and verb == "is ":  # "is not a or missing" could be read in two ways.
            return f"{sentence}, or is {aside.removeprefix('or ')}"
        return f"{sentence} {aside}" if aside else sentence

    def _phrase(
        self, condition: Condition, most: int | None, spell: Callable[[Label], str]
    ) -> tuple[str, str, str]:
        """The verb, the answer and the aside."""
        feature, codes = self._features[condition.feature], condition.codes
        missing = _missing_text(condition)
        can_be_missing = condition.zero_missing or not feature.complete
        aside = ""
        if condition.missing and can_be_missing and not condition.fallbacks:
            aside = f"or {missing}"
        if condition.is_comparison:
            if condition.zero_missing and not condition.missing:
                spans_zero = condition.is_upper_limit == (condition.boundary >= 0)
                aside = "but not 0" if spans_zero else ""
            return "", " ".join(self.comparison(condition)), aside
        if condition.operator == "in":
            return "= ", categories_text(feature, codes, most, spell), aside
        if condition.operator == "never":
            return "is ", missing if condition.missing else "impossible", ""
        if condition.operator == "always":
            return "is ", "anything" if condition.missing else f"not {missing}", ""
        # For "not in", name the shorter side. "Other" stands for categories that were never seen.
        n_rest = len(feature.categories) - len(codes)
        if 0 < n_rest < len(codes) or n_rest == len(codes) == 1:
            rest = sorted(set(range(len(feature.categories))) - set(codes))
            others = "" if isinstance(feature.categories[0], bool) else "or other"
            return "= ", categories_text(feature, rest, most, spell), f"{others} {aside}".strip()
        return "is ", f"not {categories_text(feature, codes, most, spell)}", aside


def _missing_text(condition: Condition) -> str:
    return "missing or 0" if condition.zero_missing else "missing"
