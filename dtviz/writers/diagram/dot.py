"""A picture as DOT for any Graphviz to lay out: one node per card and one edge per branch."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from dtviz.writers.diagram.lines import wrapped
from dtviz.writers.diagram.options import DrawOptions, chosen_dpi, chosen_font
from dtviz.writers.diagram.picture import (
    BAR,
    DETAIL,
    HEADING,
    NOTE,
    STRONG,
    TICK,
    TITLE,
    Card,
    Chart,
    Font,
    Key,
    Look,
    Picture,
    Row,
    Strip,
)
from dtviz.writers.diagram.quoting import html, quoted

_TABLE = '<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">'
_END = "</TD></TR></TABLE>"
_KEYS_IN_A_ROW = 6

Attributes = dict[str, str]


def defaults(picture: Picture, options: DrawOptions) -> dict[str, Attributes]:
    """The attributes of the graph, and those that its nodes and edges start from."""
    theme, down = picture.theme, picture.direction == "down"
    text = {"fontname": chosen_font(options) or "Arial", "fontcolor": theme.text}
    graph = {"rankdir": "TB" if down else "LR", "ordering": "out", "outputorder": "edgesfirst"}
    graph |= {"nodesep": "0.2", "ranksep": "0.55", "pad": "0.25", "bgcolor": theme.background}
    graph |= {"fontsize": str(NOTE.size), "labelloc": "t", "labeljust": "l"}
    if options.get("dpi") is not None:
        graph["dpi"] = f"{chosen_dpi(options):g}"
    node = {"shape": "plain", "fontsize": str(DETAIL.size)}
    edge = {"color": theme.edge, "arrowhead": "none"}
    edge |= {"headport": "n"} if down else {"headport": "answer:w", "tailport": "card:e"}
    return {"graph": text | graph | {"label": _header(picture)}, "node": text | node, "edge": edge}


def source(picture: Picture, options: DrawOptions) -> str:
    lines = ["digraph tree {\n"]
    for kind, attributes in defaults(picture, options).items():
        pairs = (f"{k}={v}" if k == "label" else f'{k}="{v}"' for k, v in attributes.items())
        lines.append(f"\t{kind} [{' '.join(pairs)}]\n")
    return "".join((*lines, *statements(picture), "}\n"))


def statements(picture: Picture) -> list[str]:
    """A node is a card under its pill, since `dot` would put an edge's label beside the line."""
    theme = picture.theme
    names = [name if name.isdigit() else f'"{name}"' for name in picture.names]
    # By identity, since equal nodes share one card.
    distinct = {id(card): card for card in picture.cards}
    cards = {key: _card(card, theme.text) for key, card in distinct.items()}
    top = picture.cards[0]
    nodes, edges = [f"\t{names[0]} [label=<{cards[id(top)]}>{_tooltip(top.tooltip)}]\n"], []
    for name, parent, card, (look, answer, aside, width, tooltip) in zip(
        names[1:], picture.parents[1:], picture.cards[1:], picture.links, strict=True
    ):
        before, after, line = _around_answer(look, aside, width, theme.edge)
        text = html(answer[0]) if len(answer) == 1 else "<BR/>".join(map(html, answer))
        tip = _tooltip(
            f"{tooltip} → {card.tooltip}" if tooltip and card.tooltip else tooltip + card.tooltip
        )
        nodes.append(f"\t{name} [label=<{before}{text}{after}{cards[id(card)]}{_END}>{tip}]\n")
        edges.append(f"\t{names[parent]} -> {name} [{line}]\n")
    return nodes + edges


def _tooltip(text: str) -> str:
    return f" tooltip={quoted(text)}" if text else ""


@lru_cache(maxsize=1024)
def _around_answer(look: Look, aside: str, width: float, usual: str) -> tuple[str, str, str]:
    """The markup before an answer, that between it and the card, and the edge's attributes."""
    before = (
        f"{_TABLE}<TR><TD>{_TABLE}<TR><TD> </TD><TD>"
        f'{_rounded("answer", look, 3)}<FONT POINT-SIZE="{STRONG.size}" COLOR="{look.text}"><B>'
    )
    after = (
        f"</B>{f'<I> {aside}</I>' * bool(aside)}</FONT>{_END}</TD><TD> {_END}</TD></TR>"
        f"<TR>{_block(round(width), 6, look.border)}</TR><TR><TD>"
    )
    line = f' color="{look.border}"' * (look.border != usual) + " style=dashed" * look.dashed
    return before, after, f"penwidth={width}{line}"


@lru_cache(maxsize=1024)
def _rounded(port: str, look: Look, padding: int) -> str:
    style = "rounded,dashed" if look.dashed or look.stacked else "rounded"
    return (
        f'<TABLE PORT="{port}" STYLE="{style}" BORDER="{round(look.pen)}" COLOR="{look.border}" '
        f'BGCOLOR="{look.fill}" CELLBORDER="0" CELLSPACING="0" CELLPADDING="{padding}"><TR><TD>'
    )


def _card(card: Card, usual_text: str) -> str:
    look, heading, chart, rows, bar, strong, details, _ = card
    color = f' COLOR="{look.text}"' if look.text != usual_text else ""
    cells = [_bold(heading, HEADING.size, color)]
    if chart:
        cells.append(_chart(chart, look))
    if rows:
        cells.append(_rows(rows))
    if bar:
        cells.append(_bar(bar))
    if strong:
        cells.append(_bold(strong, STRONG.size, color))
    if details:
        cells.append(f'<FONT COLOR="{look.muted}">{"<BR/>".join(map(html, details))}</FONT>')
    return (
        f'{_rounded("card", look, 4)}<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="2"><TR><TD>'
        f"{'</TD></TR><TR><TD>'.join(cells)}{_END}{_END}"
    )


@lru_cache(maxsize=4096)
def _bold(lines: tuple[str, ...], size: float, color: str) -> str:
    return f'<FONT POINT-SIZE="{size}"{color}><B>{"<BR/>".join(map(html, lines))}</B></FONT>'


def _text(text: str, font: Font, color: str) -> str:
    spelt = f"<B>{html(text)}</B>" if font.bold else html(text)
    return f'<FONT POINT-SIZE="{font.size}" COLOR="{color}">{spelt}</FONT>' if text else ""


def _block(width: int, height: int, color: str) -> str:
    fill = f' BGCOLOR="{color}"' if color else ""
    return f'<TD FIXEDSIZE="TRUE" WIDTH="{width}" HEIGHT="{height}"{fill}></TD>'


def _runs(strip: Strip, length: int) -> list[tuple[int, str]]:
    """The lengths and colours of a strip, with the gaps filled by runs of no colour."""
    runs, reached = [], 0
    for start, end, color in (*strip, (length, length, "")):
        runs += [(start - reached, ""), (end - start, color)]
        reached = end
    return [run for run in runs if run[0] > 0]


def _table(rows: Iterable[str], size: tuple[int, int] | None = None) -> str:
    """A table with no size of its own is stretched to fill its cell."""
    fixed = f' FIXEDSIZE="TRUE" WIDTH="{size[0]}" HEIGHT="{size[1]}"' if size else ""
    return f"{_TABLE[:-1]}{fixed}><TR>{'</TR><TR>'.join(rows)}</TR></TABLE>"


@lru_cache(maxsize=4096)
def _bar(bar: Strip) -> str:
    return _table(
        ["".join([_block(width, 7, color) for width, color in _runs(bar, BAR)])], (BAR, 7)
    )


def _rows(rows: Sequence[Row]) -> str:
    return _table(
        f'<TD ALIGN="RIGHT">{html(label)} </TD><TD>{_bar(bar)}</TD><TD ALIGN="RIGHT"> {count}</TD>'
        for label, bar, count in rows
    )


def _chart(chart: Chart, look: Look) -> str:
    columns = ""
    for width, strip in chart.columns:
        blocks = [_block(width, height, color) for height, color in _runs(strip, chart.height)]
        columns += f"<TD>{_table(reversed(blocks))}</TD>"
    ticks, reached = "", 0
    for start, end, text, font in chart.ticks:
        ticks += _block(start - reached, 1, "") * (start > reached)
        ticks += f'<TD WIDTH="{end - start}">{_text(text, font, look.muted)}</TD>'
        reached = end
    ticks += _block(max(chart.width - reached, 1), 1, "")
    low, high = (_text(text, TICK, look.muted) for text in chart.side)
    plot = _table([columns], (chart.width, chart.height))
    return _table(
        [
            f'<TD ALIGN="RIGHT" VALIGN="TOP">{high}</TD><TD ROWSPAN="2">{plot}</TD>',
            f'<TD ALIGN="RIGHT" VALIGN="BOTTOM">{low}</TD>',
            f"<TD></TD><TD>{_table([ticks])}</TD>",
        ]
    )


def _header(picture: Picture) -> str:
    theme, keys = picture.theme, picture.legend
    cells = [_text(picture.title, TITLE, theme.text)]
    for note in picture.notes:
        cells += [_text(line, NOTE, theme.muted) for line in wrapped(note, 90, 8)]
    rows = [f'<TD ALIGN="LEFT" COLSPAN="{_KEYS_IN_A_ROW + 1}">{cell}</TD>' for cell in cells]
    for start in range(0, len(keys), _KEYS_IN_A_ROW):
        rows.append("".join(map(_key, keys[start : start + _KEYS_IN_A_ROW])))
    spaced = "</TR><TR>".join([*rows, '<TD HEIGHT="4"></TD>'])
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="2"><TR>{spaced}</TR></TABLE>>'


def _key(key: Key) -> str:
    blocks = "".join(_block(11 if len(key.colors) == 1 else 9, 11, color) for color in key.colors)
    before = f"<TD>{html(key.before)} </TD>" if key.before else ""
    after = f'<TD ALIGN="LEFT"> {html(key.after)}  </TD>'
    return f"<TD>{_table([before + blocks + after])}</TD>"
