"""Read a column as dates or as times of day, in seconds. Day and month are never guessed.

The *shape* of a cell is its text with every digit a 0. The shape tells which `strptime` formats the
cell could have. pandas parses all the cells of a format at once, and the model stores the format.
"""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Bools, Floats
from dtviz.model.features import DAY_SECONDS, Notation, date_seconds, date_text
from dtviz.tables.cells import ArrayCells
from dtviz.tables.source import MissingMarks, RawColumn, TypedValues
from dtviz.tables.words import label_of

Temporal = Literal["date", "time"]

HOW_TO_DATE = (
    "Write it as 2024-01-31, or give the form with --date-format (date_format=), such as %d/%m/%Y."
)
_ORDERS = {"dmY": "day/month/year", "mdY": "month/day/year", "Ymd": "year/month/day"}
_ISO = "ISO8601"  # As pandas calls it.
_ZEROS = str.maketrans("123456789", "0" * 9)
_NAMES = {
    name.lower(): directive
    for directive, names in (
        ("%B", calendar.month_name[1:]),
        ("%b", calendar.month_abbr[1:]),
        ("%A", calendar.day_name),
        ("%a", calendar.day_abbr),
    )
    for name in names
}
_MONTH = rf"(?:{'|'.join(name for name, code in _NAMES.items() if code in ('%B', '%b'))})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"00?(?:st|nd|rd|th|\.)?"
# The shapes of a day, each with the fields that its numbers hold. None stands for any of `_ORDERS`.
_DAY_SHAPES = {
    r"0000([-/.])00?\1(00?)|0000[年년] ?00?[月월](?: ?00?[日일])?|0000[-/]00": "Ymd",
    r"00?/0000": "mY",
    rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH},?[- /]?00(?:00)?|{_MONTH}[- ]{_DAY},?[- ]0000)": "dY",
    rf"{_MONTH}[- ]0000|0000[- ]{_MONTH}[- ]{_DAY}": "Yd",
    # With dots and a short year, both other parts need two digits, or version numbers would match.
    r"00?([-/])00?\1(00|0000)|00?\. ?00?\. ?0000|00\.00\.00": None,
}
_ISO_SHAPE = re.compile(r"0000-00-00(?:[T ]00:00(?::00(?:\.0+)?)?(?:Z|[+-]00(?::?00)?)?)?")
_DAY_AND_CLOCK = re.compile(
    r"(?:(?P<day>[^:]{6,30}?)(?P<gap>,? +|t|$))?"
    r"(?:(?P<hour>00?):00(?P<seconds>:00(?:(?P<point>[.,])0+)?)?"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:z|utc|gmt)?)(?P<offset>[+-]00(?::?00)?)?)?",
    re.IGNORECASE,
)
# Forms that are not read: other languages' months, named time zones, and Jan-15, a day or a year.
_DATELIKE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d{8})[, t]+\d\d?[:.h\d].*"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,12}\.? (?:de )?(?:19|20)\d\d(?: .*)?"
    rf"|\w{{3}} \w{{3}} +\d\d? \d\d:\d\d.*|{_MONTH}-\d\d|\d\d?-{_MONTH}",
    re.IGNORECASE,
)
_DOUBTFUL_CENTURY = date_seconds(datetime(2040, 1, 1))  # From here, 1940 is as likely.
_YEARS_OF_MONTHS = date_seconds(datetime(1900, 1, 1)), date_seconds(datetime(2100, 1, 1))


def has_shape_of(kind: Temporal, cell: object) -> bool:
    """A quick first test. 2024-02-30 passes it."""
    return _format_of(_text(cell).translate(_ZEROS), kind, "dmY") is not None


def resembles_date(cell: object) -> bool:
    """Whether a person would take the cell for a date, though it is in no form that is read."""
    return _DATELIKE.fullmatch(str(cell)) is not None


def are_valid(kind: Temporal, cells: Sequence[object], given: str | None) -> Bools:
    """Which cells are dates, or times, in the format that the user has `given` or in any other."""
    texts = [_text(cell) for cell in cells]
    readings = [seconds for seconds, _ in _by_order(texts, kind, list(_ORDERS)).values()]
    if given and kind == "date":
        readings.append(_parse(texts, given))
    return np.asarray(~np.isnan(readings).all(axis=0))


def read_moments(
    raw: RawColumn, kind: Temporal, marks: MissingMarks, required: str | None, trained: str = ""
) -> TypedValues:
    """The `required` format binds. The `trained` one gives way where the cells rule it out."""
    required = required if kind == "date" else None
    plain = raw.cells.plain_dates() if kind == "date" and (raw.cells.kind or not required) else None
    if plain is not None:
        values, words, form = plain, [], ""
    else:
        coded = raw.cells.coded
        is_blank = np.array([marks.is_missing(cell) for cell in coded.plain], bool)
        words = [coded.distinct[code] for code in np.flatnonzero(is_blank).tolist()]
        seconds = np.full(len(is_blank), np.nan)
        present = np.flatnonzero(~is_blank).tolist()
        seconds[present], form = _read_distinct(raw, present, kind, required, trained)
        values = coded.spread(seconds)

    # A mark such as 9999-12-31 is also kept as a number, for tables that hold it as a date.
    texts = sorted({word for word in [*words, *marks.texts] if isinstance(word, str) and word})
    dated = [text for text in marks.texts if has_shape_of(kind, text)]
    numbers = _by_order(dated, kind, [_order_of(form) or "Ymd"]).popitem()[1][0]
    numbers = np.unique(numbers[~np.isnan(numbers)])
    if len(numbers):
        values = np.where(np.isin(values, numbers), np.nan, values)
    return TypedValues(kind, values, (*texts, *numbers.tolist()), Notation(date_format=form))


def _read_distinct(
    raw: RawColumn, codes: list[int], kind: Temporal, required: str | None, trained: str
) -> tuple[Floats, str]:
    """The seconds of some distinct cells, and their commonest format unless that is ISO 8601."""
    texts = [_text(raw.cells.coded.plain[code]) for code in codes]
    known = required or (trained if kind == "date" else "")
    by_known = _parse(texts, known) if known else np.full(len(texts), np.nan)
    if known and not np.isnan(by_known).any():
        return by_known, known

    order = _order_of(required or "")
    readings = _by_order(texts, kind, [order] if order else list(_ORDERS))
    for seconds, _ in readings.values() if required else ():
        np.copyto(seconds, by_known, where=~np.isnan(by_known))
    whole = {order: each for order, each in readings.items() if not np.isnan(each[0]).any()}
    if not whole:
        gaps = min((np.isnan(seconds) for seconds, _ in readings.values()), key=np.count_nonzero)
        cause = f"is not a date, or not in the form of the others. {HOW_TO_DATE}"
        if kind == "time":
            cause = "is not a time of day. Write it as 08:30."
        raise raw.refusal(codes[gaps.argmax()], cause)
    # Only the day's part of the trained format needs to agree, as a time may have been added.
    as_trained = {o: each for o, each in whole.items() if trained and each[1][:8] == trained[:8]}
    (seconds, form), *others = (as_trained or whole).values()
    for other, _ in others:
        for at in np.flatnonzero(seconds != other)[:1]:
            raise raw.refusal(
                codes[at],
                f"could be {date_text(seconds[at])} or {date_text(other[at])}. Give the order of "
                "day and month with --date-format (date_format=), such as %d/%m/%Y or %m/%d/%Y.",
            )
    if len(whole) == 1 and not required:
        raw.source.note(f"Dates in {raw.name!r} are read as {_ORDERS[next(iter(whole))]}.")
    if "%y" in form and not required:
        _check_century(raw, codes, texts, seconds)
    return seconds, required or form


def _check_century(raw: RawColumn, codes: list[int], texts: list[str], seconds: Floats) -> None:
    short = [at for at, text in enumerate(texts) if not re.search(r"\d{4}", text.partition(":")[0])]
    for at in short:
        if seconds[at] >= _DOUBTFUL_CENTURY:
            year = date_text(seconds[at])[2:4]
            raise raw.refusal(codes[at], f"could be in 19{year} or 20{year}. Write it in full.")
    first, last = (date_text(end(seconds[short]))[:4] for end in (np.min, np.max))
    years = first if first == last else f"{first} to {last}"
    raw.source.note(
        f"The two-digit years in {raw.name!r} are read as {years}. If that is the wrong century, "
        "write them in full."
    )


def _by_order(texts: list[str], kind: Temporal, orders: list[str]) -> dict[str, tuple[Floats, str]]:
    """For each order of day, month and year: the seconds or NaN, and the commonest format."""
    rows_by_shape = defaultdict(list)
    for at, text in enumerate(texts):
        rows_by_shape[text.translate(_ZEROS)].append(at)
    parsed: dict[tuple[str, str], Floats] = {}  # Most shapes have one format in every order.
    readings = {}
    for order in orders:
        seconds, counts = np.full(len(texts), np.nan), Counter[str]()
        for shape, rows in rows_by_shape.items():
            if form := _format_of(shape, kind, order):
                if (shape, form) not in parsed:
                    parsed[shape, form] = _parse([texts[at] for at in rows], form)
                seconds[rows] = parsed[shape, form]
                counts[form] += len(rows)
        if kind == "time":
            seconds = np.round(seconds % DAY_SECONDS, 6)
        del counts[_ISO]
        for form in [form for form in counts if "%B" in form]:  # May is also a short name.
            counts[form] += counts.pop(form.replace("%B", "%b"), 0)
        readings[order] = seconds, max(counts, key=counts.__getitem__, default="")
    return readings


def _parse(texts: list[str], form: str) -> Floats:
    import pandas as pd

    try:
        moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise DtvizError(f"{form!r} is not a date format: {error}.") from None
    seconds = ArrayCells(moments.tz_convert(None).to_numpy()).plain_dates()
    assert seconds is not None
    if "%m" in form and "%d" not in form:  # 1234-05 is a code, not a month.
        seconds[(seconds < _YEARS_OF_MONTHS[0]) | (seconds >= _YEARS_OF_MONTHS[1])] = np.nan
    return seconds


@lru_cache(maxsize=4096)
def _format_of(shape: str, kind: Temporal, order: str) -> str | None:
    if kind == "date" and _ISO_SHAPE.fullmatch(shape):
        return _ISO
    parts = _DAY_AND_CLOCK.fullmatch(shape)
    if not parts or not shape or bool(parts["day"]) != (kind == "date"):
        return None
    clock = ""
    if parts["hour"]:
        clock = "%I:%M" if parts["half"] else "%H:%M"
        clock += ":%S" if parts["seconds"] else ""
        clock += f"{parts['point']}%f" if parts["point"] else ""
        clock += f"{parts['half'][:-2]}%p" if parts["half"] else ""
        clock += parts["zone"] + ("%z" if parts["offset"] else "")
    if kind == "time":
        return None if parts["zone"] or parts["offset"] else clock
    for pattern, fields in _DAY_SHAPES.items():
        if re.fullmatch(pattern, parts["day"], re.IGNORECASE):
            return _day_format(parts["day"], fields or order) + parts["gap"] + clock
    return None


def _day_format(shape: str, fields: str) -> str:
    remaining = iter(fields)

    def directive(token: re.Match[str]) -> str:
        if not token[0].startswith("0"):
            return _NAMES.get(token[0].lower(), token[0])
        field = next(remaining)
        return "%y" if field == "Y" and len(token[0]) < 4 else f"%{field}"

    return re.sub("0+|[A-Za-z]+", directive, shape)


def _order_of(form: str) -> str | None:
    order = "".join(re.findall("%([dmYy])", form)).replace("y", "Y")
    return order if order in _ORDERS else None


def _text(cell: object) -> str:
    """Typed cells are read through their ISO text. `strptime` knows "Sep" but not "Sept"."""
    text = str(label_of(cell) if isinstance(cell, datetime | float) else cell)
    return re.sub(r"(?i)\b(sep)t\b", r"\1", text) if "ept" in text or "EPT" in text else text
