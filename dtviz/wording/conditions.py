"""How conditions are put to people. Writers only escape and lay them out."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dtviz.model.conditions import Condition
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, Label, value_text
from dtviz.wording.phrases import series
from dtviz.wording.quoting import category_text, edge_category_text, name_text
from dtviz.wording.thresholds import shown_thresholds

SIGNS = {"<=": "≤", "<": "<", ">": ">", ">=": "≥"}
# An edge has no verb, so "not No" would be a riddle where "Yes or No service" is not.
_MOST_NAMED_ON_EDGE = 2


class Answer(NamedTuple):
    """What an edge says under a node that names the column: "> 54", then "or missing"."""

    text: str
    aside: str = ""


class _Phrase(NamedTuple):
    verb: str  # Only a sentence has it.
    text: str
    aside: str = ""
    start: str = ""  # The first category of a range, whose last one is `text`.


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
    """The words for the conditions of one model. An answer on one of `flags` is 0 or 1."""

    def __init__(self, model: Ensemble, flags: Collection[int] = ()) -> None:
        self._features, self._flags = model.features, flags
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
        phrase = self._phrase(condition, most, edge_category_text, _MOST_NAMED_ON_EDGE)
        text = phrase.text
        if condition.is_comparison and condition.feature in self._flags:
            text = "0" if condition.is_upper_limit else "1"
        elif phrase.start:
            ends = (phrase.start, text)
            text = " to ".join(
                f'"{end}"' if " to " in end and end[0] != '"' else end for end in ends
            )
        return Answer(text, phrase.aside)

    def sentence(self, condition: Condition, most: int | None = None) -> str:
        """The whole condition: "age > 54 or missing", "sex = female"."""
        verb, text, aside, start = self._phrase(condition, most, category_text, 1)
        sentence = f"{start and f'{start} ≤ '}{self.name(condition.feature)} {verb}{text}"
        if condition.fallbacks:
            names = ", then ".join(self.name(each.feature) for each in condition.fallbacks)
            aside = f"{aside} (if {_missing_text(condition)}, by {names})".lstrip()
        elif aside and verb == "is ":  # "is not a or missing" could be read in two ways.
            return f"{sentence}, or is {aside.removeprefix('or ')}"
        return f"{sentence} {aside}" if aside else sentence

    def _phrase(
        self, condition: Condition, most: int | None, spell: Callable[[Label], str], few: int
    ) -> _Phrase:
        """Where a condition excludes all but `few` categories, it names those that are left."""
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
            return _Phrase("", " ".join(self.comparison(condition)), aside)
        if condition.operator == "never":
            return _Phrase("is ", missing if condition.missing else "impossible")
        if condition.operator == "always":
            return _Phrase("is ", "anything" if condition.missing else f"not {missing}")
        if condition.operator == "not in":
            n_rest = len(feature.categories) - len(codes)
            names_rest = n_rest < len(codes) or n_rest <= few
            rest = _other_codes(feature, codes) if names_rest or feature.ordered else ()
            if not rest or not (names_rest or _is_run(feature, rest)):
                return _Phrase("is ", f"not {categories_text(feature, codes, most, spell)}", aside)
            # "Other" stands for categories that were never seen.
            others = "" if isinstance(feature.categories[0], bool) else "or other"
            codes, aside = rest, f"{others} {aside}".strip()
        if _is_run(feature, codes):
            return _run_phrase(feature.categories, min(codes), max(codes), spell, aside)
        return _Phrase("= ", categories_text(feature, codes, most, spell), aside)


def _other_codes(feature: Feature, codes: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(set(range(len(feature.categories))) - set(codes)))


def _is_run(feature: Feature, codes: Sequence[int]) -> bool:
    """Whether the codes are neighbours in an ordered column, and not the whole of it."""
    return feature.ordered and max(codes) - min(codes) + 1 == len(codes) < len(feature.categories)


def _run_phrase(
    categories: Sequence[Label], first: int, last: int, spell: Callable[[Label], str], aside: str
) -> _Phrase:
    if first == 0:
        return _Phrase("", f"≤ {spell(categories[last])}", aside)
    if last == len(categories) - 1:
        return _Phrase("", f"> {spell(categories[first - 1])}", aside)
    if first == last:
        return _Phrase("= ", spell(categories[first]), aside)
    return _Phrase("≤ ", spell(categories[last]), aside, start=spell(categories[first]))


def _missing_text(condition: Condition) -> str:
    return "missing or 0" if condition.zero_missing else "missing"
