"""A picture as DOT for any Graphviz to lay out: one node per card and one edge per branch.

Cards, bars and charts are all tables in Graphviz's HTML-like labels.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from dtviz.options.pictures import PictureOptions, chosen_dpi
from dtviz.writers.diagram.labels import wrapped
from dtviz.writers.diagram.picture import (
    BAR_LENGTH,
    DETAIL,
    HEADING,
    NOTE,
    STRONG,
    TICK,
    TITLE,
    Bar,
    Card,
    CategoryBar,
    Chart,
    Edge,
    Font,
    LegendEntry,
    Picture,
    Style,
)
from dtviz.writers.diagram.quoting import html, quoted

_TABLE = '<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">'
_PADDED_TABLE = '<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="2">'
_END = "</TD></TR></TABLE>"
_BAR_THICKNESS = 7
_LEGEND_COLUMNS = 6

Attributes = dict[str, str]


def defaults(picture: Picture, options: PictureOptions) -> dict[str, Attributes]:
    """The attributes of the graph, and those that its nodes and edges start from."""
    theme, down = picture.theme, picture.runs_down
    text = {"fontname": (*options.font_families, "Arial")[0], "fontcolor": theme.text}
    graph = {"rankdir": "TB" if down else "LR", "ordering": "out", "outputorder": "edgesfirst"}
    graph |= {"nodesep": "0.2", "ranksep": "0.55", "pad": "0.25", "bgcolor": theme.background}
    graph |= {"fontsize": str(NOTE.size), "labelloc": "t", "labeljust": "l"}
    if options.dpi is not None:
        graph["dpi"] = f"{chosen_dpi(options.dpi):g}"
    node = {"shape": "plain", "fontsize": str(DETAIL.size)}
    edge = {"color": theme.edge, "arrowhead": "none"}
    edge |= {"headport": "n"} if down else {"headport": "answer:w", "tailport": "card:e"}
    return {"graph": text | graph | {"label": _header(picture)}, "node": text | node, "edge": edge}


def source(picture: Picture, options: PictureOptions) -> str:
    lines = ["digraph tree {\n"]
    for kind, attributes in defaults(picture, options).items():
        pairs = (f"{k}={v}" if k == "label" else f'{k}="{v}"' for k, v in attributes.items())
        lines.append(f"\t{kind} [{' '.join(pairs)}]\n")
    return "".join((*lines, *statements(picture), "}\n"))


def statements(picture: Picture) -> list[str]:
    """A node is a card under its pill, since `dot` would put an edge's label beside the line."""
    theme, top = picture.theme, picture.cards[0]
    names = [name if name.isdigit() else f'"{name}"' for name in picture.names]
    card_label = cache(_card)  # Most leaves of a big classifier are alike.
    nodes = [f"\t{names[0]} [label=<{_card(top, theme.text)}>{_tooltip(top.full_heading)}]\n"]
    edges = []
    for name, parent, card, edge in zip(
        names[1:], picture.parents[1:], picture.cards[1:], picture.edges, strict=True
    ):
        stem = _block(round(edge.width), 6, edge.style.border)
        label = _table(
            [f"<TD>{_pill(edge)}</TD>", stem, f"<TD>{card_label(card, theme.text)}</TD>"]
        )
        nodes.append(f"\t{name} [label=<{label}>{_tooltip(edge.full_answer, card.full_heading)}]\n")
        color = f' color="{edge.style.border}"' if edge.style.border != theme.edge else ""
        dashes = " style=dashed" if edge.style.dashed else ""
        edges.append(f"\t{names[parent]} -> {name} [penwidth={edge.width}{color}{dashes}]\n")
    return nodes + edges


def _tooltip(*texts: str) -> str:
    return f" tooltip={quoted(' → '.join(filter(None, texts)))}" if any(texts) else ""


def _pill(edge: Edge) -> str:
    """The blank cells on either side keep the pill from stretching to the width of its card."""
    aside = f"<I> {html(edge.aside)}</I>" if edge.aside else ""
    text = (
        f'<FONT POINT-SIZE="{STRONG.size}" COLOR="{edge.style.text}">'
        f"<B>{_lines(edge.answer)}</B>{aside}</FONT>"
    )
    box = _box_start("answer", edge.style, 3, edge.style.dashed)
    return f"{_TABLE}<TR><TD> </TD><TD>{box}{text}{_END}</TD><TD> {_END}"


def _card(card: Card, usual_text_color: str) -> str:
    style = card.style
    color = f' COLOR="{style.text}"' if style.text != usual_text_color else ""
    cells = [f'<FONT POINT-SIZE="{HEADING.size}"{color}><B>{_lines(card.heading)}</B></FONT>']
    if card.chart:
        cells.append(_chart(card.chart, style))
    if card.category_bars:
        cells.append(_category_bars(card.category_bars))
    if card.bar:
        cells.append(_bar(card.bar))
    if card.strong:
        cells.append(f'<FONT POINT-SIZE="{STRONG.size}"{color}><B>{_lines(card.strong)}</B></FONT>')
    if card.details:
        cells.append(f'<FONT COLOR="{style.muted}">{_lines(card.details)}</FONT>')
    box = _box_start("card", style, 4, style.dashed or card.kind == "collapsed")
    return f"{box}{_PADDED_TABLE}<TR><TD>{'</TD></TR><TR><TD>'.join(cells)}{_END}{_END}"


@lru_cache(maxsize=1024)  # A big tree has the same few styles many times.
def _box_start(port: str, style: Style, padding: int, dashed: bool) -> str:
    return (
        f'<TABLE PORT="{port}" STYLE="{"rounded,dashed" if dashed else "rounded"}" '
        f'BORDER="{round(style.border_width)}" COLOR="{style.border}" BGCOLOR="{style.fill}" '
        f'CELLBORDER="0" CELLSPACING="0" CELLPADDING="{padding}"><TR><TD>'
    )


def _lines(lines: Sequence[str]) -> str:
    return "<BR/>".join(map(html, lines))


def _text(text: str, font: Font, color: str) -> str:
    markup = f"<B>{html(text)}</B>" if font.bold else html(text)
    return f'<FONT POINT-SIZE="{font.size}" COLOR="{color}">{markup}</FONT>' if text else ""


def _block(width: int, height: int, color: str) -> str:
    """An empty cell of a fixed size, which is clear if it has no colour."""
    fill = f' BGCOLOR="{color}"' if color else ""
    return f'<TD FIXEDSIZE="TRUE" WIDTH="{width}" HEIGHT="{height}"{fill}></TD>'


def _table(rows: Iterable[str], size: tuple[int, int] | None = None) -> str:
    """A table with no size of its own is stretched to fill its cell."""
    start = _TABLE
    if size:
        start = f'{_TABLE[:-1]} FIXEDSIZE="TRUE" WIDTH="{size[0]}" HEIGHT="{size[1]}">'
    return f"{start}<TR>{'</TR><TR>'.join(rows)}</TR></TABLE>"


def _pieces(bar: Bar, length: int) -> list[tuple[int, str]]:
    """The length and colour of each segment of a bar, and of each gap, which has no colour."""
    pieces, reached = [], 0
    for start, end, color in (*bar, (length, length, "")):
        pieces += [(start - reached, ""), (end - start, color)]
        reached = end
    return [piece for piece in pieces if piece[0] > 0]


@lru_cache(maxsize=4096)  # A big tree has the same few bars many times.
def _bar(bar: Bar) -> str:
    blocks = [_block(width, _BAR_THICKNESS, color) for width, color in _pieces(bar, BAR_LENGTH)]
    return _table(["".join(blocks)], (BAR_LENGTH, _BAR_THICKNESS))


def _category_bars(bars: Sequence[CategoryBar]) -> str:
    return _table(
        f'<TD ALIGN="RIGHT">{html(label)} </TD><TD>{_bar(bar)}</TD>'
        f'<TD ALIGN="RIGHT"> {html(amount)}</TD>'
        for label, bar, amount in bars
    )


def _chart(chart: Chart, style: Style) -> str:
    bars = ""
    for width, bar in chart.bars:
        blocks = [_block(width, height, color) for height, color in _pieces(bar, chart.height)]
        bars += f"<TD>{_table(reversed(blocks))}</TD>"
    ticks, reached = "", 0
    for start, end, text, font in chart.ticks:
        ticks += _block(start - reached, 1, "") * (start > reached)
        ticks += f'<TD WIDTH="{end - start}">{_text(text, font, style.muted)}</TD>'
        reached = end
    ticks += _block(max(chart.width - reached, 1), 1, "")
    low, high = (_text(text, TICK, style.muted) for text in chart.y_labels)
    plot = _table([bars], (chart.width, chart.height))
    return _table(
        [
            f'<TD ALIGN="RIGHT" VALIGN="TOP">{high}</TD><TD ROWSPAN="2">{plot}</TD>',
            f'<TD ALIGN="RIGHT" VALIGN="BOTTOM">{low}</TD>',
            f"<TD></TD><TD>{_table([ticks])}</TD>",
        ]
    )


def _header(picture: Picture) -> str:
    theme, legend = picture.theme, picture.legend
    cells = [_text(picture.title, TITLE, theme.text)]
    for texts, font, color in picture.paragraphs():
        cells += [_text(line, font, color) for text in texts for line in wrapped(text, 90, 8)]
    rows = [f'<TD ALIGN="LEFT" COLSPAN="{_LEGEND_COLUMNS + 1}">{cell}</TD>' for cell in cells]
    for start in range(0, len(legend), _LEGEND_COLUMNS):
        rows.append("".join(map(_legend_entry, legend[start : start + _LEGEND_COLUMNS])))
    rows.append('<TD HEIGHT="4"></TD>')
    return f"<{_PADDED_TABLE}<TR>{'</TR><TR>'.join(rows)}</TR></TABLE>>"


def _legend_entry(entry: LegendEntry) -> str:
    width = 11 if len(entry.colors) == 1 else 9
    blocks = "".join(_block(width, 11, color) for color in entry.colors)
    before = f"<TD>{html(entry.before)} </TD>" if entry.before else ""
    after = f'<TD ALIGN="LEFT"> {html(entry.after)}  </TD>'
    return f"<TD>{_table([before + blocks + after])}</TD>"
