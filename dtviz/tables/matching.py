"""Find a cell among a model's categories."""

import math
from collections import defaultdict
from functools import cached_property

from dtviz.errors import DtvizError, listing
from dtviz.model.features import UNSEEN, Feature, Label
from dtviz.tables.raw import Origin
from dtviz.tables.words import (
    DOUBTFUL_WORDS,
    ERROR_WORDS,
    caseless,
    clean,
    is_zero_padded,
    label_of,
    parse_number,
    plain_cell,
    rough_spelling,
    spelled_value,
)


class Matcher:
    """An exact match always wins, so NA, "" and " a" are themselves where the model has them."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.exact: dict[object, float] = {
            label: float(code) for code, label in enumerate(feature.categories)
        }

    def code(self, cell: object, origin: Origin) -> float:
        """The category's position, UNSEEN, or NaN for a missing value."""
        plain = plain_cell(cell)
        if plain is None or plain in origin.missing or (cell == "" and origin.is_text):
            return math.nan
        if isinstance(cell, str) and cell in self.exact:
            return self.exact[cell]
        label = label_of(plain)
        if not isinstance(label, str):
            return self._number_code(label)
        if label in self._by_clean_text and (label or not origin.is_text):
            return self._only(self._by_clean_text[label], cell)
        if label in ERROR_WORDS or label.lower() in DOUBTFUL_WORDS:
            return math.nan
        if len(cased := self._by_caseless.get(caseless(label), [])) == 1:
            return self.exact[cased[0]]
        value = spelled_value(label)
        if not self._by_clean_text:
            if origin.is_missing(label):
                return math.nan
            if value is None or origin.decimal == ",":
                number = parse_number(label, origin.decimal or ".")
                value = value if number is None else number
            if value is None and self.feature.rounding != "none":
                raise DtvizError(
                    f"{self.feature.name!r} takes codes such as 0 and 1, not {cell!r}, since the "
                    "model's source kept no names for them. Give the codes, or name them with "
                    "dtviz.load(..., category_names=...)."
                )
            return UNSEEN if value is None else self._number_code(value)
        if value in self.exact:
            return self.exact[value]
        if not isinstance(value, int) or is_zero_padded(label):
            return math.nan if self._is_numeric and origin.is_missing(label) else UNSEEN
        # "4.0" is "4", but "7" is not "007", nor is "1.10" "1.1".
        texts = [text for text in self._by_value.get(value, ()) if not is_zero_padded(clean(text))]
        return self._only(texts, cell)

    def is_near(self, cell: object) -> bool:
        """Whether an unseen cell looks like a slip for one of the categories."""
        return isinstance(cell, str) and rough_spelling(cell) in self._rough_spellings

    def _number_code(self, number: Label) -> float:
        if isinstance(number, float) and math.isfinite(number) and self.feature.rounding != "none":
            number = math.floor(number) if self.feature.rounding == "down" else math.trunc(number)
        for spelling in (number, str(number)):
            if spelling in self.exact:
                return self.exact[spelling]
        return self._only(self._by_value.get(number, []), number)

    def _only(self, texts: list[str], cell: object) -> float:
        if len(texts) > 1:
            raise DtvizError(
                f"In column {self.feature.name!r}, {cell!r} could be any of the categories "
                f"{listing(texts)}. Give the column as text, spelt as the model has it."
            )
        return self.exact[texts[0]] if texts else UNSEEN

    @cached_property
    def _by_clean_text(self) -> dict[str, list[str]]:
        texts = defaultdict(list)
        for label in self.feature.categories:
            if isinstance(label, str):
                texts[clean(label)].append(label)
        return texts

    @cached_property
    def _by_caseless(self) -> dict[str, list[str]]:
        texts: dict[str, list[str]] = defaultdict(list)
        for text, spellings in self._by_clean_text.items():
            texts[caseless(text)] += spellings
        return texts

    @cached_property
    def _by_value(self) -> dict[Label | None, list[str]]:
        texts: dict[Label | None, list[str]] = defaultdict(list)
        for text, spellings in self._by_clean_text.items():
            texts[spelled_value(text)] += spellings
        return texts

    @cached_property
    def _rough_spellings(self) -> set[str]:
        return set(map(rough_spelling, self._by_clean_text))

    @cached_property
    def _is_numeric(self) -> bool:
        return None not in self._by_value
