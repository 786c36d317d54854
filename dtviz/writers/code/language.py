"""What differs between programming languages. The defaults are those of the C family.

One-line templates are for `str.format`, and blocks of code for `string.Template`. Any of them may
use these placeholders: $name (chosen by the user), $n (the number of classes), $label (the type of
a class), $blanks (the words for a missing category), $sum (item `i` of `scores` and of `parts`,
added in the model's precision) and $borrowed.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dtviz.writers.code.inputs import Type, snake_case
from dtviz.writers.code.syntax import Speller, Syntax


class Result(NamedTuple):
    """How a function returns one type of value."""

    type: str = ""
    nothing: str = ""  # What it returns for a row with no answer.
    something: str = "{}"


class OnDemand(NamedTuple):
    """How a lone tree of many columns reads only the numbers on a row's path."""

    value: str  # Takes a column's name. It may fail on a blank.
    names: str  # Declares the columns that are read so.
    attempt: str  # Opens the block that holds the tree.
    retry: Sequence[str]  # Calls the function {} again with the row's blanks mended.


@dataclass(frozen=True, kw_only=True)
class Language(Syntax):
    # The file. `frame` takes $header, $imports, $fields, $constants, $public, $private, $helpers.
    frame: str
    comment: Callable[[str], str] = "// {}".format
    margin: str = "  "  # Between code and a comment.
    usage: tuple[str, str]  # How to call for a prediction, and for probabilities.
    advice: str  # How to give missing values.
    no_answer: str  # What a row with no answer gets.
    # Code that is included, in this order, where a template or another helper has its key.
    imports: Mapping[str, str] = field(default_factory=dict)
    helpers: Mapping[str, str]
    classes: str  # Declares CLASSES.
    gap: str = "\n\n"  # Between functions.

    # Inputs.
    style: Callable[[list[str]], str] = snake_case
    reserved: Collection[str] = ()
    unicode_identifiers: bool = False
    mixes_types: bool = False  # Categories and classes need not be of one type.
    by_name: bool = False  # Rows are keyed by the columns' own names rather than identifiers.
    access: str = "row.{}"
    fields: Mapping[Type, str] = field(default_factory=dict)  # Take {id} and {pad}.
    no_fields: str = ""  # Where a row cannot be empty.
    borrowed: str = ""  # $borrowed, where some input is text.
    # What tidies one input, by its type or its rounding. Takes {id}, {ID} in capitals, and {key}.
    reads: Mapping[str, str]
    copy: str = ""  # What `reader` does with the other inputs.
    categories: str  # Declares a column's `spellings`.
    spelling: tuple[str, str]  # Some text with its category, and with none.
    # Where that can be too long: a part of the list, and the declaration that joins the parts.
    long_categories: tuple[str, str] | None = None
    reader: str = ""  # Holds the $reads; without it, they open each function that takes a row.
    read_row: Sequence[str] = ()  # The statements that call `reader`.
    on_demand: OnDemand | None = None
    ignore_row: str = ""  # Keeps the compiler quiet where a function has no use for the row.

    # Statements.
    opens: str = " {"
    closes: str = "}"
    if_: str = "if ({})"
    elif_: str = "}} else if ({})"
    else_: str = "} else"
    return_: str = "return {};"
    last: str = "return {};"  # A return where nothing follows.
    fail: str = ""  # Raises an error with a message; without it, the row gets no answer.
    declare: str = "{type} {name} = {value};"
    declare_variable: str = "{type} {name} = {value};"
    assign: str = "{} = {};"
    increase: str = "{0} += {1};"
    for_each_class: str = "for (int i = 0; i < $n; i++)"

    # Functions.
    predict: str
    predict_proba: str
    function: str  # Takes {type}, {name} and {row}.
    call: str = "{name}({row})"
    passes_columns: bool = False  # {row} lists the columns that a function reads.
    # By "number", "vector" and "test", and for classes by "text", "flag" and "whole".
    results: Mapping[str, Result]
    # For classes in a model that cannot answer every row, where that differs.
    optional_results: Mapping[str, Result] = field(default_factory=dict)
    # Big trees are cut into functions of so many constants, since compilers limit their size or
    # slow down with it. The JVM, for one, leaves a method of over 8 KB to its interpreter.
    function_size: int | None = 600
    # Holds $functions as $group, called as {group}.{name}, where a file's constants are limited.
    group: str = ""

    # Arithmetic.
    vector: str
    constant_vector: str = ""  # Of two or more numbers, where that is cheaper.
    item: str = "{}[{}]"
    first_index: int = 0
    keyed: str = "{}"  # Probabilities as callers get them.
    add: str = "add({}, {})"  # Two vectors.
    # Given the calls to the trees, the statements that sum them, if there is a better way.
    quick_sum: Callable[[Speller, Sequence[str]], list[str]] = lambda speller, calls: []
    best_class: str = "CLASSES[best(scores)]"
    largest: str = "scores[best(scores)]"
