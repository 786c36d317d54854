"""Python 3.8 and later."""

import keyword
import re
from collections.abc import Sequence

from dtviz.writers.code.answers import rounded
from dtviz.writers.code.language import Language, OnDemand, Result
from dtviz.writers.code.literals import comma_list, quoted, wide_escape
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

_NUMBER = """
def _number(value):
    try:
        return float(value)
    except (TypeError, ValueError):
        if _is_missing(value):
            return math.nan
        raise
"""

_WITH_FLOATS = """
def _with_floats(row):
    return {**row, **{name: _number(row[name]) for name in _NUMBERS}}
"""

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
    number = _number({"true": 1, "false": 0}.get(str(value).strip().lower(), value))
    return None if math.isnan(number) else {0: False, 1: True}.get(number, number)
"""

_CATEGORY = '''
def _category(value, spellings):
    """As the model spells it, or None if missing. A new one passes; a near miss does not."""
    if value not in spellings and isinstance(value, str):
        value = value.strip()
    if value in spellings or _is_missing(value):
        return spellings.get(value)
    is_alike = _meaning(value) in map(_meaning, [*spellings, *_BLANKS])
    if is_alike or not isinstance(value, (str, type(next(iter(spellings), "")))):
        raise ValueError(f"{value!r} is not spelt like the categories {list(spellings)[:9]}.")
    return value


def _meaning(value):
    text = unicodedata.normalize("NFKC", str(value)).strip(" \\0\\x1a\\ufeff\\u200b").casefold()
    try:
        return float({"true": 1, "false": 0}.get(text, text)).hex()
    except ValueError:
        return text
'''

_IS_MISSING = """
def _is_missing(value):
    return value is None or str(value).strip() in _BLANKS


_BLANKS = {$blanks}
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

# A float costs no call. Any other number is converted, as a NumPy float32 compares in float32.
_FLOAT = "{id} = _x if type(_x := row[{key}]) is float else _number(_x)"
_OWN_NAMES = "row score scores i math type float abs range predict TypeError ValueError CLASSES"

PYTHON = Language(
    title="Python",
    text=_text,
    flags=("False", "True"),
    both=" and ",
    either=" or ",
    negation="not ({})",
    absolute="abs({})",
    missing={"number": "math.isnan({})", "text": "{} is None", "flag": "{} is None"},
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
        "unicodedata.": "import unicodedata",
        "array(": "from array import array",
        "timezone.": "from datetime import date, datetime, timezone",
    },
    helpers={
        "_with_floats(": _WITH_FLOATS,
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
        "number": _FLOAT,
        "code": _FLOAT,
        "date": "{id} = _seconds(row[{key}])",
        "text": "{id} = _category(row[{key}], _{id}_spellings)",
        "flag": "{id} = _flag(row[{key}])",
        "down": "{id} = _whole(row[{key}], math.floor)",
        "toward_zero": "{id} = _whole(row[{key}], math.trunc)",
    },
    categories="_{id}_spellings = {{{}}}",
    spelling=("{}: {}", "{}: None"),
    on_demand=OnDemand(
        value="float(row[{}])",
        names="_NUMBERS = [{}]",
        attempt="try:",
        retry=(
            "except (TypeError, ValueError):  # A blank, such as None.",
            "    return {}(_with_floats(row))",
        ),
    ),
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
