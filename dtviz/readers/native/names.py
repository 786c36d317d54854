"""The columns and classes of a document: as its header declares them, or as its trees use them."""

import re
from dataclasses import replace
from typing import Any, get_args

from dtviz.errors import suggest
from dtviz.model import Feature, Label
from dtviz.model.features import Kind, Precision, Rounding
from dtviz.readers.native import fields
from dtviz.readers.native.fields import Entry, Mistake

_FLAGS = ("complete", "by_name")
_FEATURE_KEYS = frozenset(["name", "type", "categories", "precision", "rounding", *_FLAGS])
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Labels:
    """Gives each label its code. Unless a list is declared, a new label joins the end."""

    def __init__(self, what: str, holder: Entry, key: str) -> None:
        self._what = what
        self.declared = key in holder
        self._found = fields.labels(holder, key) if self.declared else []
        self._codes: dict[tuple[bool, Label], int] = {}
        for code, label in enumerate(self._found):
            if self._codes.setdefault(_identity(label), code) != code:
                raise Mistake(f"{label!r} is listed twice.", holder, key)
        # So that 4 finds "4", and the reverse.
        self._spellings = {fields.as_text(label): code for code, label in enumerate(self._found)}

    def code(self, label: Label, holder: object, key: object) -> int:
        code = self._codes.get(_identity(label))
        if code is None:
            code = self._spellings.get(fields.as_text(label))
        if code is None:
            if self.declared:
                advice = suggest(label, self._found)
                raise Mistake(f"{label!r} is not one of the {self._what}. {advice}", holder, key)
            code = len(self._found)
            self._codes[_identity(label)] = self._spellings[fields.as_text(label)] = code
            self._found.append(label)
        return code

    def all(self) -> tuple[Label, ...]:
        """Undeclared labels such as 2, 3 and 5more are all text."""
        kinds = {type(label) for label in self._found}
        if self.declared or len(kinds) == 1 or kinds == {int, float}:
            return tuple(self._found)
        return tuple(map(fields.as_text, self._found))


def _identity(label: Label) -> tuple[bool, Label]:
    return type(label) is bool, label  # Python holds True equal to 1.


class Features:
    """Gives each column its index. Without a `features` list, a split declares its own column."""

    def __init__(self, document: Entry) -> None:
        self._features: list[Feature] = []
        self._indices: dict[str, int] = {}
        self.categories: list[Labels] = []
        self._declared = "features" in document
        entries = fields.items(document, "features") if self._declared else []
        for position in range(len(entries)):
            self._declare(fields.mapping(entries, position))

    def _declare(self, entry: Entry) -> int:
        fields.check_keys(entry, _FEATURE_KEYS, "A feature")
        fields.required(entry, "name", "A feature")
        name = fields.text(entry, "name")
        if name in self._indices:
            raise Mistake(f"The feature {name!r} is listed twice.", entry)
        settings: dict[str, Any] = {"kind": "category" if "categories" in entry else "number"}
        for key, words in (("type", Kind), ("precision", Precision), ("rounding", Rounding)):
            if key in entry:
                settings["kind" if key == "type" else key] = fields.one_of(
                    entry, key, get_args(words)
                )
        if "categories" in entry and settings["kind"] != "category":
            raise Mistake("A feature with categories must have `type: category`.", entry, "type")
        settings |= {flag: fields.flag(entry, flag) for flag in _FLAGS}
        self._features.append(Feature(name, **settings))
        self.categories.append(Labels(f"categories of {name!r}", entry, "categories"))
        return self._indices.setdefault(name, len(self._indices))

    def find(self, split: Entry, threshold_key: str | None) -> tuple[int, Kind]:
        """The column that a split names, which has a threshold or else categories."""
        name = split["split"]
        index = self._indices.get(name if type(name) is str else fields.text(split, "split"))
        if index is None:
            if self._declared:
                advice = suggest(name, self._indices)
                raise Mistake(f"{name!r} is not one of the features. {advice}", split, "split")
            kind = "category"
            if threshold_key:
                kind = "date" if _DATE.match(fields.text(split, threshold_key)) else "number"
            index = self._declare({"name": name, "type": kind, "by_name": bool(self._features)})
        found = self._features[index].kind
        if (found == "category") == bool(threshold_key):
            needs = "`branches`" if threshold_key else "`at_most` or `below`"
            raise Mistake(
                f"{name!r} is a {found} column, so its split needs {needs}.", split, "split"
            )
        return index, found

    def all(self) -> tuple[Feature, ...]:
        pairs = zip(self._features, self.categories, strict=True)
        return tuple(replace(feature, categories=labels.all()) for feature, labels in pairs)
