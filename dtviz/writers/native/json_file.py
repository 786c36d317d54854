"""The document as JSON, with each of the header's entries on a line."""

import json

from dtviz.model import Ensemble
from dtviz.writers.native.document import to_document


def write_json(model: Ensemble) -> str:
    encode = json.JSONEncoder(
        ensure_ascii=False, check_circular=False, separators=(",", ":")
    ).encode
    lines = (f' "{key}": {encode(value)}' for key, value in to_document(model).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
