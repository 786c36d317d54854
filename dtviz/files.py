"""Read and write files so that a failure is one clear error and destroys nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtviz.errors import DtvizError

AnyPath = str | os.PathLike[str]


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Give a temporary path to write, which takes the place of `path` only once it is whole."""
    try:
        target = Path(path).expanduser()
        if target.exists() and not target.is_file():  # A pipe or a device cannot be swapped.
            yield target
            return
        target = target.resolve()
        draft = target.with_name(f".dtviz-{os.urandom(6).hex()}{target.suffix}")
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "its folder does not exist" if not target.parent.exists() else error.strerror
        raise DtvizError(f"Cannot write {path}: {cause or error}.") from None


def write_file(path: AnyPath, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def detect_encoding(head: bytes) -> str | None:
    """None for what is not text. What starts as ASCII may go on as UTF-8."""
    import chardet

    return chardet.detect(head, prefer_superset=True, exclude_encodings=["ascii"])["encoding"]


def decode(content: bytes) -> str:
    return content.decode(detect_encoding(content) or "utf-8")
