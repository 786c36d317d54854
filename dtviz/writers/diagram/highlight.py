"""Make one path of a picture stand out, and the rest step back."""

from collections.abc import Mapping

from dtviz.writers.colors import mix
from dtviz.writers.diagram.picture import Card, Look, Picture, Strip

_BORDER, _THINNEST_LINE = 2.5, 3.5


def light(picture: Picture, remarks: Mapping[int, tuple[str, ...]]) -> None:
    """`remarks` has the lines to add to each card on the path, by its place in the picture."""
    theme, cards, links = picture.theme, picture.cards, picture.links
    for place, card in enumerate(cards):
        if place in remarks:
            look = card.look._replace(border=theme.accent, pen=_BORDER)
            cards[place] = card._replace(look=look, strong=card.strong + remarks[place])
        else:
            cards[place] = _faded_card(card, theme.background)
    pill = Look(theme.accent, theme.accent, theme.background, theme.background)
    for index, link in enumerate(links):
        if index + 1 in remarks:
            links[index] = link._replace(look=pill, width=max(link.width, _THINNEST_LINE))
        else:
            links[index] = link._replace(look=_faded(link.look, theme.background))


def _faded_card(card: Card, background: str) -> Card:
    def strip(runs: Strip) -> Strip:
        return tuple((start, end, mix(color, background, 0.6)) for start, end, color in runs)

    chart = card.chart
    if chart:
        chart = chart._replace(columns=tuple((width, strip(runs)) for width, runs in chart.columns))
    rows = tuple(row._replace(bar=strip(row.bar)) for row in card.rows)
    look = _faded(card.look, background)
    return card._replace(look=look, chart=chart, rows=rows, bar=strip(card.bar))


def _faded(look: Look, background: str) -> Look:
    fill, border = mix(look.fill, background, 0.55), mix(look.border, background, 0.55)
    text = mix(look.muted, background, 0.25)
    return look._replace(fill=fill, border=border, text=text, muted=text)
