"""Go."""

from dtviz.writers.code.inputs import pascal_case
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import quoted, storable, wide_escape


def _text(text: str) -> str:
    return quoted(storable(text, "Go", holds_nul=True), wide_escape)


_FRAME = """
$header
package $name

$imports

// Row holds the inputs.
type Row struct {
\t$fields
}

$constants

$public

$private

$helpers
"""

_CATEGORY = """
// Missing is text that is missing even where "" is a category.
const Missing = "\\x00missing"

var blanks = []string{$blanks}

// category gives the value as the model spells it.
func category(value string, spellings map[string]string) string {
\tif word, found := spellings[value]; found {
\t\treturn word
\t}
\ttext := strings.TrimSpace(value)
\tif word, found := spellings[text]; found {
\t\treturn word
\t}
\tif isOneOf(text, blanks...) {
\t\treturn Missing
\t}
\treturn text
}
"""

_IS_ONE_OF = """
func isOneOf(value string, words ...string) bool {
\tfor _, word := range words {
\t\tif value == word {
\t\t\treturn true
\t\t}
\t}
\treturn false
}
"""

_IS = """
func is(value *bool, wanted bool) bool {
\treturn value != nil && *value == wanted
}
"""

_ADD = """
func add(scores, parts Vector) Vector {
\tfor i := range scores {
\t\tscores[i] = $sum
\t}
\treturn scores
}
"""

_BEST = """
func best(scores Vector) (index int) {
\tfor i, score := range scores {
\t\tif score > scores[index] {
\t\t\tindex = i
\t\t}
\t}
\treturn index
}
"""

_NO_ANSWER = """
func noAnswer() (scores Vector) {
\tfor i := range scores {
\t\tscores[i] = math.NaN()
\t}
\treturn scores
}
"""

_SINGLE = """
// single rounds to float32, in which the model was trained to add.
func single(number float64) float64 {
\treturn float64(float32(number))
}
"""

_READER = """
func tidied(row Row) *Row {
\t$reads
\treturn &row
}
"""

KEYWORDS = """
break case chan const continue default defer else fallthrough for func go goto if import interface
map package range return select struct switch type var
""".split()  # noqa: SIM905

GO = Language(
    title="Go",
    text=_text,
    indent="\t",
    absolute="math.Abs({})",
    missing={"number": "math.IsNaN({})", "text": "{} == Missing", "flag": "{} == nil"},
    equals={"flag": "is({}, {})"},
    one_of={"text": "isOneOf({}, {})"},
    frame=_FRAME,
    comment=lambda text: f"// {text}".replace("//     ", "//\t", 1),
    margin=" ",
    usage=(
        "row := &$name.Row{...}  // set every input\n$name.Predict(row)",
        "$name.PredictProba(row)  // the probabilities, in the order of $name.Classes",
    ),
    advice='NaN, nil or "" (unless that is a category) is missing, and fails every comparison.',
    no_answer="a float64 is NaN, and any other class comes with false",
    imports={"math.": 'import "math"', "strings.": 'import "strings"'},
    helpers={
        "category(": _CATEGORY,
        "isOneOf(": _IS_ONE_OF,
        "is(": _IS,
        "add(": _ADD,
        "best(": _BEST,
        "noAnswer(": _NO_ANSWER,
        "single(": _SINGLE,
    },
    classes=(
        "// Vector has a number for each of the Classes.\ntype Vector [$n]float64\n\n"
        "var Classes = [$n]$label{{{}}}"
    ),
    style=pascal_case,
    fields={"number": "{id}{pad} float64", "text": "{id}{pad} string", "flag": "{id}{pad} *bool"},
    reads={
        "text": "row.{id} = category(row.{id}, spellingsOf{id})",
        "down": "row.{id} = math.Floor(row.{id})",
        "toward_zero": "row.{id} = math.Trunc(row.{id})",
    },
    categories="var spellingsOf{id} = map[string]string{{{}}}",
    spelling=("{}: {}", "{}: Missing"),
    reader=_READER,
    read_row=("row = tidied(*row)",),
    if_="if {}",
    elif_="}} else if {}",
    return_="return {}",
    last="return {}",
    declare="{name} := {value}",
    declare_variable="{name} := {value}",
    assign="{} = {}",
    increase="{} += {}",
    for_each_class="for i := range scores",
    predict="func Predict(row *Row) {type}",
    predict_proba="func PredictProba(row *Row) Vector",
    function="func {name}(row *Row) {type}",
    results={
        "number": Result("float64", "math.NaN()"),
        "vector": Result("Vector", "noAnswer()"),
        "test": Result("bool"),
        "text": Result("string"),
        "flag": Result("bool"),
        "whole": Result("int"),
    },
    optional_results={
        "text": Result("(string, bool)", '"", false', "{}, true"),
        "flag": Result("(bool, bool)", "false, false", "{}, true"),
        "whole": Result("(int, bool)", "0, false", "{}, true"),
    },
    vector="Vector{{{}}}",
    best_class="Classes[best(scores)]",
    multiply="float64({} * {})",
    exp="math.Exp({})",
    log1p="math.Log1p({})",
)
