"""JavaScript, as an ES module."""

from dtviz.writers.code.inputs import camel_case
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import quoted, utf16_escape


def _text(text: str) -> str:
    # The file may be pasted into a page's <script>.
    return quoted(text, utf16_escape).replace("</", "\\x3c/").replace("<!", "\\x3c!")


_FRAME = """
$header

$constants

$public

$private

$helpers
"""

_CELL = """
function cell(row, key, type) {
  const value = row[key];
  if (value === null || Number.isNaN(value)) return null;
  if (typeof value === type) return value;
  throw new TypeError(`${key} must be a ${type} or null, not ${typeof value} ${value}.`);
}
"""

_SECONDS = r"""
// Seconds since 1970. Text with no time zone counts as UTC.
function seconds(row, key) {
  if (row[key] instanceof Date) return row[key].getTime() / 1000;
  const text = cell(row, key, "string");
  if (text === null) return NaN;
  const form = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?)?$/;
  const [, day, time = "00:00", fraction = "0", zone = "Z"] = form.exec(text) ?? [];
  // A day past the end of its month would roll over.
  const isDay = new Date(`${day}T00:00Z`).toJSON()?.startsWith(day);
  const whole = Date.parse(`${day}T${time}${zone}`);
  if (isDay && !Number.isNaN(whole)) return (whole * 1e3 + Math.round(fraction * 1e6)) / 1e6;
  throw new TypeError(`${key} must be a Date or text such as 2024-12-31, not ${text}.`);
}
"""

_CATEGORY = """
const BLANKS = [$blanks];

// The category as the model spells it, or null if it is missing.
function category(value, spellings) {
  if (value === null) return null;
  const text = spellings.has(value) ? value : value.trim();
  if (spellings.has(text)) return spellings.get(text);
  return BLANKS.includes(text) ? null : text;
}
"""

_ADD = """
function add(scores, parts) {
  return scores.map((_, i) => $sum);
}
"""

_BY_CLASS = """
function byClass(probabilities) {
  return Object.fromEntries(CLASSES.map((label, i) => [label, probabilities[i]]));
}
"""

_READER = """
function read(row) {
  return {
    $reads
  };
}
"""

_NUMBER = 'cell(row, {key}, "number") ?? NaN'

JAVASCRIPT = Language(
    title="JavaScript",
    text=_text,
    indent="  ",
    absolute="Math.abs({})",
    missing={"number": "Number.isNaN({})", "text": "{} === null", "flag": "{} === null"},
    equal="{} === {}",
    one_of={"text": "[{1}].includes({0})", "code": "[{1}].includes({0})"},
    frame=_FRAME,
    usage=(
        "// Import this file as a module.\n"
        "predict(row)       // row is an object with each input under its name",
        "predictProba(row)  // the probability of each class, as an object",
    ),
    advice="null or NaN is a missing value, and fails every comparison.",
    no_answer="a class is null and a number is NaN",
    date_words="Date or ISO text",
    helpers={
        "cell(": _CELL,
        "seconds(": _SECONDS,
        "category(": _CATEGORY,
        "add(": _ADD,
        "byClass(": _BY_CLASS,
    },
    classes="export const CLASSES = [{}];",
    style=camel_case,
    unicode_identifiers=True,
    by_name=True,
    reads={
        "number": f"{{id}}: {_NUMBER},",
        "code": f"{{id}}: {_NUMBER},",
        "down": f"{{id}}: Math.floor({_NUMBER}),",
        "toward_zero": f"{{id}}: Math.trunc({_NUMBER}),",
        "date": "{id}: seconds(row, {key}),",
        "text": '{id}: category(cell(row, {key}, "string"), {id}Spellings),',
        "flag": '{id}: cell(row, {key}, "boolean"),',
    },
    categories="const {id}Spellings = new Map([{}]);",
    spelling=("[{}, {}]", "[{}, null]"),
    reader=_READER,
    read_row=("row = read(row);",),
    fail="throw new RangeError({});",
    declare="const {name} = {value};",
    declare_variable="let {name} = {value};",
    for_each_class="for (let i = 0; i < $n; i++)",
    predict="export function predict(row)",
    predict_proba="export function predictProba(row)",
    function="function {name}(row)",
    results={
        "number": Result(nothing="NaN"),
        "vector": Result(nothing="Array($n).fill(NaN)"),
        **dict.fromkeys(("test", "text", "flag", "whole"), Result(nothing="null")),
    },
    vector="[{}]",
    keyed="byClass({})",
    best_class="CLASSES[scores.indexOf(Math.max(...scores))]",
    largest="Math.max(...scores)",
    single="Math.fround({})",
    exp="Math.exp({})",
    log1p="Math.log1p({})",
)
