"""Read a column of a training table as categories."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dtviz.errors import DtvizError, listing
from dtviz.model.features import Label
from dtviz.tables.numbers import TableDecimal, read_numbers
from dtviz.tables.source import MissingMarks, RawColumn, TypedValues
from dtviz.tables.words import (
    DOUBTFUL_WORDS,
    ERROR_WORDS,
    TRUTH_WORDS,
    case_folder,
    is_number,
    is_zero_padded,
    label_of,
    rough_spelling,
    spelled_value,
)

_MOST_TO_COMPARE = 1000
_DIGITS = re.compile(r"((?:^-)?[0-9]{1,30}(?:\.[0-9]{1,30})?)")

Labels = list[Any]  # One for each distinct cell, with None for missing.


def read_categories(
    raw: RawColumn,
    keep_text: bool,
    table_decimal: TableDecimal,
    is_missing_among_numbers: Callable[[str], bool],
) -> TypedValues:
    """With `keep_text`, "4" and "true" stay text. The last two are `Inference`'s evidence."""
    coded, marks = raw.cells.coded, MissingMarks(raw.source.options)
    labels: Labels = [
        None if cell is None or cell == "" or cell in marks else label_of(cell)
        for cell in coded.plain
    ]
    if not coded.declared:
        labels = _without_missing_words(raw, labels, marks, is_missing_among_numbers)
        labels = _of_one_type(raw, labels, keep_text, marks, table_decimal)
        labels = _in_one_case(raw, labels)
    categories = [label for label in dict.fromkeys(labels) if label is not None]
    if not coded.declared:
        categories.sort(key=_natural_order)
        _note_near_twins(raw, categories)
    positions = {label: code for code, label in enumerate(categories)}
    codes = np.array([*(positions.get(label, -1) for label in labels), -1], np.int32)[coded.codes]

    spellings = [
        (cell, label)
        for cell, label in zip(coded.distinct, labels, strict=True)
        if isinstance(cell, str) and cell != label
    ]
    aliases = [(str(text), label) for text, label in spellings if not _is_plain(text, label)]
    blanks = {str(text) for text, label in spellings if label is None} | set(marks.texts)
    numbers: Sequence[Label] = ()
    if any(isinstance(label, str) for label in categories):
        blanks |= {""} if raw.source.is_untyped and (coded.codes < 0).any() else set()
    else:
        blanks = {text for text in blanks if text and not is_number(text.strip())}
        numbers = [] if set(map(type, categories)) == {bool} else marks.numbers
    missing_values = (*sorted(blanks), *numbers)
    return TypedValues(
        "category",
        codes,
        missing_values,
        categories=tuple(categories),
        aliases=tuple(sorted(aliases)),
    )


def _is_plain(text: str, label: Label | None) -> bool:
    """Whether any program would read the text as this number or truth value, or it is a blank."""
    return label is None or (not isinstance(label, str) and spelled_value(text) == label)


def _without_missing_words(
    raw: RawColumn,
    labels: Labels,
    marks: MissingMarks,
    is_missing_among_numbers: Callable[[str], bool],
) -> Labels:
    words = {label for label in labels if isinstance(label, str) and marks.is_missing(label)}
    if not words:
        return labels
    peers = [label for label in labels if label is not None and label not in words]
    if peers and all(_value(peer) is not None for peer in peers):
        missing = words
    else:
        missing = {
            word for word in words if _means_missing(word, peers, words, is_missing_among_numbers)
        }
    if missing:
        raw.source.note(f"In {raw.name!r}, read as missing: {listing(sorted(missing))}.")
    if kept := sorted(word for word in words - missing if word.lower() in DOUBTFUL_WORDS):
        raw.source.note(
            f"In {raw.name!r}, kept as a category: {listing(kept)}. "
            "If it marks a missing value, say so with --missing (missing=)."
        )
    return [None if label in missing else label for label in labels]


def _means_missing(
    word: str, peers: list[Label], words: set[str], is_missing_among_numbers: Callable[[str], bool]
) -> bool:
    """Among text, a word is a category unless it stands out and the table uses it for gaps."""
    texts = [str(peer) for peer in peers]
    if word == "?":
        return not any(len(text) == 1 and not text.isalnum() for text in [*texts, *words - {"?"}])
    if word.lower() not in DOUBTFUL_WORDS:
        return word in ERROR_WORDS
    # Beside EU or None, NA is more likely North America or "not applicable".
    looks_like_a_category = len(words - ERROR_WORDS - {"?"}) > 1 or any(
        text.isupper() and len(text) > 1 for text in texts
    )
    return not looks_like_a_category and is_missing_among_numbers(word)


def _value(label: Label) -> Label | None:
    """The number or truth value that a label stands for, unless it is a code such as 007."""
    if not isinstance(label, str):
        return label
    return None if is_zero_padded(label) else spelled_value(label)


def _of_one_type(
    raw: RawColumn,
    labels: Labels,
    keep_text: bool,
    marks: MissingMarks,
    table_decimal: TableDecimal,
) -> Labels:
    """Numbers or truth values if every label is one, and otherwise text throughout."""
    present = [label for label in labels if label is not None]
    if not any(isinstance(label, str) for label in present):
        return labels
    if not keep_text and all(str(label).lower() in TRUTH_WORDS for label in present):
        return [None if label is None else TRUTH_WORDS[str(label).lower()] for label in labels]
    if not keep_text and all(is_number(x) and not is_zero_padded(str(x)) for x in present):
        values = _numeric_labels(raw, labels, marks, table_decimal)
        if values is not None:
            return [None if value in marks else value for value in values]
    return [None if label is None else str(label) for label in labels]


def _numeric_labels(
    raw: RawColumn, labels: Labels, marks: MissingMarks, table_decimal: TableDecimal
) -> Labels | None:
    """None where numbers would lose something: 1.1 and 1.10 are two versions, 5% is a label."""
    if (raw.source.options.decimal or table_decimal()) == ",":
        try:
            numbers = np.empty(len(labels) + 1)
            numbers[raw.cells.coded.codes] = read_numbers(raw, marks, table_decimal).values
        except DtvizError:
            return None
        return [None if x != x else label_of(x) for x in numbers[:-1].tolist()]
    values = {label: _value(label) for label in labels if label is not None}
    fractions = [value for value in values.values() if isinstance(value, float)]
    if len(set(fractions)) < len(fractions):
        return None
    if not all(isinstance(value, int | float) for value in values.values()):
        return None
    return [values.get(label) for label in labels]


def _in_one_case(raw: RawColumn, labels: Labels) -> Labels:
    """Words that differ only in letter case take their commonest spelling."""
    texts = {label for label in labels if isinstance(label, str)}
    if len(set(map(str.casefold, texts))) == len(texts):
        return labels
    counts: Counter[Any] = Counter()
    for label, count in zip(labels, raw.cells.coded.counts().tolist(), strict=True):
        counts[label] += count
    fold = case_folder(texts)
    usual: dict[str, str] = {}
    spellings = {
        text: usual.setdefault(fold(text), text)
        for text in sorted(texts, key=lambda text: (-counts[text], text))
    }
    if changed := [text for text, spelling in spellings.items() if text != spelling]:
        raw.source.note(
            f"In {raw.name!r}, letter case is ignored: {changed[0]!r} is read as "
            f"{spellings[changed[0]]!r}.",
            quoting=raw.name,
        )
    return [spellings.get(label, label) for label in labels]


def _natural_order(label: Label) -> tuple[Any, ...]:
    if not isinstance(label, str):
        return ["", label], ""
    parts: list[Any] = _DIGITS.split(label.casefold())
    parts[1::2] = map(float, parts[1::2])
    return parts, label


def _note_near_twins(raw: RawColumn, categories: list[Label]) -> None:
    """They may be typing slips or, like Aa and AA in genetics, the very point."""
    seen: dict[str, str] = {}
    for label in categories[:_MOST_TO_COMPARE]:
        if (
            isinstance(label, str)
            and (twin := seen.setdefault(rough_spelling(label), label)) != label
        ):
            raw.source.note(
                f"In {raw.name!r}, {twin!r} and {label!r} are separate categories. "
                "If they mean the same, spell them the same.",
                quoting=raw.name,
            )
            return
