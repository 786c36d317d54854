"""Find the reader for a file or a fitted object."""

import re
import struct
from pathlib import Path
from typing import Any

from dtviz import formats
from dtviz.errors import DtvizError, require
from dtviz.files import decode
from dtviz.garbage import collection_paused
from dtviz.limits import MAX_MODEL_BYTES, check_limit
from dtviz.model import Ensemble

_SIGNATURE_BYTES = 16_384
# What parsing a truncated or mangled file raises, wherever the damage happens to fall.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, struct.error)


def read_object(fitted: Any, categories: Any = None) -> Ensemble:
    """A model of any library. Wrappers such as a Pipeline come back here for what they hold.

    `categories` has each column's labels, for CatBoost, which keeps only their hashes.
    """
    for base in type(fitted).__mro__:
        library = base.__module__.partition(".")[0]
        if library == "dtviz":
            own: Ensemble | None = getattr(getattr(fitted, "model_", fitted), "ensemble", None)
            if own is None:
                raise DtvizError(f"This {type(fitted).__name__} is not fitted. Call fit first.")
            return own
        if library in formats.OBJECT_READERS:
            reader = formats.function("readers", formats.OBJECT_READERS[library])
            extras = {
                "sklearn": [lambda inner: read_object(inner, categories)],
                "catboost": [categories],
            }
            model: Ensemble = reader(fitted, *extras.get(library, ()))
            return model
    raise DtvizError(
        f"A {type(fitted).__name__} is not a tree model. Give a path, or a fitted model from "
        "scikit-learn, XGBoost, LightGBM, CatBoost, ONNX or Spark ML."
    )


def read_file(
    path: Path, format: str | None = None, allow_pickle: bool = False, categories: Any = None
) -> Ensemble:
    try:
        content = b"" if path.is_dir() else _read_bytes(path)
        chosen = formats.named(format, formats.readable()) if format else _recognise(path, content)
        if chosen.reader is None:
            return read_object(unpickle(path, allow_pickle), categories)
        return _run_reader(chosen, path, content, categories)
    except OSError as error:
        raise DtvizError(f"Cannot read {path}: {error.strerror or error}.") from None
    except DtvizError as error:
        raise DtvizError(f"{path}: {error}") from None


def _read_bytes(path: Path) -> bytes:
    check_limit("bytes in a model file", path.stat().st_size, MAX_MODEL_BYTES)
    content = path.read_bytes()
    if not content:
        raise DtvizError("The file is empty.")
    return content


def _recognise(path: Path, content: bytes) -> formats.Format:
    if path.is_dir():
        return formats.named("spark", formats.readable())
    head = content[:_SIGNATURE_BYTES].replace(b"\0", b"")  # So that UTF-16 matches too.
    candidates = formats.readable()
    by_content = [each for each in candidates if re.search(each.signature or b"", head)]
    by_suffix = [each for each in candidates if path.suffix.lower() in each.suffixes.split()]
    # A name inside one format may look like another's signature, so agreement counts most.
    for format in [each for each in by_content if each in by_suffix] + by_content + by_suffix:
        return format
    raise DtvizError(
        "This is not a model file that dtviz recognises. `dtviz formats` lists them; "
        "name one with `format` (--format) to read it as that."
    )


@collection_paused()
def _run_reader(format: formats.Format, path: Path, content: bytes, categories: Any) -> Ensemble:
    assert format.reader
    reader = formats.function("readers", format.reader)
    try:
        source = decode(content) if format.takes == "text" else content
        extras = [categories] if format.name == "catboost" else []
        model: Ensemble = reader(path if format.takes == "path" else source, *extras)
    except DtvizError:
        raise
    except (*_DAMAGE, RecursionError) as error:
        raise DtvizError(
            f"This {format.name} file is damaged or cut short ({type(error).__name__}: "
            f"{str(error)[:200]}). Save it again from its source."
        ) from error
    return model


def unpickle(path: Path, allowed: bool) -> Any:
    if not allowed:
        raise DtvizError(
            "A pickle runs code when it is opened. If you trust this file, "
            "pass allow_pickle=True (--allow-pickle)."
        )
    joblib = require("joblib", "Opening a pickle")
    try:
        return joblib.load(path)
    except Exception as error:  # A pickle can raise anything.
        raise DtvizError(f"The pickle does not open here ({error!r}).") from error
