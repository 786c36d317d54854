"""Which text stands for which category, so that a program reads a cell as the library does."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from dtviz.errors import DtvizError
from dtviz.model import UNSEEN, Feature, Label
from dtviz.tables.matching import Matcher
from dtviz.tables.raw import Origin
from dtviz.tables.words import DOUBTFUL_WORDS, ERROR_WORDS, MISSING_WORDS, clean


def _cases(text: str) -> tuple[str, ...]:
    return text.lower(), text.capitalize(), text.title(), text.upper()


# Text that means "missing" in any column of text, unless it is one of the categories.
BLANK_WORDS = sorted(ERROR_WORDS.union(*map(_cases, DOUBTFUL_WORDS)))


def spellings(feature: Feature, categories: Sequence[Label]) -> dict[Label, Label | None]:
    """Each category, then other text for one, then text beyond `BLANK_WORDS` for a missing value.

    `categories` are the feature's, in the type that the target gives them.
    The library's own matcher is asked about every likely variant, so its rules are not repeated.
    """
    found: dict[Label, Label | None] = dict(zip(categories, categories, strict=True))
    matcher, origin = Matcher(feature), Origin({})
    for text in dict.fromkeys(_variants(map(str, categories))):
        if text in found:
            continue
        with suppress(DtvizError):  # It could be either of two categories.
            code = matcher.code(text, origin)
            if math.isnan(code):
                found |= {} if text in BLANK_WORDS else {text: None}
            elif code != UNSEEN:
                found[text] = categories[int(code)]
    return found


def _variants(categories: Iterable[str]) -> Iterator[str]:
    for text in map(clean, categories):
        yield from (text, *_cases(text), unicodedata.normalize("NFD", text))
        yield text.removesuffix(".0") if text.endswith(".0") else f"{text}.0"
    for word in sorted(MISSING_WORDS):
        yield from _cases(word)
