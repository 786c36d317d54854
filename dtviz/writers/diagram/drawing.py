"""Have Graphviz draw a picture that we have laid out."""

import math
import re
import sys
import warnings
from collections.abc import Iterator
from html import escape

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.writers.diagram import engine, fonts
from dtviz.writers.diagram.canvas import END_MARK
from dtviz.writers.diagram.options import DrawOptions, chosen_dpi, chosen_font
from dtviz.writers.diagram.painting import paint
from dtviz.writers.diagram.picture import Picture
from dtviz.writers.diagram.png import with_exact_colors, with_resolution

MAX_SIDE = 32_767  # In pixels. Cairo makes no larger bitmap.
MAX_PIXELS = 150_000_000
_LARGEST_PAGE = 14_400  # In points. Adobe's readers show no more.
_MOST_PALETTE_COLORS = 64  # The other places in a palette of 256 go to the edges of letters.
_TITLE = re.compile(r"<title>(\d+)</title>")


class Drawing:
    def __init__(self, picture: Picture, options: DrawOptions) -> None:
        self._picture, self._dpi = picture, chosen_dpi(options)
        font = chosen_font(options)
        if font and not fonts.is_installed(font):
            message = f"The font {font!r} is not installed here, so another stands in for it."
            warnings.warn(message, DtvizWarning, stacklevel=2)
        letters = "".join(set("".join(_texts(picture))))
        self._families = fonts.families(font, letters)
        self._family = ",".join((*self._families, "sans-serif"))
        ruler = fonts.ruler_for(self._family)
        ruler.learn(letters)
        self._canvas, self._size = paint(picture, ruler.width)

    def svg(self) -> str:
        tooltips = self._canvas.tooltips  # Each is carried by a node that is all but clear.
        nodes = "\n".join(
            f'{index} [pos="{x + width / 2},{-y - height / 2}" width={width / 72:.3f} '
            f"height={height / 72:.3f}]"
            for index, (x, y, width, height, _) in enumerate(tooltips)
        )
        svg = self._render("svg", 72, nodes).decode().partition("<svg")[2]
        # Name the fonts once, not on every line, and undo Graphviz's rewriting of plain text.
        svg = svg.replace(f' font-family="{self._family}"', "")
        svg = svg.replace("&#160;", " ").replace("&#45;", "-").replace(f"\\{END_MARK}<", "\\<")
        svg = _TITLE.sub(lambda found: f"<title>{escape(tooltips[int(found[1])][4])}</title>", svg)
        families = "".join(f"'{name}', " for name in self._families)
        label = escape(self._picture.title or "Decision tree")
        return f'<svg font-family="{families}sans-serif" aria-label="{label}"{svg}'

    def pdf(self) -> bytes:
        if max(self._size) > _LARGEST_PAGE:
            warnings.warn(
                "The page is over 200 inches long, which some PDF readers cannot show. "
                "SVG has no such limit.",
                DtvizWarning,
                stacklevel=2,
            )
        return self._render("pdf", 72)

    def jpeg(self) -> bytes:
        self._check_pixels()
        return self._render("jpeg", self._dpi)

    def png(self) -> bytes:
        """With a palette where that is enough, which is much quicker and smaller."""
        self._check_pixels()
        areas, lines = self._canvas.colors()
        png = None
        if len(areas + lines) <= _MOST_PALETTE_COLORS and sys.platform != "darwin":  # It has no GD.
            areas.append(self._picture.theme.background)
            png = with_exact_colors(self._render("png:cairo:gd", self._dpi), areas, lines)
        return with_resolution(png or self._render("png", self._dpi), self._dpi)

    def _check_pixels(self) -> None:
        width, height = (math.ceil(side * self._dpi / 72) for side in self._size)
        shrink = min(MAX_SIDE / max(width, height), math.sqrt(MAX_PIXELS / (width * height)))
        if shrink < 1:
            dpi = int(self._dpi * shrink * 0.999)
            smaller = f", or use a dpi of {dpi}" if dpi >= 72 else ""
            raise DtvizError(
                f"This picture would be {width:,} × {height:,} pixels, and a bitmap holds at most "
                f"{MAX_SIDE:,} a side and {MAX_PIXELS:,} in all. Save it as SVG, PDF or HTML, "
                f"or draw a part with depth, root or fold{smaller}."
            )

    def _render(self, format: str, dpi: float, nodes: str = "") -> bytes:
        # A little over whole pixels, or the last row and column would be partly clear.
        scale = dpi / 72
        width, height = ((math.ceil(side * scale) + 0.2) / scale for side in self._size)
        source = f"""digraph {{
            graph [notranslate=true pad=0 dpi={dpi} bgcolor="{self._picture.theme.background}"
                margin=0 bb="0,{-height},{width},0"]
            node [label="" shape=box fixedsize=true width={2 / 72} height={2 / 72} style=invis]
            top_left [pos="1,-1"] bottom_right [pos="{width - 1},{1 - height}"]
            node [style=filled penwidth=0 color="#80808001"]
            {nodes}
        }}"""
        return engine.render(source, format, self._canvas.xdot(self._family))


def _texts(picture: Picture) -> Iterator[str]:
    yield from (picture.title, *picture.notes)
    for key in picture.legend:
        yield key.after
    for card in picture.cards:
        yield from card.heading + card.strong + card.details
        for row in card.rows:
            yield row.label
    for link in picture.links:
        yield from link.answer
