"""The document as YAML.

PyYAML's dumper is several times slower, and leaves bare some text, such as 4E2, that a YAML 1.2
reader takes for a number.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from dtviz.model import Ensemble
from dtviz.model.document import float_text
from dtviz.writers.native.document import Entry, to_document

_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[^\W\d][\w ./()-]*(?<! )")
_BLOCK_LISTS = {"features", "trees", "branches", "surrogates", "notes"}


def write_yaml(model: Ensemble) -> str:
    lines: list[str] = []
    _add_block(lines, to_document(model), "", "")
    return "".join(lines)


def _add_block(lines: list[str], entry: Entry, first_indent: str, indent: str) -> None:
    """Nodes that split take a line per key; all else takes one line. Nesting is shallow."""
    start, deeper = first_indent, indent + "  "
    for key, value in entry.items():
        kind = type(value)
        if kind is dict and (_is_block(value) or key == "subtrees"):
            lines.append(f"{start}{key}:\n")
            _add_block(lines, value, deeper, deeper)
        elif kind is list and key in _BLOCK_LISTS and value:
            lines.append(f"{start}{key}:\n")
            for item in value:
                if type(item) is dict and _is_block(item):
                    _add_block(lines, item, f"{indent}- ", deeper)
                else:
                    lines.append(f"{indent}- {_INLINE[type(item)](item)}\n")
        else:
            lines.append(f"{start}{key}: {_INLINE[kind](value)}\n")
        start = indent


def _is_block(entry: Entry) -> bool:
    return "then" in entry or "branches" in entry


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    escaped = (
        c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text
    )
    return '"' + "".join(escaped).replace('"', '\\"') + '"'


def _list(items: list[Any]) -> str:
    return f"[{', '.join([_INLINE[type(item)](item) for item in items])}]"


def _mapping(entry: Entry) -> str:
    pairs = [f"{_text(key)}: {_INLINE[type(value)](value)}" for key, value in entry.items()]
    return f"{{{', '.join(pairs)}}}"


_INLINE: dict[type, Callable[[Any], str]] = {
    str: _text,
    int: str,
    float: float_text,
    bool: {False: "false", True: "true"}.__getitem__,
    list: _list,
    dict: _mapping,
}
