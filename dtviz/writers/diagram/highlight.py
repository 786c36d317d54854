"""Make the highlighted path of a picture stand out, and fade the rest."""

from dtviz.writers.colors import mix
from dtviz.writers.diagram.picture import Bar, Card, Edge, Picture, Style

_BORDER_WIDTH, _THINNEST_LINE = 2.5, 3.5
# How far each part is mixed with the background. Text must stay readable.
_BAR_FADE, _BOX_FADE, _TEXT_FADE = 0.6, 0.55, 0.25


def with_path_emphasized(picture: Picture) -> Picture:
    accent, background = picture.theme.accent, picture.theme.background

    def card_at(position: int, card: Card) -> Card:
        if position not in picture.highlighted:
            return _faded_card(card, background)
        return card._replace(style=card.style._replace(border=accent, border_width=_BORDER_WIDTH))

    def edge_to(position: int, edge: Edge) -> Edge:
        if position not in picture.highlighted:
            return edge._replace(style=_faded_style(edge.style, background))
        style = Style(accent, accent, background, background)
        return edge._replace(style=style, width=max(edge.width, _THINNEST_LINE))

    return picture._replace(
        cards=[card_at(position, card) for position, card in enumerate(picture.cards)],
        edges=[edge_to(position, edge) for position, edge in enumerate(picture.edges, 1)],
    )


def _faded_card(card: Card, background: str) -> Card:
    def faded(bar: Bar) -> Bar:
        return tuple((start, end, mix(color, background, _BAR_FADE)) for start, end, color in bar)

    chart = card.chart
    if chart:
        chart = chart._replace(bars=tuple((width, faded(bar)) for width, bar in chart.bars))
    return card._replace(
        style=_faded_style(card.style, background),
        chart=chart,
        category_bars=tuple(each._replace(bar=faded(each.bar)) for each in card.category_bars),
        bar=faded(card.bar),
    )


def _faded_style(style: Style, background: str) -> Style:
    fill, border = (mix(color, background, _BOX_FADE) for color in (style.fill, style.border))
    text = mix(style.muted, background, _TEXT_FADE)
    return style._replace(fill=fill, border=border, text=text, muted=text)
