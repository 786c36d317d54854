"""Java 8 and later, in ASCII, since javac may read a file in any encoding."""

import re
from dataclasses import replace

from dtviz.errors import DtvizError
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
    if name in _BUILT_IN:
        raise DtvizError(f"Java has a class {name} of its own. Choose another name for the file.")
    if re.fullmatch(r"(?!Group\d+$)[A-Za-z]\w*", name, re.ASCII) and name not in _TAKEN:
        return JAVA, name
    hidden = replace(JAVA, frame=_FRAME.replace("public final class", "final class"))
    return hidden, identifiers([f"{name} model"], pascal_case, ())[0]


_FRAME = """
$header

$imports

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

// The category as the model spells it, or null if it is missing.
private static String category(String value, Map<String, String> spellings) {
    if (value == null) return null;
    if (spellings.containsKey(value)) return spellings.get(value);
    String text = value.replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
    return spellings.getOrDefault(text, isOneOf(text, BLANKS) ? null : text);
}

private static Map<String, String> spellings(String[][]... parts) {
    Map<String, String> spellings = new HashMap<>();
    for (String[][] part : parts) {
        for (String[] pair : part) spellings.put(pair[0], pair[1]);
    }
    return spellings;
}
"""

_IS_ONE_OF = """
private static boolean isOneOf(String value, String... words) {
    return Arrays.asList(words).contains(value);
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
    Arrays.fill(scores, Double.NaN);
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

_SPELLINGS = "private static final Map<String, String> {id}Spellings = spellings({});"

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native
new null package private protected public return short static strictfp super switch synchronized
this throw throws transient true try void volatile while
""".split()  # noqa: SIM905
_TAKEN = {
    *_KEYWORDS,
    "Row",
    "Arrays",
    "HashMap",
    "Map",
    "permits",
    "record",
    "sealed",
    "var",
    "yield",
}
# A file of such a name hides the class from javac, whatever the file holds.
_BUILT_IN = {"String", "Math", "Double", "Integer", "Boolean", "IllegalArgumentException"}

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
    imports={
        "Arrays.": "import java.util.Arrays;",
        "HashMap<": "import java.util.HashMap;",
        "Map<": "import java.util.Map;",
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
        "text": "tidy.{id} = category(row.{id}, {id}Spellings);",
        "down": "tidy.{id} = Math.floor(row.{id});",
        "toward_zero": "tidy.{id} = row.{id} < 0 ? Math.ceil(row.{id}) : Math.floor(row.{id});",
    },
    categories=_SPELLINGS.replace("{}", "new String[][] {{{}}}"),
    spelling=("{{{}, {}}}", "{{{}, null}}"),
    long_categories=("new String[][] {{{}}}", _SPELLINGS),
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
        "spellings": Result("String[][]"),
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
