"""The types and names under which a program takes the model's columns."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from dtviz.errors import DtvizError
from dtviz.model import Feature, Label
from dtviz.model.features import label_text

# A "code" is a category that is a number. Only Python has "mixed", for both text and numbers.
InputType = Literal["number", "date", "time", "text", "code", "boolean", "mixed"]

_LONGEST_IDENTIFIER = 60
_EXACT_IN_A_DOUBLE = 2**53


class Input(NamedTuple):
    """A column, as a program sees it."""

    feature: Feature
    name: str  # Its identifier in the program.
    type: InputType
    spellings: Sequence[Sequence[Label]]  # For each category: its own label, then its aliases.
    missing_marks: Sequence[Label]  # Besides null, the missing values that conditions check for.

    @property
    def is_rounded(self) -> bool:
        return self.type == "code" and self.feature.rounding != "none"


def typed_input(feature: Feature, name: str) -> Input:
    """A column in one type, with those of its aliases and missing marks that have that type."""
    if feature.kind != "category":
        return Input(feature, name, feature.kind, (), feature.missing_numbers)
    type, labels = typed_labels(feature.categories, f"categories of {feature.name!r}")
    if not labels and feature.rounding != "none":
        type = "code"
    if type == "text":
        texts = [mark for mark in feature.missing_values if isinstance(mark, str)]
        return Input(feature, name, type, with_aliases(feature, labels), texts)
    marks = feature.missing_numbers if type == "code" else ()
    return Input(feature, name, type, [[label] for label in labels], marks)


def with_aliases(feature: Feature, labels: Sequence[Label]) -> list[list[Label]]:
    """Each of `labels`, which stand for the feature's categories, followed by its aliases."""
    spellings = {
        category: [label] for category, label in zip(feature.categories, labels, strict=True)
    }
    for alias, category in feature.aliases:
        spellings[category].append(alias)
    return list(spellings.values())


def typed_labels(labels: Sequence[Label], what: str) -> tuple[InputType, Sequence[Label]]:
    """The labels in one type, for a target that cannot mix them. Text is the last resort."""
    if labels and all(isinstance(label, bool) for label in labels):
        return "boolean", labels
    if labels and all(map(fits_a_double, labels)):
        return "code", labels
    texts = [label if isinstance(label, str) else label_text(label) for label in labels]
    if len(set(texts)) < len(texts):
        raise DtvizError(
            f"The {what} mix text and numbers that are spelt alike, which this format cannot "
            "tell apart. Rename them, or export to Python."
        )
    return "text", texts


def fits_a_double(label: Label) -> bool:
    return isinstance(label, float) or (type(label) is int and abs(label) < _EXACT_IN_A_DOUBLE)


def checked_name(name: str, role: str, keywords: Collection[str] = ()) -> str:
    """A name that the user chose for the program itself."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in keywords:
        raise DtvizError(
            f"{name!r} cannot be the {role}. Use letters, digits and underscores, starting with "
            "a letter, and no keyword."
        )
    return name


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
    reserved: Collection[str] = (),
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
