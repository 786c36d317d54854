"""JSON in which a repeated key is an error, not a silent overwrite."""

import json
from collections import Counter
from typing import Any

from dtviz.errors import DtvizError


def parse_json(content: bytes | str) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_mapping)
    except json.JSONDecodeError as error:
        raise DtvizError(
            f"Line {error.lineno}: this is not valid JSON ({error.msg}). "
            "If the file was cut short, save it again."
        ) from None
    except RecursionError:
        raise DtvizError("The JSON is nested more deeply than any model is.") from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise DtvizError(f"The key {key!r} is given twice in one object. Remove one.")
    return mapping
