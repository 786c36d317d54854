"""Read a column as numbers."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from dtviz.errors import listing
from dtviz.model.arrays import Floats
from dtviz.tables.raw import RawColumn
from dtviz.tables.words import (
    CURRENCIES,
    DOUBTFUL_WORDS,
    ERROR_WORDS,
    TRUTH_WORDS,
    clean,
    is_number,
    parse_number,
)

_HOW_TO_MEND = "Correct it, or say that it marks a missing value with --missing (missing=)."


def read_numbers(raw: RawColumn) -> Floats:
    values = plain_numbers(raw)
    return spelled_numbers(raw) if values is None else values


def plain_numbers(raw: RawColumn) -> Floats | None:
    """The quick way, for a column of nothing but plainly written numbers and missing values."""
    origin = raw.origin
    if any(not (origin.is_missing(x) or is_number(x)) for x in map(clean, raw.cells.sample[:3])):
        return None
    if origin.delimiter == ";" and not origin.decimal and not raw.cells.plain_numbers(","):
        return None  # Semicolons hint that 1.234 may be over a thousand.
    plain = raw.cells.plain_numbers("." if raw.cells.kind else origin.decimal or ".")
    if plain is None or not all(origin.is_missing(clean(text)) for text in plain.leftovers):
        return None
    _note_missing_words(raw, map(clean, plain.leftovers))
    return _without_marks(raw, plain.values)


def spelled_numbers(raw: RawColumn) -> Floats:
    """The careful way. One decimal mark must serve the whole column."""
    origin, coded = raw.origin, raw.cells.coded
    cells = [None if origin.is_missing(cell) else cell for cell in coded.plain]
    marks = origin.options.get("decimal") or (",." if origin.decimal == "," else ".,")
    readings = []
    for mark in marks:
        readings.append([_number(cell, mark) for cell in cells])
        if origin.decimal and None not in readings[-1]:
            break
    numbers = min(readings, key=lambda reading: reading.count(None))
    if None in numbers:
        code = numbers.index(None)
        if is_number(cells[code]):
            raise raw.refusal(code, "has another decimal mark than the rest. Correct it.")
        raise raw.refusal(code, f"is not a number. {_HOW_TO_MEND}")
    if not any(None in reading for reading in readings):
        for code, (one, other) in enumerate(zip(readings[0], readings[-1], strict=True)):
            if one != other and cells[code] is not None:
                advice = "Name the decimal mark with --decimal (decimal=)."
                raise raw.refusal(code, f"could be {one:g} or {other:g}. {advice}")
    _check_one_unit(raw, numbers)
    _note_missing_words(raw, set(coded.plain).difference(cells))
    return _without_marks(raw, coded.spread(numbers))


def _number(cell: object, mark: str) -> float | None:
    if isinstance(cell, str):
        number = parse_number(cell, mark)
        return TRUTH_WORDS.get(cell.lower()) if number is None else number
    if isinstance(cell, int):
        return float(cell) if cell.bit_length() < 1024 else None
    return math.nan if cell is None else cell if isinstance(cell, float) else None


def _without_marks(raw: RawColumn, values: Floats) -> Floats:
    marks = [mark for mark in raw.origin.missing if not isinstance(mark, str)]
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _check_one_unit(raw: RawColumn, numbers: Sequence[float | None]) -> None:
    texts = [cell if isinstance(cell, str) else "" for cell in raw.cells.coded.plain]
    joined = "".join(texts)
    units = sorted((unit for unit in CURRENCIES + "%" if unit in joined), key=joined.index)
    if len(units) > 1:
        code = next(code for code, text in enumerate(texts) if units[1] in text)
        raise raw.refusal(code, f"is not in {units[0]}, as earlier rows are. Use one unit.")
    if units == ["%"]:
        for code, (text, number) in enumerate(zip(texts, numbers, strict=True)):
            if "%" not in text and abs(number or 0) > 1 and number not in raw.origin.missing:
                raise raw.refusal(code, "has no %, as other rows have. Use one unit.")
        raw.origin.note(f"Percentages in {raw.name!r} are read as fractions: 50% is 0.5.")


def _note_missing_words(raw: RawColumn, cells: Iterable[object]) -> None:
    """Nobody needs telling about NA, but a dash might have meant zero."""
    texts = {cell for cell in cells if isinstance(cell, str)} - ERROR_WORDS - raw.origin.missing
    if words := sorted(text for text in texts if text.lower() not in DOUBTFUL_WORDS):
        raw.origin.note(f"In {raw.name!r}, read as missing: {listing(words)}.")
