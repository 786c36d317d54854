"""Write XML. A document is a list of lines, since a tree can be far too big for a DOM."""

import re
from collections.abc import Iterable, Sequence

from dtviz.errors import DtvizError
from dtviz.model import Label

Lines = list[str]
# A field by name, a constant, or a function and its arguments.
Expression = str | float | tuple["Expression", ...]

_ESCAPES = {ord(sign): f"&#{ord(sign)};" for sign in "\t\n\r\x85\u2028"}
_ESCAPES |= str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def literal(value: Label) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return repr(value).removesuffix(".0")
    if _FORBIDDEN.search(value):
        raise DtvizError(f"XML cannot hold the control character in {value!r}. Rename it first.")
    return value.translate(_ESCAPES)


def element(tag: str, body: Iterable[str] = (), /, **attributes: Label | None) -> Lines:
    """An attribute that is None is left out, and `_` in its name stands for `-`."""
    start = tag + "".join(
        f' {name.replace("_", "-")}="{literal(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    inside = [" " + line for line in body]
    return [f"<{start}>", *inside, f"</{tag}>"] if inside else [f"<{start}/>"]


def expression(formula: Expression, data_type: str = "double") -> Lines:
    if isinstance(formula, str):
        return element("FieldRef", field=formula)
    if not isinstance(formula, tuple):
        return [f'<Constant dataType="{data_type}">{formula!r}</Constant>']
    arguments = [line for each in formula[1:] for line in expression(each, data_type)]
    return element("Apply", arguments, function=str(formula[0]))


def if_present(field: str, formula: Expression) -> Expression:
    """Missing where `field` is, since most functions fail on a missing argument."""
    return ("if", ("isNotMissing", field), formula)


def typed(labels: Sequence[Label], what: str) -> tuple[str, list[Label]]:
    """The PMML type that holds all these labels, and the labels in that type."""
    kinds = set(map(type, labels))
    if kinds == {bool}:
        return "boolean", list(labels)
    numbers = [label for label in labels if not isinstance(label, str | bool)]
    if labels and len(numbers) == len(labels) and all(float(n) == n for n in numbers):
        fit_integers = kinds == {int} and all(abs(number) < 2**31 for number in numbers)
        return "integer" if fit_integers else "double", list(labels)
    texts: list[Label] = [str(label) for label in labels]
    if len(set(texts)) < len(texts):
        raise DtvizError(f"PMML gives the {what} one type, and as text two of them are the same.")
    return "string", texts
