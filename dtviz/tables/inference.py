"""Decide whether a column holds numbers, dates or categories, and refuse where it is unclear."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Floats
from dtviz.model.features import Kind
from dtviz.tables.dates import HOW_TO_DATE, is_date, plain_dates, read_dates, resembles_date
from dtviz.tables.numbers import plain_numbers, read_numbers, spelled_numbers
from dtviz.tables.raw import RawColumn
from dtviz.tables.words import clean, is_number, is_zero_padded, parse_number, plain_cell

_GLANCE = 100  # Distinct cells that are enough to see that a column is text.
_FEW = 12  # More distinct numbers than this look like measurements.
_RARE = 0.02  # A share of the rows.
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|more|plus|or \w+|and \w+)", re.I)
_CODE = re.compile(r"[a-z]+-?\d+|\d+[a-z]", re.I)
_SEASON = re.compile(r"\d{4}[-/]\d\d")  # 2011-12 could be a month, but 2012-13 shows it is not.
_WITH_UNIT = re.compile(
    r"[-+]?\d[\d.,]* ?([^\d\s.,][^\d\s]{0,9})|(USD|EUR|GBP|CHF|[A-Z]{1,2}\$) ?-?\d[\d.,' ]*"
)
_WAYS_OUT = "use --categorical (categorical=) if the column holds categories, or --ignore it."


def infer(raw: RawColumn) -> tuple[Kind, Floats | None]:
    """The kind of a column and, unless it holds categories, its values."""
    kind, date_format = raw.cells.kind, raw.origin.options.get("date_format")
    if kind == "category":
        return kind, None
    if kind:
        return kind, read_dates(raw) if kind == "date" else read_numbers(raw)
    if any(is_date(clean(text), date_format) for text in raw.cells.sample[:1]):
        if (dates := plain_dates(raw)) is not None:
            return "date", dates
    elif (numbers := plain_numbers(raw)) is not None and not np.isnan(numbers).all():
        is_padded = any(is_zero_padded(text.strip()) for text in raw.cells.sample)
        if not is_padded and not (are_whole(numbers) and raw.cells.has_zero_padding()):
            return "number", numbers
        if _holds_codes(raw):
            return "category", None
    return _infer_from_distinct(raw, lambda cell: is_date(cell, date_format))


def are_whole(numbers: Floats) -> bool:
    """Whether every number that is present is an integer. The first few mostly settle it."""
    parts = [numbers[:16], *(numbers[at : at + 2**15] for at in range(0, len(numbers), 2**15))]
    return not any((np.floor(part) < part).any() or np.isinf(part).any() for part in parts)


def _infer_from_distinct(
    raw: RawColumn, is_a_date: Callable[[Any], bool]
) -> tuple[Kind, Floats | None]:
    coded, is_missing = raw.cells.coded, raw.origin.is_missing
    glance = map(plain_cell, coded.distinct[:: len(coded.distinct) // _GLANCE + 1])
    present = [cell for cell in glance if not is_missing(cell)]
    if present and all(map(is_a_date, present)):
        with suppress(DtvizError):  # What is wrong with it is worked out below.
            return "date", read_dates(raw)
    elif len(present) > _FEW and all(map(resembles_date, present)):
        code = coded.plain.index(next(cell for cell in present if not is_a_date(cell)))
        raise raw.refusal(code, f"is a date in an unknown form. {HOW_TO_DATE} Or {_WAYS_OUT}")
    if present and not any(is_number(cell) or is_a_date(cell) or _unit(cell) for cell in present):
        return "category", None

    cells = {code: cell for code, cell in enumerate(coded.plain) if not is_missing(cell)}
    if not cells:  # Words such as None and NA, with no number beside them, are categories.
        words = [cell for cell in coded.plain if cell and cell not in raw.origin.missing]
        return ("category", None) if words else ("number", np.full(len(coded), np.nan))
    has_dates = any(map(is_a_date, present))
    dates = {code for code, cell in cells.items() if has_dates and is_a_date(cell)}
    if len(dates) == len(cells):
        return "date", read_dates(raw)
    numbers = {code for code, cell in cells.items() if is_number(cell)}
    padded = [code for code in numbers if is_zero_padded(str(cells[code]))]
    if padded and _holds_codes(raw):
        return "category", None
    if len(numbers) == len(cells):
        if padded:
            cause = f"has a leading zero, as codes do, but few others have. Remove it, {_WAYS_OUT}"
            raise raw.refusal(min(padded), cause)
        return "number", spelled_numbers(raw)
    _check_strays(raw, cells, dates, "date")
    _check_strays(raw, cells, numbers, "number")
    _check_units(raw, cells, numbers)
    return "category", None


def _holds_codes(raw: RawColumn) -> bool:
    """Whether zero padding makes codes of a column, or is only the odd 05 among measurements."""
    coded = raw.cells.coded
    texts = [str(cell) for cell in coded.plain]
    widths = {len(text) for text in texts if text[:1].isdigit()}
    n_padded = coded.counts()[list(map(is_zero_padded, texts))].sum()
    return bool(len(texts) <= 2 * _FEW or len(widths) == 1 or n_padded > _RARE * len(coded))


def _check_strays(raw: RawColumn, cells: dict[int, Any], good: set[int], kind: Kind) -> None:
    """Tell a slip among measurements from a scale such as 2, 3, 4, 5more, or from codes."""
    if not good:
        return
    counts = raw.cells.coded.counts()
    strays = {code: str(cell) for code, cell in cells.items() if code not in good}
    n_good, n_stray = counts[list(good)].sum(), counts[list(strays)].sum()
    share = n_stray / (n_good + n_stray)
    is_slip = len(good) > _FEW and len(strays) <= min(max(len(good) // 8, 3), _FEW)
    if kind == "date":
        is_slip |= share <= 0.5
        is_excused = all(map(_SEASON.fullmatch, strays.values()))
    elif any(_is_fraction(cells[code]) for code in good):
        is_slip |= share < 0.5 and len(good) > 2
        is_excused = len(good) <= _FEW and n_good > 4 * len(good) and n_stray > 1
    else:
        is_slip |= (share <= 0.1 or n_stray == 1) and len(good) > 4
        # A spreadsheet shows the dates that lost their format as counts of days.
        is_slip |= len(good) > _FEW and all(is_date(cells[code], None) for code in strays)
        is_scale = len(good) <= (_FEW if n_stray == 1 else 2 * _FEW) and (
            n_good > 4 * len(good) or all(map(_OPEN_ENDED.fullmatch, strays.values()))
        )
        is_excused = is_scale or (len(strays) > 2 and all(map(_CODE.fullmatch, strays.values())))
    if is_slip or share <= _RARE or (share <= 0.5 and len(good) > 2 * _FEW):
        finding = (
            f"{raw.place(next(iter(strays)))} is not a {kind}, "
            f"unlike {n_good:,} of the column's {n_good + n_stray:,} values."
        )
        if is_slip and not is_excused:
            advice = f"Correct it, name it with --missing (missing=), {_WAYS_OUT}"
            raise DtvizError(f"{finding} {advice}")
        raw.origin.note(f"{finding} The column is read as categories.")


def _check_units(raw: RawColumn, cells: dict[int, Any], numbers: set[int]) -> None:
    """A model does not record units, so it could not tell 12 kg from 12 lb later."""
    units = {code: _unit(cell) for code, cell in cells.items() if code not in numbers}
    different = set(units.values())
    if "" in different or len(different) > 3:
        return
    amounts = {cells[code].replace(unit, "").strip() for code, unit in units.items()}
    varied = 2 * len(amounts) > len(raw.cells) > 3 and any(map(_is_fraction, amounts))
    if len(amounts) > 2 * _FEW or varied:
        cause = f"is a number with a unit. Give bare numbers in a single unit, {_WAYS_OUT}"
        raise raw.refusal(next(iter(units)), cause)


def _unit(cell: object) -> str:
    parts = _WITH_UNIT.fullmatch(cell) if isinstance(cell, str) else None
    return parts[1] or parts[2] if parts else ""


def _is_fraction(cell: Any) -> bool:
    if isinstance(cell, str):
        cell = parse_number(cell, ".") or parse_number(cell, ",")
    return isinstance(cell, float) and not cell.is_integer()
