"""Find the line of a mistake. Only a faulty file pays for this second reading."""

from typing import Any

import yaml

from dtviz.errors import DtvizError
from dtviz.readers.native.fields import Mistake


def with_line(mistake: Mistake, document: Any, content: str | bytes) -> DtvizError:
    """JSON is YAML too, so one parser serves for both."""
    try:
        pending: list[tuple[Any, Any]] = [(document, yaml.compose(content, yaml.CBaseLoader))]
    except yaml.YAMLError:
        pending = []
    while pending:
        value, node = pending.pop()
        if isinstance(value, dict):
            pairs = zip(value.items(), node.value, strict=False)
            parts = {key: (item, *nodes) for (key, item), nodes in pairs}
        elif isinstance(value, list):
            parts = {i: (item, node.value[i], node.value[i]) for i, item in enumerate(value)}
        else:
            continue
        if value is mistake.holder:
            at = parts[mistake.key][1] if mistake.key in parts else node
            return DtvizError(f"Line {at.start_mark.line + 1}: {mistake}")
        pending += [(item, item_node) for item, _, item_node in parts.values()]
    return DtvizError(str(mistake))
