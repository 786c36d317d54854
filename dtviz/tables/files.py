"""Open a table's file and hand it to the right parser, going by its content."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, BinaryIO, cast

from dtviz.errors import DtvizError
from dtviz.files import HEAD_BYTES, detect_encoding
from dtviz.tables.delimited import read_delimited
from dtviz.tables.parquet import read_parquet
from dtviz.tables.source import Source
from dtviz.tables.table import Table
from dtviz.tables.weka import ARFF_START, read_arff
from dtviz.tables.workbook import read_workbook

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike | io.IOBase) or hasattr(given, "readline")


def read_file(given: Any, source: Source) -> Iterator[Table]:
    """A path, "-" for standard input, or an open file. Yields at least one table."""
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else "The file"
    try:
        with ExitStack() as stack:
            if name == "-":
                name, given = "Standard input", sys.stdin.buffer
            elif isinstance(given, str | os.PathLike):
                given = stack.enter_context(open(os.path.expanduser(given), "rb"))
            elif isinstance(given.read(0), str):
                given = io.BytesIO(given.read().encode())
                source = replace(source, options=replace(source.options, encoding="utf-8-sig"))
            yield from _read_stream(given, source)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DtvizError(f"{name} cannot be read: {reason}.") from None
    except UnicodeError as error:
        raise DtvizError(
            f"{name} is not {getattr(error, 'encoding', 'text')} throughout. "
            "Name its encoding with --encoding (encoding=), such as cp1252."
        ) from None


def _read_stream(file: BinaryIO, source: Source) -> Iterator[Table]:
    size = None
    if file.seekable() and file.tell() == 0:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
    head, stream = _peek(file)
    if head.startswith(_GZIP):
        head, stream = _peek(cast(BinaryIO, gzip.open(stream)))  # noqa: SIM115
    if head.startswith(b"PAR1\x15"):
        yield from read_parquet(_seekable(stream), source)
    elif head.startswith(_WORKBOOKS):
        yield read_workbook(_seekable(stream), source)
    else:
        for table in _read_text(head, stream, source):
            yield replace(table, share_read=file.tell() / size if size else None)


def _read_text(head: bytes, stream: BinaryIO, source: Source) -> Iterator[Table]:
    encoding = source.options.encoding or _encoding_of(head)
    if not source.options.encoding and not encoding.lower().startswith("utf"):
        source.note(f"Read as {encoding}. If the text looks wrong, set --encoding (encoding=).")
    try:
        text = io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise DtvizError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    try:
        if ARFF_START.match(head[: 2**17].decode(encoding, "ignore")):
            yield read_arff(text.read(), source)
        else:
            yield from read_delimited(text, source)
    finally:
        text.detach()  # The file may be the caller's to close.


def _encoding_of(head: bytes) -> str:
    encoding = detect_encoding(head)
    if encoding is None:
        raise DtvizError("This is not a table. Give a CSV, TSV, Excel, Parquet or ARFF file.")
    return encoding


def _peek(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    """The first bytes, and a stream that still starts with them."""
    head = stream.read(HEAD_BYTES)
    if isinstance(stream, io.BufferedReader | io.BytesIO) and stream.seekable():
        stream.seek(-len(head), os.SEEK_CUR)
        return head, stream
    return head, io.BufferedReader(_Replayed(head, stream))


def _seekable(stream: BinaryIO) -> BinaryIO:
    return stream if stream.seekable() else io.BytesIO(stream.read())


class _Replayed(io.RawIOBase):
    """A pipe, with what was already taken from it put back in front."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
