"""C99. Every name has the user's prefix, so that several models can share a program."""

from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import quoted, storable


def _text(text: str) -> str:
    literal = quoted(storable(text, "C"), lambda sign: "".join(f"\\{b:03o}" for b in sign.encode()))
    return literal.replace("?", "\\?") if "??" in literal else literal  # Not a trigraph.


_FRAME = """
$header

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    $fields
} ${name}_row;

$constants

$helpers

$private

$public
"""

_IS = """
static bool ${name}_is(const char *value, const char *category) {
    return value != NULL && strcmp(value, category) == 0;
}
"""

_CATEGORY = r"""
static const char *const ${name}_blanks[] = {$blanks, NULL};

// Whether `value` is `word`, but for spaces around it.
static bool ${name}_spells(const char *value, const char *word) {
    const char *spaces = " \t\n\v\f\r";
    const size_t length = strlen(word);
    value += strspn(value, spaces);
    if (strncmp(value, word, length) != 0) return false;
    return value[length + strspn(value + length, spaces)] == '\0';
}

// The category as the model spells it, or NULL if it is missing.
static const char *${name}_category(const char *value, const char *const (*spellings)[2]) {
    if (value == NULL) return NULL;
    for (size_t i = 0; spellings[i][0] != NULL; i++) {
        if (strcmp(value, spellings[i][0]) == 0) return spellings[i][1];
    }
    for (size_t i = 0; spellings[i][0] != NULL; i++) {
        if (${name}_spells(value, spellings[i][0])) return spellings[i][1];
    }
    for (size_t i = 0; ${name}_blanks[i] != NULL; i++) {
        if (${name}_spells(value, ${name}_blanks[i])) return NULL;
    }
    return value;
}
"""

_ADD = """
static ${name}_vector ${name}_add(${name}_vector scores, ${name}_vector parts) {
    for (int i = 0; i < $n; i++) scores.of[i] = $sum;
    return scores;
}
"""

_BEST = """
static int ${name}_best(${name}_vector scores) {
    int best = 0;
    for (int i = 1; i < $n; i++) {
        if (scores.of[i] > scores.of[best]) best = i;
    }
    return best;
}
"""

_NO_ANSWER = """
static ${name}_vector ${name}_no_answer(void) {
    ${name}_vector scores;
    for (int i = 0; i < $n; i++) scores.of[i] = NAN;
    return scores;
}
"""

_TIMES = """
// Rounded by itself, where the compiler might fuse it with an addition.
static double ${name}_times(double a, double b) {
    volatile double product = a * b;
    return product;
}
"""

_READER = """
static ${name}_row ${name}_tidied(${name}_row row) {
    $reads
    return row;
}
"""

# With those of C++ and the lower-case macros, since the file is meant to be included.
_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex
concept const constexpr continue default delete do double else enum errno explicit export extern
false float for friend goto i386 if imaginary inline int linux long math_errhandling mutable
namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected public
register requires restrict return short signed sizeof static static_assert stderr stdin stdout
struct sun switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq
"""

C = Language(
    title="C",
    text=_text,
    absolute="fabs({})",
    missing={"number": "isnan({})", "text": "{} == NULL"},
    equals={"text": "${name}_is({}, {})"},
    frame=_FRAME,
    usage=(
        "// #include this file, and link with -lm.\n"
        "${name}_row row = {...};  // set every input\n"
        "${name}_predict(&row);",
        "${name}_predict_proba(&row).of[i];  // the probability of ${name}_classes[i]",
    ),
    advice="NAN or NULL is a missing value, and fails every comparison, so avoid -ffast-math.",
    no_answer="text is NULL and a number is NAN",
    helpers={
        "${name}_is(": _IS,
        "${name}_category(": _CATEGORY,
        "${name}_add(": _ADD,
        "${name}_best(": _BEST,
        "${name}_no_answer(": _NO_ANSWER,
        "${name}_times(": _TIMES,
    },
    classes=(
        "typedef struct {{\n    double of[$n];\n}} ${name}_vector;\n\n"
        "${label}const ${name}_classes[$n] = {{{}}};"
    ),
    reserved=set(_KEYWORDS.split()),
    access="row->{}",
    fields={"number": "double {id};", "text": "const char *{id};"},
    no_fields="char unused;",
    reads={
        "text": "row.{id} = ${name}_category(row.{id}, ${name}_{id}_spellings);",
        "down": "row.{id} = floor(row.{id});",
        "toward_zero": "row.{id} = trunc(row.{id});",
    },
    categories="static const char *const ${name}_{id}_spellings[][2] = {{{}, {{NULL, NULL}}}};",
    spelling=("{{{}, {}}}", "{{{}, NULL}}"),
    reader=_READER,
    read_row=("const ${name}_row tidied = ${name}_tidied(*row);", "row = &tidied;"),
    ignore_row="(void)row;",
    declare="const {type}{name} = {value};",
    declare_variable="{type}{name} = {value};",
    predict="{type}${name}_predict(const ${name}_row *row)",
    predict_proba="${name}_vector ${name}_predict_proba(const ${name}_row *row)",
    function="static {type}${name}_{name}(const ${name}_row *row)",
    call="${name}_{name}(row)",
    function_size=5_000,
    results={
        "number": Result("double ", "NAN"),
        "vector": Result("${name}_vector ", "${name}_no_answer()"),
        "test": Result("bool "),
        "text": Result("const char *", "NULL"),
        "flag": Result("bool "),
        "whole": Result("int "),
    },
    optional_results={"flag": Result("double ", "NAN"), "whole": Result("double ", "NAN")},
    vector="(${name}_vector){{{{{}}}}}",
    item="{}.of[{}]",
    add="${name}_add({}, {})",
    best_class="${name}_classes[${name}_best(scores)]",
    largest="scores.of[${name}_best(scores)]",
    single="(float)({})",
    multiply="${name}_times({}, {})",
)
