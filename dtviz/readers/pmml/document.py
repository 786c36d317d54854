"""Parse PMML's XML safely, and read its values and expressions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers import expat

from dtviz.errors import DtvizError
from dtviz.model import Label
from dtviz.model.features import date_seconds, time_seconds
from dtviz.model.precision import to_float32

MOST_NESTING = 40  # Of predicates, expressions and models. Nodes may nest as deep as any tree.
_NEWEST_VERSION = (4, 4)
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"|(\S+)')


@dataclass(frozen=True)
class Reference:
    name: str


class Float32(float):
    """A constant of type float. Arithmetic between floats is rounded to float32."""


# A field, a constant, an element that is no function, or a function and its arguments.
Expression = Reference | Label | None | Element | tuple["Expression", ...]


class _BodyReachedError(Exception):
    pass


def parse(content: bytes) -> Element:
    """The root element, with no namespace on any tag: exporters spell it in many ways."""
    content = content.lstrip()
    try:
        _refuse_declarations(content)
        root = fromstring(content)
    except (ParseError, expat.ExpatError) as error:
        raise DtvizError(
            f"The XML is damaged or cut short ({error}). Save it again, as UTF-8."
        ) from None
    names: dict[str, str] = {}
    for element in root.iter():
        tag = element.tag
        element.tag = names.get(tag) or names.setdefault(tag, tag.rpartition("}")[2])
    if root.tag != "PMML":
        raise DtvizError(f"This XML file holds <{root.tag}>, not <PMML>.")
    version = root.get("version", "")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) > _NEWEST_VERSION:
        raise DtvizError(f"PMML {version} is newer than 4.4, the last that dtviz knows.")
    return root


def _refuse_declarations(content: bytes) -> None:
    def on_doctype(name: str, system: str | None, public: str | None, declares: int) -> None:
        if declares:
            raise DtvizError(
                "The XML declares entities or defaults of its own in a DOCTYPE. PMML needs none, "
                "and they can expand without limit. Remove the DOCTYPE."
            )

    def on_element(name: str, attributes: object) -> None:
        raise _BodyReachedError

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler, parser.StartElementHandler = on_doctype, on_element
    with suppress(_BodyReachedError):
        parser.Parse(content, True)


def refused(what: str) -> DtvizError:
    return DtvizError(f"This PMML uses {what}, which dtviz cannot represent exactly.")


def check_nesting(depth: int) -> None:
    if depth > MOST_NESTING:
        raise DtvizError(f"The PMML nests more than {MOST_NESTING} levels deep, or in a cycle.")


def child(element: Element, tag: str) -> Element:
    if (found := element.find(tag)) is None:
        raise DtvizError(f"The PMML is damaged: a <{element.tag}> has no <{tag}>.")
    return found


def contents(element: Element) -> list[Element]:
    return [each for each in element if each.tag != "Extension"]


def typed(text: str, data_type: str) -> Label:
    if data_type == "string":
        return text
    if data_type == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]
    if data_type in ("date", "dateTime"):
        return date_seconds(datetime.fromisoformat(text.strip()))
    if data_type == "time":
        return time_seconds(time.fromisoformat(text.strip()))
    if data_type not in ("integer", "float", "double"):
        raise refused(f"the data type {data_type}")
    number = float(text)
    return int(number) if data_type == "integer" and number.is_integer() else number


def array_items(array: Element) -> list[str]:
    items = _ARRAY_ITEM.findall(array.text or "")
    return [bare or quoted.replace('\\"', '"') for quoted, bare in items]


def expression(element: Element, depth: int = 0) -> Expression:
    check_nesting(depth)
    if element.tag == "Constant":
        data_type, text = element.get("dataType"), element.text or ""
        if element.get("missing") == "true":
            return None
        is_number = re.fullmatch(r"\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*", text)
        value = typed(text, data_type or ("double" if is_number else "string"))
        return Float32(to_float32(float(value))) if data_type == "float" else value
    if element.tag == "FieldRef" and "mapMissingTo" not in element.attrib:
        return Reference(element.attrib["field"])
    if element.tag == "Apply" and not {"mapMissingTo", "defaultValue"} & set(element.attrib):
        arguments = (expression(each, depth + 1) for each in contents(element))
        return (element.attrib["function"], *arguments)
    return element


def described(formula: Expression) -> str:
    if isinstance(formula, Element):
        return f"<{formula.tag}>"
    return f"the function {formula[0]!r}" if isinstance(formula, tuple) else repr(formula)
