"""Rust, as a module or the root of a library."""

from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import braced_escape, quoted, storable


def _text(text: str) -> str:
    return quoted(storable(text, "Rust", holds_nul=True), braced_escape)


_FRAME = """
$header

#![allow(dead_code)] // A caller need not use every function.

#[derive(Clone, Copy, Debug)]
pub struct Row$borrowed {
    $fields
}

$constants

$public

$private

$helpers
"""

_CATEGORY = """
const BLANKS: &[&str] = &[$blanks];

type Spellings = &'static [(&'static str, Option<&'static str>)];

/// The category as the model spells it, or `None` if it is missing.
fn category(value: Option<&str>, spellings: Spellings) -> Option<&str> {
    let find = |text| spellings.iter().find(|(spelling, _)| *spelling == text);
    let (value, text) = (value?, value?.trim());
    match find(value).or_else(|| find(text)) {
        Some((_, category)) => *category,
        None => Some(text).filter(|text| !BLANKS.contains(text)),
    }
}
"""

_ADD = """
fn add(scores: [f64; $n], parts: [f64; $n]) -> [f64; $n] {
    std::array::from_fn(|i| $sum)
}
"""

_BEST = """
fn best(scores: [f64; $n]) -> usize {
    (0..$n).fold(0, |best, i| if scores[i] > scores[best] { i } else { best })
}
"""

_SINGLE = """
/// Rounds to `f32`, in which the model was trained to add.
fn single(number: f64) -> f64 {
    f64::from(number as f32)
}
"""

_READER = """
fn tidied$borrowed(mut row: Row$borrowed) -> Row$borrowed {
    $reads
    row
}
"""

_KEYWORDS = """
abstract as async await become box break const continue crate do dyn else enum extern false final fn
for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct
super trait true try type typeof unsafe unsized use virtual where while yield
"""

RUST = Language(
    title="Rust",
    text=_text,
    absolute="{}.abs()",
    missing={"number": "{}.is_nan()", "text": "{}.is_none()", "flag": "{}.is_none()"},
    equals={"text": "{} == Some({})", "flag": "{} == Some({})"},
    one_of={"text": "{0}.is_some_and(|text| [{1}].contains(&text))"},
    frame=_FRAME,
    usage=(
        "// Declare this file with `mod`.\nlet row = Row { ... };\npredict(&row);",
        "predict_proba(&row);  // the probabilities, in the order of CLASSES",
    ),
    advice="NAN or None is a missing value, and fails every comparison.",
    no_answer="an f64 is NAN, and any other class is None",
    helpers={"category(": _CATEGORY, "add(": _ADD, "best(": _BEST, "single(": _SINGLE},
    classes="pub const CLASSES: [$label; $n] = [{}];",
    reserved=set(_KEYWORDS.split()),
    fields={
        "number": "pub {id}: f64,",
        "text": "pub {id}: Option<&'a str>,",
        "flag": "pub {id}: Option<bool>,",
    },
    borrowed="<'a>",
    reads={
        "text": "row.{id} = category(row.{id}, {ID}_SPELLINGS);",
        "down": "row.{id} = row.{id}.floor();",
        "toward_zero": "row.{id} = row.{id}.trunc();",
    },
    categories="const {ID}_SPELLINGS: Spellings = &[{}];",
    spelling=("({}, Some({}))", "({}, None)"),
    reader=_READER,
    read_row=("let row = &tidied(*row);",),
    ignore_row="let _ = row;",
    if_="if {}",
    elif_="}} else if {}",
    last="{}",
    declare="let {name} = {value};",
    declare_variable="let mut {name}: {type} = {value};",
    for_each_class="for i in 0..$n",
    predict="pub fn predict(row: &Row) -> {type}",
    predict_proba="pub fn predict_proba(row: &Row) -> [f64; $n]",
    function="fn {name}(row: &Row) -> {type}",
    results={
        "number": Result("f64", "f64::NAN"),
        "vector": Result("[f64; $n]", "[f64::NAN; $n]"),
        "test": Result("bool"),
        "text": Result("&'static str"),
        "flag": Result("bool"),
        "whole": Result("i32"),
    },
    optional_results={
        key: Result(f"Option<{type}>", "None", "Some({})")
        for key, type in {"text": "&'static str", "flag": "bool", "whole": "i32"}.items()
    },
    vector="[{}]",
    exp="f64::exp({})",
    log1p="f64::ln_1p({})",
)
