"""The types and names under which a program takes the model's columns."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from dtviz.errors import DtvizError
from dtviz.model import Feature, Label
from dtviz.model.features import label_text

# A "code" is a category that is a number, and a "flag" one that is true or false.
Type = Literal["number", "date", "time", "text", "code", "flag"]

_LONGEST_IDENTIFIER = 60
_EXACT_IN_A_DOUBLE = 2**53


class Input(NamedTuple):
    """A column, as a program sees it."""

    feature: Feature
    type: Type
    identifier: str
    cell: str  # The expression for the value as given, which may be missing.
    value: str  # The expression that is compared.
    categories: Sequence[Label]


def typed_labels(labels: Sequence[Label], what: str) -> tuple[Type, Sequence[Label]]:
    """The labels in one type, for a target that cannot mix them. Text is the last resort."""
    if labels and all(isinstance(label, bool) for label in labels):
        return "flag", labels
    if labels and all(
        isinstance(label, float) or (type(label) is int and abs(label) < _EXACT_IN_A_DOUBLE)
        for label in labels
    ):
        return "code", labels
    texts = [label if isinstance(label, str) else label_text(label) for label in labels]
    if len(set(texts)) < len(texts):
        raise DtvizError(
            f"The {what} mix text and numbers that are spelt alike, which this format cannot "
            "tell apart. Rename them, or export to Python."
        )
    return "text", texts


def column_type(feature: Feature) -> tuple[Type, Sequence[Label]]:
    if feature.kind != "category":
        return feature.kind, ()
    if not feature.categories and feature.rounding != "none":
        return "code", ()
    return typed_labels(feature.categories, f"categories of {feature.name!r}")


def snake_case(words: list[str]) -> str:
    return "_".join(words).lower()


def pascal_case(words: list[str]) -> str:
    return "".join(word[0].upper() + word[1:] for word in words)


def camel_case(words: list[str]) -> str:
    first = words[0].lower() if words[0].isupper() else words[0][0].lower() + words[0][1:]
    return first + pascal_case(words[1:])


def identifiers(
    names: Iterable[str],
    style: Callable[[list[str]], str],
    reserved: Collection[str],
    unicode: bool = False,
) -> list[str]:
    """A distinct identifier for each name, as like it as the language allows."""
    taken = set(reserved)
    repeats: dict[str, int] = {}
    chosen = []
    for name in names:
        words = _words(name, unicode)
        if not words or not words[0][0].isidentifier():
            words = ["column", *words]
        plain = identifier = unicodedata.normalize("NFKC", style(words))
        if identifier in reserved:
            identifier += "_"
        while identifier in taken:
            repeats[plain] = repeats.get(plain, 1) + 1
            identifier = f"{plain}_{repeats[plain]}"
        taken.add(identifier)
        chosen.append(identifier)
    return chosen


def _words(name: str, unicode: bool) -> list[str]:
    if unicode:
        text = unicodedata.normalize("NFKC", name)
        text = "".join(
            sign if sign.isalnum() and f"a{sign}".isidentifier() else " " for sign in text
        )
    else:
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))  # Accents.
        text = re.sub("[^A-Za-z0-9]", " ", text)
    return text[:_LONGEST_IDENTIFIER].split()
