"""The fields that a model can see, each derived from one input column, and predicates on them."""

import math
from collections import ChainMap
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Label
from dtviz.model.features import Kind
from dtviz.model.precision import ZERO_BAND, to_float32
from dtviz.readers.pmml.document import (
    Expression,
    Float32,
    Reference,
    array_items,
    check_nesting,
    child,
    contents,
    described,
    expression,
    refused,
    typed,
)
from dtviz.readers.preprocessing import DerivedColumn
from dtviz.readers.preprocessing.operations import (
    MISSING,
    Arithmetic,
    Impute,
    Lookup,
    Operation,
    Replace,
    Round,
    ToFloat32,
    ZeroAsMissing,
)
from dtviz.readers.rule_lists.predicates import Predicate, combine
from dtviz.readers.rule_lists.schema import InputColumn, Schema
from dtviz.readers.strict_json import parse_json

_SIGNS = {"lessOrEqual": "<=", "lessThan": "<", "greaterThan": ">", "greaterOrEqual": ">="}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_KINDS: dict[str, Kind] = {"date": "date", "dateTime": "date", "time": "time"}
_LARGEST_CODE = 2.0**31 - 1


class Field(NamedTuple):
    column: DerivedColumn
    data_type: str
    order: tuple[Label, ...] = ()  # The values of an ordinal field, from the lowest up.

    def then(self, *operations: Operation) -> "Field":
        return self._replace(column=self.column.then(*operations))

    def as_type(self, data_type: str) -> "Field":
        column = self.column.then(ToFloat32()) if data_type == "float" else self.column
        return Field(column, data_type)


class Scope:
    """A model sees what its parent sees, through its own MiningSchema and transformations."""

    def __init__(self, root: Element, model: Element, schema: Schema) -> None:
        self.schema = schema
        self._declared = {
            each.attrib["name"]: each for each in child(root, "DataDictionary").findall("DataField")
        }
        self._fields: ChainMap[str, Field] = ChainMap()
        self._formulas = ChainMap(_derived_fields(root.find("TransformationDictionary")))
        self._derived: dict[str, Field] = {}
        active = {
            each.attrib["name"]: each
            for each in child(model, "MiningSchema").findall("MiningField")
            if each.get("usageType", "active") == "active"
        }
        for name, declared in self._declared.items():
            if name in active:
                self._fields[name] = self._input_field(declared, active[name])

    def inside(self, model: Element) -> "Scope":
        treated = {
            name: field
            for each in child(model, "MiningSchema").findall("MiningField")
            if (name := each.attrib["name"]) in self._fields and len(each.attrib) > 1
            if (field := self._treated(self._fields[name], each)) != self._fields[name]
        }
        for each in model.findall("MiningSchema/MiningField"):
            if each.attrib["name"] not in self._fields and _changes_values(each):
                raise refused(f"a treatment of the computed field {each.attrib['name']!r}")
        formulas = _derived_fields(model.find("LocalTransformations"))
        if not (treated or formulas):
            return self
        scope = copy(self)
        scope._fields = self._fields.new_child(treated)
        scope._formulas = self._formulas.new_child(formulas)
        scope._derived = {}
        return scope

    def predicate(self, element: Element, depth: int = 0) -> Predicate:
        tag, attributes = element.tag, element.attrib
        if tag == "SimplePredicate":
            return self._simple(attributes["field"], attributes["operator"], element.get("value"))
        if tag in ("True", "False"):
            return tag == "True"
        operator = attributes.get("booleanOperator", "")
        if tag == "SimpleSetPredicate" and operator in ("isIn", "isNotIn"):
            field = self._field(attributes["field"])
            values = [self._operand(field, item) for item in array_items(child(element, "Array"))]
            return self.schema.among(field.column, values, operator == "isIn")
        if tag == "CompoundPredicate" and operator in ("and", "or", "xor", "surrogate"):
            check_nesting(depth)
            return combine(
                operator, [self.predicate(each, depth + 1) for each in contents(element)]
            )
        raise refused(f"<{tag}> {operator} as a predicate")

    def _simple(self, name: str, operator: str, text: str | None) -> Predicate:
        field = self._field(name)
        if operator in ("isMissing", "isNotMissing"):
            return self.schema.is_missing(field.column, operator == "isMissing")
        if text is None:
            raise DtvizError(f"The PMML is damaged: a test of {name!r} has no value.")
        value = self._operand(field, text)
        if operator in ("equal", "notEqual"):
            return self.schema.among(field.column, [value], operator == "equal")
        if operator not in _SIGNS or (isinstance(value, str) and value not in field.order):
            raise refused(f"the operator {operator} on {name!r}")
        if value in field.order:
            ranks = {each: rank for rank, each in enumerate(field.order)}
            field, value = field.then(Lookup(ranks)), ranks[value]
        return self.schema.compare(field.column, _SIGNS[operator], value)

    def _operand(self, field: Field, text: str) -> Any:
        value = typed(text, field.data_type)
        is_rounded = field.data_type == "float" and field.column.has(ToFloat32)
        return to_float32(float(value)) if is_rounded else value

    def _input_field(self, declared: Element, mining: Element) -> Field:
        name, data_type = declared.attrib["name"], declared.get("dataType", "string")
        optype = mining.get("optype") or declared.attrib["optype"]
        values = listed_values(declared, "valid")
        source = InputColumn(name, _KINDS.get(data_type, "number"))
        source.missing_values = _missing_values(declared)
        column = self.schema.add(source)
        is_text = data_type in ("string", "boolean")
        if not is_text and (optype == "continuous" or (optype == "ordinal" and not values)):
            return Field(column, data_type).as_type(data_type)
        if data_type in _KINDS:
            raise refused(f"dates or times as the categories of {name!r}")
        # dtviz writes these two extensions for what PMML itself cannot say.
        for each in declared.iterfind("Extension[@name='aliases']"):
            source.aliases = dict(parse_json(each.attrib["value"]))
        undeclared = declared.iterfind("Extension[@name='category']")
        categories = [*values, *(typed(each.attrib["value"], data_type) for each in undeclared)]
        rejects_others = mining.get("invalidValueTreatment", "returnInvalid") == "returnInvalid"
        self.schema.declare(column, categories, closed=bool(values) and rejects_others)
        return Field(column, data_type, tuple(values) if optype == "ordinal" else ())

    def _treated(self, field: Field, mining: Element) -> Field:
        """Apply a MiningField's treatment of invalid values, outliers and missing values."""
        name, invalid = mining.attrib["name"], mining.get("invalidValueTreatment")
        if invalid in ("asMissing", "asValue"):
            declared = self._declared[name]
            text = mining.get("invalidValueReplacement", mining.get("x-invalidValueReplacement"))
            replacement = _typed_or_missing(text, field.data_type)
            valid, banned = listed_values(declared, "valid"), listed_values(declared, "invalid")
            if not self.schema.is_category(field.column):
                if valid or banned or declared.find("Interval") is not None:
                    raise refused(f"invalidValueTreatment={invalid} on the number {name!r}")
            elif valid:
                field = field.then(Lookup({each: each for each in valid}, replacement))
            else:
                field = field.then(*(Replace(each, replacement) for each in banned))
        if (outliers := mining.get("outliers", "asIs")) == "asExtremeValues":
            low, high = (self._operand(field, mining.attrib[x]) for x in ("lowValue", "highValue"))
            field = field.then(Arithmetic(np.maximum, low), Arithmetic(np.minimum, high))
        elif outliers != "asIs":
            raise refused(f"outliers={outliers} on {name!r}")
        if (text := mining.get("missingValueReplacement")) is not None:
            field = field.then(Impute(self._operand(field, text)))
        return field

    def _field(self, name: str, depth: int = 0) -> Field:
        if field := self._derived.get(name):
            return field
        if name in self._fields:
            field = self._fields[name]
        elif name in self._formulas:
            check_nesting(depth)
            element = self._formulas[name]
            data_type = element.get("dataType", "double")
            inner = self._computed(expression(contents(element)[0]), data_type, depth + 1)
            field = self._cast(inner, data_type, name)
        else:
            raise DtvizError(f"A split tests {name!r}, which is not among the model's inputs.")
        self._derived[name] = field
        return field

    def _cast(self, field: Field, data_type: str, name: str) -> Field:
        if data_type == field.data_type:
            return field
        if {data_type, field.data_type} - {"boolean", "integer", "float", "double"} or (
            data_type not in ("float", "double")
        ):
            raise refused(f"a cast from {field.data_type} to {data_type} in {name!r}")
        return field.as_type(data_type)

    def _computed(self, formula: Expression, data_type: str, depth: int) -> Field:
        check_nesting(depth)

        def of(inner: Expression) -> Field:
            return self._computed(inner, data_type, depth + 1)._replace(order=())

        match formula:
            case Reference(name):
                return self._field(name, depth)
            case ("+" | "-" | "*" | "/" as sign, inner, int() | float() as number):
                return self._arithmetic(of(inner), sign, number)
            case ("+" | "*" as sign, int() | float() as number, inner):
                return self._arithmetic(of(inner), sign, number)
            case ("if", ("isMissing", x), str() | int() | float() as fill, y) if x == y:
                return of(x).then(Impute(fill))
            case ("if", ("isNotMissing", x), y, str() | int() | float() as fill) if x == y:
                return of(x).then(Impute(fill))
            case ("if", ("isNotMissing", x), then):  # The formulas that dtviz itself writes.
                bounded = ("max", ("min", x, _LARGEST_CODE), -_LARGEST_CODE)
                floor = ("floor", bounded)
                if then == ("if", ("greaterThan", ("abs", x), ZERO_BAND), x):
                    return of(x).then(ZeroAsMissing())
                if then in (floor, ("if", ("lessThan", x, 0), ("ceil", bounded), floor)):
                    return of(x).then(Round("down" if then == floor else "toward_zero"))
            case Element(tag="FieldRef"):
                field = self._field(formula.attrib["field"], depth)
                fill = self._operand(field, formula.attrib["mapMissingTo"])
                return Field(field.column.then(Impute(fill)), field.data_type)
            case Element(tag="NormDiscrete" | "MapValues"):
                return self._mapped(formula, data_type, depth)
        raise refused(f"{described(formula)} to compute a field")

    def _arithmetic(self, field: Field, sign: str, number: float) -> Field:
        if field.data_type not in ("float", "double") and (sign == "/" or isinstance(number, int)):
            raise refused(f"arithmetic on a field of type {field.data_type}")
        # Only a double constant widens the arithmetic on a float.
        stays_float = field.data_type == "float" and isinstance(number, int | Float32)
        result = field.then(Arithmetic(_ARITHMETIC[sign], float(number)))
        return result.as_type("float" if stays_float else "double")

    def _mapped(self, element: Element, data_type: str, depth: int) -> Field:
        def result(text: str | None) -> Label:
            return _typed_or_missing(text, data_type)

        if element.tag == "NormDiscrete":
            field = self._field(element.attrib["field"], depth)
            pairs, default = [(element.attrib["value"], "1")], result("0")
        else:
            inputs = element.findall("FieldColumnPair")
            if len(inputs) != 1:
                raise refused("<MapValues> over several columns")
            field = self._field(inputs[0].attrib["field"], depth)
            ends = inputs[0].attrib["column"], element.attrib["outputColumn"]
            key, value = (name.rpartition(":")[2] for name in ends)
            rows = child(element, "InlineTable").findall("row")
            cells = [{cell.tag: cell.text or "" for cell in row} for row in rows]
            pairs = [(each[key], each[value]) for each in cells]
            default = result(element.get("defaultValue"))
        table = {typed(key, field.data_type): result(value) for key, value in pairs}
        lookup = Lookup(table, default, if_missing=result(element.get("mapMissingTo")))
        return field.then(lookup).as_type(data_type)


def _typed_or_missing(text: str | None, data_type: str) -> Label:
    return MISSING if text is None else typed(text, data_type)


def _missing_values(declared: Element) -> tuple[Label, ...]:
    """A mark has the type of its field where it can, as -999 does. Otherwise it is text."""
    data_type = declared.get("dataType", "string")
    paths = "Value[@property='missing']", "Extension[@name='missing']"  # dtviz writes both.
    texts = [each.attrib["value"] for path in paths for each in declared.iterfind(path)]
    return tuple(dict.fromkeys(_missing_value(text, data_type) for text in texts))


def _missing_value(text: str, data_type: str) -> Label:
    if data_type == "boolean" and text in ("true", "false"):
        return text == "true"
    if data_type != "string":
        with suppress(ValueError):
            if data_type in _KINDS:
                return typed(text, data_type)
            if math.isfinite(number := float(text)):
                return int(number) if number.is_integer() else number
    return text


def listed_values(declared: Element, kind: str) -> list[Label]:
    data_type = declared.get("dataType", "string")
    values = (each for each in declared.findall("Value") if each.get("property", "valid") == kind)
    return list(dict.fromkeys(typed(each.attrib["value"], data_type) for each in values))


def _derived_fields(parent: Element | None) -> dict[str, Element]:
    return {} if parent is None else {e.attrib["name"]: e for e in parent.findall("DerivedField")}


def _changes_values(mining: Element) -> bool:
    is_input = mining.get("usageType", "active") == "active"
    return is_input and bool({"missingValueReplacement", "lowValue"} & set(mining.attrib))
