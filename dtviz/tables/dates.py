"""Read a column as dates, in seconds since 1970. Day and month are never guessed."""

import math
import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np

from dtviz.model.arrays import Floats
from dtviz.model.features import date_seconds, date_text
from dtviz.tables.raw import RawColumn

_ORDERS = ["day/month/year", "month/day/year", "year/month/day"]
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_DAY_AND_TIME = re.compile(
    r"(?P<day>.{6,30}?)(?:(?:,? +|t)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLEAR_DAYS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_WEEKDAY}{_DAY}[- /]?{_NAME},?[- /]?(?P<year>\d{{4}}|\d\d)",
        rf"{_WEEKDAY}{_NAME}[- ](?:{_DAY},?[- ])?(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_NAME}[- ]{_DAY}",
    )
]
# With dots and a short year, both other parts need two digits, or version numbers would match.
_UNCLEAR_DAY = re.compile(
    r"\d\d?([-/])\d\d?\1\d\d(?:\d\d)?|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
)
# Forms that are not read: other languages' months, named time zones, and Jan-15, a day or a year.
_DATELIKE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d{8})[, t]+\d\d?[:.h\d].*"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,12}\.? (?:de )?(?:19|20)\d\d(?: .*)?"
    r"|\w{3} \w{3} +\d\d? \d\d:\d\d.*"
    rf"|(?:{'|'.join(_MONTH_NUMBERS)})-\d\d|\d\d?-(?:{'|'.join(_MONTH_NUMBERS)})"
)
_DOUBTFUL_CENTURY = date_seconds(datetime(2040, 1, 1))  # From here, 1940 is as likely.
HOW_TO_DATE = (
    "Write it as 2024-01-31, or give the form with --date-format (date_format=), such as %d/%m/%Y."
)

_Readings = tuple[float | None, ...]  # Seconds by each of `_ORDERS`; None where it gives no date.
_NO_DATE: _Readings = (None,) * len(_ORDERS)


def is_date(cell: object, date_format: str | None) -> bool:
    return _readings(cell, date_format) != _NO_DATE


def resembles_date(cell: object) -> bool:
    """Whether a person would take the cell for a date, even if it cannot be read as one."""
    return is_date(cell, None) or _DATELIKE.fullmatch(str(cell).lower()) is not None


def plain_dates(raw: RawColumn) -> Floats | None:
    """The quick way, for a source's own dates and ISO 8601."""
    if raw.cells.kind != "date" and (raw.origin.missing or raw.origin.options.get("date_format")):
        return None
    return raw.cells.plain_dates()


def read_dates(raw: RawColumn) -> Floats:
    if (values := plain_dates(raw)) is not None:
        return values
    origin, coded = raw.origin, raw.cells.coded
    date_format = origin.options.get("date_format")
    blank = (math.nan,) * len(_ORDERS)
    by_cell = [blank if origin.is_missing(x) else _readings(x, date_format) for x in coded.plain]
    readings = {
        order: [seconds[_ORDERS.index(order)] for seconds in by_cell]
        for order in origin.date_orders.get(raw.name, _ORDERS)
    }
    whole = {order: seconds for order, seconds in readings.items() if None not in seconds}
    if not whole:
        code = min(readings.values(), key=lambda seconds: seconds.count(None)).index(None)
        raise raw.refusal(code, f"is not a date, or not in the form of the others. {HOW_TO_DATE}")
    first, *others = (np.array(seconds, np.float64) for seconds in whole.values())
    for other in others:
        for code in np.flatnonzero(np.abs(first - other) > 0)[:1].tolist():
            raise raw.refusal(
                code,
                f"could be {date_text(first[code])} or {date_text(other[code])}. Give the order of "
                "day and month with --date-format (date_format=), such as %d/%m/%Y or %m/%d/%Y.",
            )
    for code in [] if date_format else np.flatnonzero(first >= _DOUBTFUL_CENTURY).tolist():
        if not re.search(r"\d{4}", str(coded.plain[code]).partition(":")[0]):
            year = date_text(first[code])[2:4]
            raise raw.refusal(code, f"could be in 19{year} or 20{year}. Write the year in full.")
    origin.date_orders[raw.name] = list(whole)
    if len(whole) == 1:
        origin.note(f"Dates in {raw.name!r} are read as {next(iter(whole))}.")
    return coded.spread(first.tolist())


def _readings(cell: object, date_format: str | None) -> _Readings:
    seconds = date_seconds(cell) if isinstance(cell, datetime) else _formatted(cell, date_format)
    if seconds is not None:
        return (seconds,) * len(_ORDERS)
    if not isinstance(cell, str) or not (parts := _DAY_AND_TIME.fullmatch(cell.lower())):
        return _NO_DATE
    time = _microseconds(*parts.group("hour", "rest", "half", "zone"))
    if time is None:
        return _NO_DATE
    days = _day_readings(parts["day"], date_format)
    return tuple([None if day is None else (int(day) * 10**6 + time) / 10**6 for day in days])


def _formatted(cell: object, date_format: str | None) -> float | None:
    if date_format:
        text = f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)
        with suppress(ValueError, re.error):
            return date_seconds(datetime.strptime(text, date_format))
    return None


@lru_cache(maxsize=2**17)
def _microseconds(hour: str | None, rest: str, half: str | None, zone: str | None) -> int | None:
    """A time of day, counted from midnight in UTC."""
    if hour is None:
        return 0
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    try:
        moment = datetime.fromisoformat(f"1970-01-01T{hours:02}:{rest}{zone or ''}")
    except ValueError:
        return None
    return round(date_seconds(moment) * 10**6)


@lru_cache(maxsize=2**15)
def _day_readings(text: str, date_format: str | None) -> _Readings:
    if not _UNCLEAR_DAY.fullmatch(text):
        match = next(filter(None, (form.fullmatch(text) for form in _CLEAR_DAYS)), None)
        return (_midnight(**match.groupdict()) if match else None,) * len(_ORDERS)
    if date_format:  # It settles the day, whether or not it mentions the time that follows.
        return (_formatted(text, date_format),) * len(_ORDERS)
    numbers = re.findall(r"\d+", text)
    return tuple(_midnight(**dict(zip(o.split("/"), numbers, strict=True))) for o in _ORDERS)


def _midnight(year: str, month: str, day: str | None = None) -> float | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # As strptime has it.
    number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0)
    with suppress(ValueError):
        if len(year) > 1:
            return date_seconds(datetime(century + int(year), number, int(day or 1)))
    return None
