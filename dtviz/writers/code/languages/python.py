"""Python 3.8 and later."""

import keyword
import re
from collections.abc import Sequence

from dtviz.tables import MISSING_WORDS
from dtviz.writers.code.answers import rounded
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import comma_list, quoted, wide_escape
from dtviz.writers.code.spellings import BLANK_WORDS
from dtviz.writers.code.syntax import Speller


def _text(text: str) -> str:
    return quoted(text, wide_escape)


def _comment(text: str) -> str:
    """Near the top of a file, "coding: x" in a comment would set the file's encoding."""
    return "# " + re.sub("coding([:=])", r"coding \1", text)


def _quick_sum(speller: Speller, calls: Sequence[str]) -> list[str]:
    """Two ways to add trees that are several times faster than a call for each addition."""
    model = speller.model
    widths = {tree.value.shape[1] for tree in model.trees}
    base = [speller.number(rounded(model, number)) for number in model.base]
    if model.precision == "float32" and widths == {1}:
        additions = zip(model.trees, calls, strict=True)
        return [
            speller.fill('_sums = array("f", [{}])  # It adds in float32.', comma_list(base)),
            *(f"_sums[{tree.output}] += {call}" for tree, call in additions),
            "scores = _sums.tolist()" if len(base) == len(model.classes) else "score = _sums[0]",
        ]
    if model.precision == "float32" or 1 in widths:
        return []
    sums, parts = ([f"_{letter}{i}" for i in range(len(base))] for letter in "sp")
    return [
        f"{', '.join(sums)} = {', '.join(base)}",
        f"for {', '.join(parts)} in (",
        *(f"    {call}," for call in calls),
        "):",
        *(f"    {total} += {part}" for total, part in zip(sums, parts, strict=True)),
        f"scores = [{', '.join(sums)}]",
    ]


_FRAME = """
$header

$imports

$constants


$public


$private


$helpers
"""

_NUMBER = '''
def _number(value):
    """A float, even for a NumPy float32, which would compare in single precision."""
    if isinstance(value, (int, float)):
        return float(value)
    if _is_missing(value):
        return math.nan
    if isinstance(value, Decimal) or (hasattr(value, "dtype") and value.dtype.kind in "biuf"):
        return float(value)
    raise TypeError(f"Expected a number, not {value!r}.")
'''

_SECONDS = '''
def _seconds(value):
    """A date as seconds since 1970. One with no time zone counts as UTC."""
    if _is_missing(value):
        return math.nan
    if isinstance(value, str) and value[4:5] == value[7:8] == "-":
        value = datetime.fromisoformat(value)
    if not isinstance(value, date):
        raise TypeError(f"Expected a date, a datetime or text such as 2024-12-31, not {value!r}.")
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    return (value if value.tzinfo else value.replace(tzinfo=timezone.utc)).timestamp()
'''

_WHOLE = """
def _whole(value, rounding):
    number = _number(value)
    return rounding(number) if math.isfinite(number) else number
"""

_FLAG = """
def _flag(value):
    return {0: False, 1: True}.get(value, value)
"""

_CATEGORY = '''
def _category(value, known):
    """None if it is missing. A new category passes; what may be a known one misspelt does not."""
    if value in known:
        return value
    if _is_missing(value) or value in _BLANKS:
        return None
    if isinstance(value, str):
        meaning, meanings = _meaning(value), set(map(_meaning, known))
        blanks = _BLANKS if str in map(type, meanings) else _BLANKS | _BLANKS_AMONG_NUMBERS
        is_alike = meaning in meanings or str(meaning) in map(str.casefold, blanks)
        is_new = not is_alike and str in map(type, known)
    else:
        is_new = isinstance(value, numbers.Real) and str not in map(type, known)
    if is_new:
        return value
    raise ValueError(f"{value!r} is not spelt like the categories {sorted(known, key=str)[:9]}.")


def _meaning(value):
    text = unicodedata.normalize("NFKC", str(value)).strip().strip("\\0\\ufeff\\u200b").casefold()
    try:
        return float({"true": 1, "false": 0}.get(text, text))
    except ValueError:
        return text


_BLANKS = {$blanks}
_BLANKS_AMONG_NUMBERS = {MORE}
'''.replace(
    "MORE", comma_list(map(_text, sorted(MISSING_WORDS - set(map(str.lower, BLANK_WORDS)))))
)

_IS_MISSING = """
def _is_missing(value):
    return value is None or type(value).__name__ == "NAType" or value != value
"""

_ADD = """
def _add(scores, parts):
    return [$sum for i in range($n)]
"""

_SINGLE = '''
def _single(number):
    """Round to float32, in which the model was trained to add."""
    return array("f", (number,))[0]
'''

_EXP = """
def _exp(number):
    return math.inf if number > 709.78 else math.exp(number)
"""

_KNOWN = "{id} = _x if (_x := row[{key}]) in _{id}_values else _category(_x, _{id}_values)"
_OWN_NAMES = "row score scores i math type float abs range ValueError CLASSES"

PYTHON = Language(
    title="Python",
    text=_text,
    flags=("False", "True"),
    both=" and ",
    either=" or ",
    negation="not ({})",
    absolute="abs({})",
    missing={
        "number": "math.isnan({})",
        "text": "{} is None",
        "code": "{} is None",
        "flag": "{} is None",
    },
    equals={"flag": "{} is {}"},
    one_of={"text": "{} in {{{}}}", "code": "{} in {{{}}}"},
    frame=_FRAME,
    comment=_comment,
    usage=(
        "predict(row)        # row maps each input's name to its value",
        "predict_proba(row)  # the probability of each class, as a dict",
    ),
    advice="None or NaN is a missing value, and fails every comparison.",
    no_answer="a class is None and a number is NaN",
    date_words="date, datetime or ISO text",
    imports={
        "math.": "import math",
        "numbers.": "import numbers",
        "unicodedata.": "import unicodedata",
        "array(": "from array import array",
        "timezone.": "from datetime import date, datetime, timezone",
        "Decimal": "from decimal import Decimal",
    },
    helpers={
        "_number(": _NUMBER,
        "_seconds(": _SECONDS,
        "_whole(": _WHOLE,
        "_flag(": _FLAG,
        "_category(": _CATEGORY,
        "_is_missing(": _IS_MISSING,
        "_add(": _ADD,
        "_single(": _SINGLE,
        "_exp(": _EXP,
    },
    classes="CLASSES = [{}]",
    gap="\n\n\n",
    style="_".join,
    reserved={*keyword.kwlist, *_OWN_NAMES.split()},
    unicode_identifiers=True,
    mixes_types=True,
    by_name=True,
    access="{}",
    reads={
        # The usual value, a float or a known category, costs no call.
        "number": "{id} = _x if type(_x := row[{key}]) is float else _number(_x)",
        "date": "{id} = _seconds(row[{key}])",
        "text": _KNOWN,
        "code": _KNOWN,
        "flag": "{id} = _flag(_category(row[{key}], _{id}_values))",
        "down": "{id} = _category(_whole(row[{key}], math.floor), _{id}_values)",
        "toward_zero": "{id} = _category(_whole(row[{key}], math.trunc), _{id}_values)",
    },
    categories="_{id}_values = {{{}}}",
    opens=":",
    closes="",
    if_="if {}",
    elif_="elif {}",
    else_="else",
    return_="return {}",
    last="return {}",
    fail="raise ValueError({})",
    declare="{name} = {value}",
    declare_variable="{name} = {value}",
    assign="{} = {}",
    increase="{} += {}",
    for_each_class="for i in range($n)",
    predict="def predict(row)",
    predict_proba="def predict_proba(row)",
    function="def _{name}({row})",
    call="_{name}({row})",
    passes_columns=True,
    results={
        "number": Result(nothing="math.nan"),
        "vector": Result(nothing="[math.nan] * $n"),
        "text": Result(nothing="None"),
    },
    function_size=None,
    vector="[{}]",
    constant_vector="({})",
    keyed="dict(zip(CLASSES, {}))",
    add="_add({}, {})",
    quick_sum=_quick_sum,
    best_class="CLASSES[scores.index(max(scores))]",
    largest="max(scores)",
    single="_single({})",
    exp="_exp({})",
    log1p="math.log1p({})",
)
