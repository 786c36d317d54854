"""Read the document from YAML.

PyYAML parses, but its loader would turn yes, NO, 010 and 12:30 into booleans and numbers, let a
repeated key overwrite, and expand aliases. Building from its events avoids all three.
"""

import re
from typing import Any

import yaml

from dtviz.errors import DtvizError
from dtviz.limits import MAX_NESTING
from dtviz.model import Ensemble, Label
from dtviz.model.document import float_text
from dtviz.readers.context import Context
from dtviz.readers.native.document import from_document
from dtviz.readers.native.fields import Mistake
from dtviz.readers.native.lines import with_line

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]+(?:e[+-][0-9]+)?)?")
_NO_KEY = object()


def read_yaml(text: str, context: Context | None = None) -> Ensemble:
    try:
        document = _parse(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise DtvizError(
            f"Line {mark.line + 1 if mark else 1}: this is not valid YAML ({error.problem}). "
            "Indent with plain spaces, not tabs, put one after each key's colon, and quote text "
            "that holds a colon or starts with a sign."
        ) from None
    except yaml.YAMLError as error:
        raise DtvizError(f"This is not valid YAML: {str(error).splitlines()[0]}.") from None
    try:
        return from_document(document)
    except Mistake as mistake:
        raise with_line(mistake, document, text) from None


class _PlainScalars(dict[str, Label | None]):
    """Unquoted text is a number or a boolean only where dtviz would spell it that way itself."""

    def __missing__(self, text: str) -> Label:
        value: Label = text
        if found := _NUMBER.fullmatch(text):
            if found[1]:  # Floats seldom repeat, so they are not worth keeping.
                return number if float_text(number := float(text)) == text else text
            value = text if text == "-0" else int(text)
        self[text] = value
        return value


def _parse(text: str) -> Any:
    next_event: Any = yaml.CBaseLoader(text).get_event
    plain = _PlainScalars({"true": True, "false": False, "": None})
    documents: list[Any] = []
    holder: Any = documents
    key: Any = _NO_KEY
    outer: list[Any] = []
    while event := next_event():
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value if event.style or event.tag else plain[event.value]
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            holder = outer.pop()
            continue
        elif kind is yaml.MappingStartEvent:
            value = {}
        elif kind is yaml.SequenceStartEvent:
            value = []
        elif kind is yaml.AliasEvent:
            raise _fault(
                event, f"aliases such as *{event.anchor} are not read. Write it out in full"
            )
        else:
            continue

        if type(holder) is list:
            holder.append(value)
        elif key is not _NO_KEY:
            holder[key] = value
            key = _NO_KEY
        elif kind is not yaml.ScalarEvent or value is None:
            raise _fault(event, "a key must be one word. For several categories, use `is: [a, b]`")
        elif value in holder:
            raise _fault(event, f"{event.value!r} is given twice. Remove one")
        else:
            key = value
        if kind is not yaml.ScalarEvent:
            outer.append(holder)
            holder = value
            if len(outer) > MAX_NESTING:
                raise _fault(event, f"nesting is limited to {MAX_NESTING} levels. Use `subtrees`")
    documents = [each for each in documents if each is not None]  # As after a closing `---`.
    if len(documents) > 1:
        raise DtvizError("The file holds more than one YAML document. Keep one model in a file.")
    return documents[0] if documents else None


def _fault(event: Any, message: str) -> DtvizError:
    return DtvizError(f"Line {event.start_mark.line + 1}: {message}.")
