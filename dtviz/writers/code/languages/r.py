"""Base R. Columns are read whole, and then the trees are walked row by row."""

from fractions import Fraction
from functools import lru_cache

from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import quoted, reads_back_safely, storable, wide_escape


def _text(text: str) -> str:
    # Escapes give UTF-8 in any locale.
    return quoted(storable(text, "R"), wide_escape, ascii_only=True)


def _is_short(number: float) -> bool:
    text = repr(number)
    return len(text) <= 15 and "e" not in text and reads_back_safely(number)


def _number(number: float) -> str:
    """R reads long decimals imprecisely, and hexadecimal exactly."""
    if _is_short(number):
        return repr(number).removesuffix(".0")
    if abs(number) < 2.0**-900:  # Its scaling underflows.
        return f"({(number * 2.0**900).hex()} / 2^900)"
    return number.hex()


@lru_cache(maxsize=4096)
def _share(number: float) -> str:
    if _is_short(number) or float(fraction := Fraction(number).limit_denominator()) != number:
        return _number(number)
    return f"{fraction.numerator} / {fraction.denominator}"


_FRAME = """
$header

$constants

$helpers

$public

$private
"""

_PREDICT = """
predict_tree <- function(data) {
  .each_row(data, .predict, $label(1))
}
"""

_PREDICT_PROBA = """
predict_tree_proba <- function(data) {
  probabilities <- .each_row(data, .predict_proba, numeric($n))
  matrix(probabilities, ncol = $n, byrow = TRUE, dimnames = list(NULL, .classes))
}
"""

_EACH_ROW = """
.each_row <- function(data, answer, type) {
  columns <- .read(data)
  jit <- compiler::enableJIT(0)  # Compiling a big tree takes longer than running it.
  on.exit(compiler::enableJIT(jit))
  rows <- seq_len(if (is.data.frame(data)) nrow(data) else max(lengths(columns), 1))
  vapply(rows, function(i) answer(lapply(columns, `[[`, i)), type)
}
"""

_COLUMN = """
.column <- function(data, name, fits, type) {
  if (!name %in% names(data)) stop("There is no column ", name, ".", call. = FALSE)
  values <- data[[match(name, names(data))]]
  if (is.factor(values)) values <- as.character(values)
  if (!fits(values) && !all(is.na(values))) stop(name, " must be ", type, ".", call. = FALSE)
  values
}
"""

_NUMBERS = """
.numbers <- function(data, name) {
  as.numeric(.column(data, name, is.numeric, "numeric"))
}
"""

_SECONDS = """
.seconds <- function(data, name) {
  dates <- .column(data, name, function(x) inherits(x, c("Date", "POSIXt")), "Date or POSIXct")
  as.numeric(dates) * if (inherits(dates, "Date")) 86400 else 1
}
"""

_CATEGORIES = r"""
.blanks <- c($blanks)

# The categories as the model spells them, or NA where they are missing.
.categories <- function(data, name, spellings) {
  values <- enc2utf8(as.character(.column(data, name, is.character, "text")))
  text <- ifelse(values %in% spellings[, 1], values, trimws(values, whitespace = "[\\h\\v]"))
  found <- match(text, spellings[, 1])
  ifelse(is.na(found), ifelse(text %in% .blanks, NA, text), spellings[found, 2])
}
"""

_ADD = """
.add <- function(scores, parts, i = seq_len($n)) {
  $sum
}
"""

_SINGLE = """
# Rounds to float32, in which the model was trained to add.
.single <- function(numbers) {
  readBin(writeBin(numbers, raw(), size = 4), "double", length(numbers), size = 4)
}
"""

_READER = """
.read <- function(data) {
  row <- list()
  $reads
  row
}
"""

R = Language(
    title="R",
    text=_text,
    number=_number,
    share=_share,
    whole="{}L",
    flags=("FALSE", "TRUE"),
    indent="  ",
    low="isTRUE({0} {1} {2})",
    high="isTRUE({0} {1} {2})",
    absolute="abs({})",
    missing={"number": "is.na({})"},
    equal="identical({}, {})",
    one_of={"text": "{} %in% c({})", "code": "{} %in% c({})"},
    frame=_FRAME,
    comment="# {}".format,
    usage=(
        "# source() this file.\n"
        "predict_tree(data)        # a data frame, or a list with each input under its name",
        "predict_tree_proba(data)  # a matrix with a column for each class",
    ),
    advice="NA is a missing value, and fails every comparison.",
    no_answer="the result is NA",
    date_words="Date or POSIXct",
    helpers={
        ".predict <-": _PREDICT,
        ".predict_proba <-": _PREDICT_PROBA,
        ".each_row(": _EACH_ROW,
        ".column(": _COLUMN,
        ".numbers(": _NUMBERS,
        ".seconds(": _SECONDS,
        ".categories(": _CATEGORIES,
        ".add(": _ADD,
        ".single(": _SINGLE,
    },
    classes=".classes <- c({})",
    reserved={"if", "else", "repeat", "while", "function", "for", "in", "next", "break"},
    by_name=True,
    access="row${}",
    reads={
        "number": "row${id} <- .numbers(data, {key})",
        "code": "row${id} <- .numbers(data, {key})",
        "down": "row${id} <- floor(.numbers(data, {key}))",
        "toward_zero": "row${id} <- trunc(.numbers(data, {key}))",
        "date": "row${id} <- .seconds(data, {key})",
        "text": "row${id} <- .categories(data, {key}, .{id}_spellings)",
        "flag": 'row${id} <- as.logical(.column(data, {key}, is.logical, "logical"))',
    },
    categories=".{id}_spellings <- rbind({})",
    spelling=("c({}, {})", "c({}, NA)"),
    reader=_READER,
    return_="return({})",
    last="{}",
    fail="stop({}, call. = FALSE)",
    declare="{name} <- {value}",
    declare_variable="{name} <- {value}",
    assign="{} <- {}",
    increase="{0} <- {0} + {1}",
    for_each_class="for (i in seq_len($n))",
    predict=".predict <- function(row)",
    predict_proba=".predict_proba <- function(row)",
    function=".{name} <- function(row)",
    call=".{name}(row)",
    results={
        "number": Result("numeric", "NA_real_"),
        "vector": Result(nothing="rep(NA_real_, $n)"),
        "test": Result(),
        "text": Result("character", "NA_character_"),
        "flag": Result("logical", "NA"),
        "whole": Result("integer", "NA_integer_"),
    },
    vector="c({})",
    first_index=1,
    add=".add({}, {})",
    best_class=".classes[which.max(scores)]",
    largest="max(scores)",
    single=".single({})",
)
