"""Read the document from JSON."""

from dtviz.model import Ensemble
from dtviz.readers.context import Context
from dtviz.readers.native.document import from_document
from dtviz.readers.native.fields import Mistake
from dtviz.readers.strict_json import parse_json


def read_json(content: bytes, context: Context | None = None) -> Ensemble:
    document = parse_json(content)
    try:
        return from_document(document)
    except Mistake as mistake:
        from dtviz.readers.native.lines import with_line

        raise with_line(mistake, document, content) from None
