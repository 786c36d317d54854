"""Read and write files so that a failure is one clear error and destroys nothing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtviz.errors import DtvizError

AnyPath = str | os.PathLike[str]

HEAD_BYTES = 2**20  # Enough of a file to tell its kind and encoding by.
_ENCODINGS = [  # Those that editors, spreadsheets and databases save in.
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "euc_jp", "cp949", "cp874", "koi8-r", "mac_roman"),
    *(f"cp{number}" for number in range(1250, 1259)),
]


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
        no_folder = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if no_folder else error.strerror
        raise DtvizError(f"Cannot write {path}: {cause or error}.") from None


def write_file(path: AnyPath, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def detect_encoding(head: bytes) -> str | None:
    """None for what is not text."""
    # chardet knows prose. Tables and trees are mostly figures, so it sees only the telling cells.
    if b"\0" not in head:  # UTF-16 cannot be cut up as bytes.
        if head.isascii():
            return "utf-8"
        cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", head))
        head = b" ".join(cell for cell in cells if not cell.isascii())
    import chardet

    return chardet.detect(head, include_encodings=_ENCODINGS)["encoding"]


def decode(content: bytes) -> str:
    return content.decode(detect_encoding(content[:HEAD_BYTES]) or "utf-8")
