"""The one gateway to Graphviz, which pygraphviz runs inside this process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from dtviz.errors import DtvizError

_lock = threading.Lock()  # Graphviz keeps its state in globals.


def render(source: str, format: str, drawing: str = "") -> bytes:
    """Render DOT whose positions are all given. A `drawing` in xdot is its background."""
    with _lock:
        _load_fonts()
        return _render(source, format, drawing)


def _render(source: str, format: str, drawing: str = "") -> bytes:
    import pygraphviz
    from pygraphviz import graphviz as library

    graph = pygraphviz.AGraph(string=source)
    # Set here, because DOT's parser takes no string this long.
    library.agsafeset(graph.handle, b"_background", drawing.encode(), b"")
    # AGraph.draw would do the same, but it writes warnings of its own to standard error.
    context = library.gvContextWithBuiltins()
    try:
        failed = library.gvLayout(context, graph.handle, b"nop2")
        result = failed or library.gvRenderData(context, graph.handle, format.encode())
    finally:
        library.gvFreeLayout(context, graph.handle)
        library.gvFreeContext(context)
        graph.close()
    if isinstance(result, int) or result[0] or not result[1]:
        raise DtvizError("Graphviz could not draw this picture. Try SVG, or a smaller depth.")
    return bytes(result[1])


@cache
def _load_fonts() -> None:
    """Add matplotlib's DejaVu Sans to the machine's fonts, of which there may be none.

    Fontconfig reads its settings once, when the first text is drawn. The old one in pygraphviz's
    wheels then complains about the settings of newer systems, to no purpose.
    """
    settings = os.environ.get("FONTCONFIG_FILE")
    with TemporaryDirectory() as folder, _silenced():
        ours = Path(folder, "fonts.conf")
        ours.write_text(_font_settings(settings), encoding="utf-8", errors="surrogateescape")
        os.environ["FONTCONFIG_FILE"] = str(ours)
        try:
            _render('graph { a [pos="0,0"] }', "plain")
        finally:
            del os.environ["FONTCONFIG_FILE"]
            if settings is not None:
                os.environ["FONTCONFIG_FILE"] = settings


def _font_settings(users_settings: str | None) -> str:
    lines = [f'<include ignore_missing="yes">{escape(users_settings or "fonts.conf")}</include>']
    if not users_settings:  # Fonts can be installed where Fontconfig itself is not.
        lines += ['<dir>/usr/share/fonts</dir><dir prefix="xdg">fonts</dir><dir>~/.fonts</dir>']
    if (spec := find_spec("matplotlib")) and spec.origin:
        fonts = escape(str(Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"))
        # The other fonts in that folder are for mathematics, or draw every letter as a box.
        lines += [
            f"<dir>{fonts}</dir>",
            f"<selectfont><acceptfont><glob>{fonts}/DejaVuSans*</glob></acceptfont></selectfont>",
            f"<selectfont><rejectfont><glob>{fonts}/*</glob></rejectfont></selectfont>",
        ]
    return f'<fontconfig>{"".join(lines)}<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'


@contextmanager
def _silenced() -> Iterator[None]:
    """Drop what C libraries write to standard error."""
    with open(os.devnull, "wb") as nowhere:  # If the stream is closed, this takes its number.
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
