"""Keep users' text as text in DOT."""

from functools import lru_cache

_LONGEST_STRING = 2000  # In characters. Graphviz refuses a quoted string of over 16,384 bytes.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "]": "&#93;", "\\": "\\\\"}
_HTML = str.maketrans(_ENTITIES)
_QUOTED = str.maketrans({"&": "&amp;", '"': '\\"', "\\": "\\\\"})


@lru_cache(maxsize=4096)  # A big tree has the same few names many times.
def html(text: str) -> str:
    """For an HTML-like label, in which Graphviz still reads `\\N` as the node's name."""
    return text.translate(_HTML)


def quoted(text: str) -> str:
    starts = range(0, len(text) or 1, _LONGEST_STRING)
    return " + ".join(f'"{text[at : at + _LONGEST_STRING].translate(_QUOTED)}"' for at in starts)
