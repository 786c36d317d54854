"""A picture as DOT for any Graphviz to lay out: one node per card and one edge per branch."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from dtviz.writers.diagram.lines import wrapped
from dtviz.writers.diagram.options import DrawOptions, chosen_dpi, chosen_font
from dtviz.writers.diagram.picture import (
    ASIDE,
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
    Link,
    Look,
    Picture,
    Row,
    Strip,
)
from dtviz.writers.diagram.quoting import html, quoted

_TABLE = '<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">'
_KEYS_IN_A_ROW = 6

Attributes = dict[str, str]


def defaults(picture: Picture, options: DrawOptions) -> dict[str, Attributes]:
    """The attributes of the graph, and those that its nodes and edges start from."""
    theme, down = picture.theme, picture.direction == "down"
    text = {"fontname": chosen_font(options) or "Helvetica", "fontcolor": theme.text}
    graph = {"rankdir": "TB" if down else "LR", "ordering": "out", "bgcolor": theme.background}
    graph |= {"nodesep": "0.2", "ranksep": "0.3", "pad": "0.25", "fontsize": str(NOTE.size)}
    graph |= {"labelloc": "t", "labeljust": "l", "label": _header(picture)}
    if options.get("dpi") is not None:
        graph["dpi"] = f"{chosen_dpi(options):g}"
    node = {"shape": "box", "style": "rounded,filled", "margin": "0.12,0.06"}
    node |= {"fillcolor": theme.card, "color": theme.border, "fontsize": str(DETAIL.size)}
    edge = {"color": theme.edge, "arrowhead": "none", "fontsize": str(STRONG.size)}
    edge |= {"tailport": "s" if down else "e", "headport": "n" if down else "w"}
    return {"graph": text | graph, "node": text | node, "edge": text | edge}


def source(picture: Picture, options: DrawOptions) -> str:
    lines = ["digraph tree {\n"]
    for kind, attributes in defaults(picture, options).items():
        pairs = (f"{k}={v}" if k == "label" else f'{k}="{v}"' for k, v in attributes.items())
        lines.append(f"\t{kind} [{' '.join(pairs)}]\n")
    return "".join((*lines, *statements(picture), "}\n"))


def statements(picture: Picture) -> list[str]:
    theme = picture.theme
    names = [name if name.isdigit() else f'"{name}"' for name in picture.names]
    usual = theme.card, theme.border, theme.text
    spelt: dict[int, str] = {}  # By identity, since equal leaves share one card.
    lines = []
    for name, card in zip(names, picture.cards, strict=True):
        if (attributes := spelt.get(id(card))) is None:
            attributes = spelt[id(card)] = _node(card, usual)
        lines.append(f"\t{name} [{attributes}]\n")
    for name, parent, link in zip(names[1:], picture.parents[1:], picture.links, strict=True):
        lines.append(f"\t{names[parent]} -> {name} [{_edge(link, theme.edge, theme.text)}]\n")
    return lines


def _node(card: Card, usual: tuple[str, str, str]) -> str:
    look, heading, chart, rows, bar, strong, details, tooltip = card
    cells = [_bold(heading, HEADING.size)]
    if chart:
        cells.append(_chart(chart, look))
    if rows:
        cells.append(_rows(rows))
    if bar:
        cells.append(_bar(bar))
    if strong:
        cells.append(_bold(strong, STRONG.size))
    if details:
        cells.append(f'<FONT COLOR="{look.muted}">{"<BR/>".join(map(html, details))}</FONT>')
    return (
        f'label=<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1"><TR><TD>'
        f"{'</TD></TR><TR><TD>'.join(cells)}</TD></TR></TABLE>>{_node_style(look, usual)}"
        f"{f' tooltip={quoted(tooltip)}' if tooltip else ''}"
    )


@lru_cache(maxsize=1024)
def _node_style(look: Look, usual: tuple[str, str, str]) -> str:
    """Only what differs from the defaults, so that a user's own defaults take effect."""
    own = zip(("fillcolor", "color", "fontcolor"), look[:3], usual, strict=True)
    style = "".join(f' {name}="{color}"' for name, color, default in own if color != default)
    style += f" penwidth={look.pen:g}" * (look.pen != 1) + " peripheries=2" * look.stacked
    return style + ' style="rounded,filled,dashed"' * look.dashed


def _edge(link: Link, usual_line: str, usual_text: str) -> str:
    look, answer, aside, width, tooltip = link
    text = f"<B>{'<BR/>'.join(map(html, answer))}</B>"
    if aside:
        text += f'<BR/><FONT POINT-SIZE="{ASIDE.size}"><I>{aside}</I></FONT>'
    start, end = _pill(look, usual_line, usual_text)
    tip = f" labeltooltip={quoted(tooltip)}" if tooltip else ""
    return f"{start}{text}{end} penwidth={width}{tip}"


@lru_cache(maxsize=64)
def _pill(look: Look, usual_line: str, usual_text: str) -> tuple[str, str]:
    """What goes before and after the text of an edge."""
    style = f' color="{look.border}"' * (look.border != usual_line)
    style += f' fontcolor="{look.text}"' * (look.text != usual_text) + " style=dashed" * look.dashed
    return (
        f'label=<<TABLE STYLE="rounded" COLOR="{look.border}" BGCOLOR="{look.fill}" '
        'CELLBORDER="0" CELLSPACING="0" CELLPADDING="3"><TR><TD>',
        f"</TD></TR></TABLE>>{style}",
    )


@lru_cache(maxsize=4096)
def _bold(lines: tuple[str, ...], size: float) -> str:
    return f'<FONT POINT-SIZE="{size}"><B>{"<BR/>".join(map(html, lines))}</B></FONT>'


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
    blocks = "".join(_block(11 if len(key.colors) == 1 else 6, 11, color) for color in key.colors)
    before = f"<TD>{html(key.before)} </TD>" if key.before else ""
    after = f'<TD ALIGN="LEFT"> {html(key.after)}  </TD>'
    return f"<TD>{_table([before + blocks + after])}</TD>"
