"""Read a column as dates, in seconds since 1970. Day and month are never guessed."""

import math
import re
from datetime import datetime
from functools import lru_cache

from dtviz.errors import DtvizError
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


def is_date(cell: object, date_format: str | None) -> bool:
    return any(_seconds(cell, order, date_format) is not None for order in _ORDERS)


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
    readings = {
        order: [
            math.nan if origin.is_missing(cell) else _seconds(cell, order, date_format)
            for cell in coded.plain
        ]
        for order in origin.date_orders.get(raw.name, _ORDERS)
    }
    whole = {order: seconds for order, seconds in readings.items() if None not in seconds}
    if not whole:
        code = min(readings.values(), key=lambda seconds: seconds.count(None)).index(None)
        raise raw.refusal(
            code,
            "is not a date, or not in the form of the others. Correct it, or give the form with "
            "--date-format (date_format=), such as %d/%m/%Y.",
        )
    first, *others = ([second or 0.0 for second in seconds] for seconds in whole.values())
    for other in others:
        if other != first:
            raise _ambiguity(raw, first, other)
    origin.date_orders[raw.name] = list(whole)
    if len(whole) == 1:
        origin.note(f"Dates in {raw.name!r} are read as {next(iter(whole))}.")
    return coded.spread(first)


def _ambiguity(raw: RawColumn, one: list[float], other: list[float]) -> DtvizError:
    code = next(code for code, seconds in enumerate(one) if abs(seconds - other[code]) > 0)
    return raw.refusal(
        code,
        f"could be {date_text(one[code])} or {date_text(other[code])}. Give the order of day and "
        "month with --date-format (date_format=), such as %d/%m/%Y or %m/%d/%Y.",
    )


def _seconds(cell: object, order: str, date_format: str | None) -> float | None:
    if isinstance(cell, datetime):
        return date_seconds(cell)
    if date_format:
        try:
            text = f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)
            return date_seconds(datetime.strptime(text, date_format))
        except (ValueError, re.error):
            pass
    if not isinstance(cell, str) or not (parts := _DAY_AND_TIME.fullmatch(cell.lower())):
        return None
    if date_format and _UNCLEAR_DAY.fullmatch(parts["day"]):
        # The format settles the day, whether or not it mentions the time that follows.
        midnight = None if parts["hour"] is None else _seconds(parts["day"], order, date_format)
        day = None if midnight is None else date_text(midnight)
    else:
        day = _iso_day(parts["day"], order)
    if day is None:
        return None
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    try:
        time = f"{hour:02}:{parts['rest'] or '00'}{parts['zone'] or ''}"
        return date_seconds(datetime.fromisoformat(f"{day}T{time}"))
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=2**15)
def _iso_day(text: str, order: str) -> str | None:
    if _UNCLEAR_DAY.fullmatch(text):
        parts = dict(zip(order.split("/"), re.findall(r"\d+", text), strict=True))
    elif match := next(filter(None, (form.fullmatch(text) for form in _CLEAR_DAYS)), None):
        parts = match.groupdict()
    else:
        return None
    year, month = int(parts["year"]), parts["month"]
    if len(parts["year"]) == 1:
        return None
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # As strptime does.
    number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0)
    return f"{year:04}-{number:02}-{int(parts.get('day') or 1):02}"
