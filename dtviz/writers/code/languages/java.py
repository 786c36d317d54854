"""Java 8 and later, in ASCII, since javac may read a file in any encoding."""

import re
from dataclasses import replace

from dtviz.writers.code.inputs import camel_case, identifiers, pascal_case
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import quoted, utf16_escape

# Each takes bytes in Row's constructor and in `tidied`, and a method holds 64 KB.
MOST_INPUTS = 3_000


def _text(text: str) -> str:
    return quoted(text, utf16_escape, ascii_only=True)


def _comment(text: str) -> str:
    """javac expands \\u escapes even in comments."""
    signs = text.replace("\\", "\\\\")
    return "// " + "".join(sign if sign.isascii() else utf16_escape(sign) for sign in signs)


def java_class(name: str) -> tuple[Language, str]:
    """A public class must be named as its file. Where it cannot be, it is not made public."""
    if re.fullmatch(r"(?!Group\d+$)[A-Za-z]\w*", name, re.ASCII) and name not in _TAKEN:
        return JAVA, name
    hidden = replace(JAVA, frame=_FRAME.replace("public final class", "final class"))
    return hidden, identifiers([f"{name} model"], pascal_case, ())[0]


_FRAME = """
$header

public final class $name {
    $constants

    public static final class Row {
        $fields
    }

    private $name() {}

    $public

    $private

    $helpers
}
"""

_GROUP = """
// A class holds only so many constants.
private static final class $group {
    $functions
}
"""

_CATEGORY = r"""
private static final String[] BLANKS = {$blanks};

// The category as the model spells it, or null if it is missing. Those in `odd` only look untidy.
private static String category(String value, String... odd) {
    if (value == null || isOneOf(value, odd)) return value;
    String text = trimmed(value);
    for (String word : odd) {
        if (trimmed(word).equals(text)) return word;
    }
    return isOneOf(text, BLANKS) ? null : text;
}

private static String trimmed(String text) {
    int start = 0, end = text.length();
    while (start < end && isSpace(text.charAt(start))) start++;
    while (start < end && isSpace(text.charAt(end - 1))) end--;
    return text.substring(start, end);
}

private static boolean isSpace(char sign) {
    return Character.isWhitespace(sign) || Character.isSpaceChar(sign);
}
"""

_IS_ONE_OF = """
private static boolean isOneOf(String value, String... words) {
    return java.util.Arrays.asList(words).contains(value);
}
"""

_ADD = """
private static double[] add(double[] scores, double[] parts) {
    for (int i = 0; i < $n; i++) scores[i] = $sum;
    return scores;
}
"""

_BEST = """
private static int best(double[] scores) {
    int best = 0;
    for (int i = 1; i < $n; i++) {
        if (scores[i] > scores[best]) best = i;
    }
    return best;
}
"""

_NO_ANSWER = """
private static double[] noAnswer() {
    double[] scores = new double[$n];
    java.util.Arrays.fill(scores, Double.NaN);
    return scores;
}
"""

_READER = """
private static Row tidied(Row row) {
    Row tidy = new Row();
    $reads
    return tidy;
}
"""

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native
new null package private protected public return short static strictfp super switch synchronized
this throw throws transient true try void volatile while
""".split()  # noqa: SIM905
_OTHER_NAMES = """
Row String Math Double Integer Boolean Character IllegalArgumentException java permits record sealed
var yield
""".split()  # noqa: SIM905
_TAKEN = {*_KEYWORDS, *_OTHER_NAMES}

JAVA = Language(
    title="Java",
    text=_text,
    absolute="Math.abs({})",
    missing={"number": "Double.isNaN({})", "text": "{} == null", "flag": "{} == null"},
    equals={"text": "{1}.equals({0})", "flag": "Boolean.valueOf({1}).equals({0})"},
    one_of={"text": "isOneOf({}, {})"},
    frame=_FRAME,
    comment=_comment,
    usage=(
        "$name.Row row = new $name.Row();  // then set its inputs\n$name.predict(row);",
        "$name.predictProba(row);  // the probabilities, in the order of $name.CLASSES",
    ),
    advice="An input left unset, NaN or null is missing, and fails every comparison.",
    no_answer="a class is null and a double is NaN",
    type_words={
        "number": "number",
        "date": "date, in seconds since 1970 (UTC)",
        "text": "text",
        "code": "number",
        "flag": "true or false",
    },
    helpers={
        "category(": _CATEGORY,
        "isOneOf(": _IS_ONE_OF,
        "add(": _ADD,
        "best(": _BEST,
        "noAnswer(": _NO_ANSWER,
    },
    classes="public static final $label[] CLASSES = {{{}}};",
    style=camel_case,
    reserved={*_KEYWORDS},
    fields={
        "number": "public double {id} = Double.NaN;",
        "text": "public String {id};",
        "flag": "public Boolean {id};",
    },
    reads={
        "text": "tidy.{id} = category(row.{id}{known});",
        "down": "tidy.{id} = Math.floor(row.{id});",
        "toward_zero": "tidy.{id} = row.{id} < 0 ? Math.ceil(row.{id}) : Math.floor(row.{id});",
    },
    copy="tidy.{id} = row.{id};",
    reader=_READER,
    read_row=("row = tidied(row);",),
    fail="throw new IllegalArgumentException({});",
    predict="public static {type} predict(Row row)",
    predict_proba="public static double[] predictProba(Row row)",
    function="private static {type} {name}(Row row)",
    results={
        "number": Result("double", "Double.NaN"),
        "vector": Result("double[]", "noAnswer()"),
        "test": Result("boolean"),
        "text": Result("String", "null"),
        "flag": Result("boolean"),
        "whole": Result("int"),
    },
    optional_results={"flag": Result("Boolean", "null"), "whole": Result("Integer", "null")},
    group=_GROUP,
    vector="new double[] {{{}}}",
    single="(float) ({})",
    exp="Math.exp({})",
    log1p="Math.log1p({})",
)
