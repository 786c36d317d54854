"""Lay a picture out and paint it on a canvas."""

from collections.abc import Callable, Sequence

from dtviz.writers.diagram import layout
from dtviz.writers.diagram.canvas import Canvas
from dtviz.writers.diagram.lines import wrapped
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
    Strip,
)

Measure = Callable[[str, Font], int]  # The width of a text, in points.
Size = tuple[int, int]

_MARGIN = 20
_PAD_X, _PAD_Y = 9, 5
_HEADING_LINE, _LINE, _ROW, _BAR_LINE, _BAR_HEIGHT = 16, 13, 12, 12, 7
_STEM = 7  # Between a pill and its card.
_LEAST_CURVE, _MOST_CURVE = 30, 84  # The room between two levels.
_ONE_LINE_PILL = 130  # Past this width, a pill's aside gets a line of its own.
_SWATCH, _RAMP_STEP, _KEY_GAP, _KEY_LINE = 11, 9, 18, 18
_WIDEST_HEADER = 1500


def paint(picture: Picture, measure: Measure) -> tuple[Canvas, Size]:
    painter = _Painter(picture, measure)
    down = picture.direction == "down"
    across, along = (0, 1) if down else (1, 0)
    children: list[list[int]] = [[] for _ in picture.cards]
    levels = [0]
    for place, parent in enumerate(picture.parents[1:], 1):
        children[parent].append(place)
        levels.append(levels[parent] + 1)

    cards = [painter.card_size(card) for card in picture.cards]
    pills = [(0, 0), *map(painter.pill_size, picture.links)]
    breadths = [max(card[across], pill[across]) for card, pill in zip(cards, pills, strict=True)]
    centres = layout.centres(children, breadths)
    breadth = max(centre + (own + 1) // 2 for centre, own in zip(centres, breadths, strict=True))

    # Each level is a band for the curves, one for the pills and one for the cards.
    curve, pill, card = ([0] * (max(levels) + 1) for _ in range(3))
    for place, level in enumerate(levels):
        reach = abs(centres[place] - centres[picture.parents[place]]) if place else 0
        curve[level] = max(curve[level], reach)
        pill[level] = max(pill[level], pills[place][along])
        card[level] = max(card[level], cards[place][along])
    starts = [0]
    for level in range(1, len(card)):
        curve[level] = min(_LEAST_CURVE + curve[level] // (10 if down else 6), _MOST_CURVE)
        starts.append(starts[-1] + card[level - 1] + curve[level] + pill[level] + _STEM)
    length = starts[-1] + card[-1]

    tree_width, tree_height = (breadth, length) if down else (length, breadth)
    width, top = painter.header(tree_width)
    left = _MARGIN + (width - tree_width) // 2
    centres = [centre + (left if down else top) for centre in centres]
    starts = [start + (top if down else left) for start in starts]

    for place, level in enumerate(levels):
        centre, start, size = centres[place], starts[level], cards[place]
        corner = centre - size[across] // 2, start
        painter.card(picture.cards[place], corner[across], corner[along], size)
        if not children[place]:
            continue
        # The lines leave side by side, so that together they are as wide as the one that came.
        links = [picture.links[child - 1] for child in children[place]]
        bundle = sum([link.width for link in links])
        squeeze = min(1, (size[across] - 2 * _PAD_X) / bundle)
        side = centre - bundle * squeeze / 2
        end = starts[level + 1]
        bend, land = start + card[level], end - _STEM - pill[level + 1]
        leave, halfway = start + size[along] - 2, (bend + land) // 2
        for child, link in zip(children[place], links, strict=True):
            source, target = round(side + link.width * squeeze / 2, 1), centres[child]
            side += link.width * squeeze
            points = [(source, bend), (source, halfway), (target, halfway), (target, land)]
            points = [(source, leave), (source, leave), (source, bend), *points]
            points += [(target, land), (target, end), (target, end)]
            painter.canvas.curve(
                points if down else [p[::-1] for p in points], link.look, link.width
            )
            size_of_pill = pills[child]
            corner = target - size_of_pill[across] // 2, end - _STEM - size_of_pill[along]
            painter.pill(link, corner[across], corner[along], size_of_pill)
    return painter.canvas, (width + 2 * _MARGIN, top + tree_height + _MARGIN)


class _Painter:
    def __init__(self, picture: Picture, measure: Measure) -> None:
        self.canvas = Canvas()
        self._picture, self._theme, self._measure = picture, picture.theme, measure

    def card_size(self, card: Card) -> Size:
        measure = self._measure
        widths = [measure(line, HEADING) for line in card.heading]
        widths += [measure(line, STRONG) for line in card.strong]
        widths += [measure(line, DETAIL) for line in card.details]
        height = len(card.heading) * _HEADING_LINE + len(card.strong + card.details) * _LINE
        if card.bar:
            height += _BAR_LINE
        if card.chart:
            widths.append(self._side_width(card.chart) + card.chart.width)
            height += card.chart.height + _ROW + 5
        if card.rows:
            widths.append(sum(self._row_widths(card)) + BAR)
            height += len(card.rows) * _ROW + 4
        least = BAR if card.bar or card.details else BAR // 2
        return max(least, *widths) + 2 * _PAD_X, height + 2 * _PAD_Y + 1

    def card(self, card: Card, x: int, y: int, size: Size) -> None:
        canvas, look, (width, height) = self.canvas, card.look, size
        if look.stacked:
            canvas.box(x + 4, y + 4, width, height, 7, look, back=True)
        canvas.box(x, y, width, height, 7, look)
        if card.tooltip:
            canvas.tooltips.append((x, y, width, height, card.tooltip))
        middle, y = x + width // 2, y + _PAD_Y
        for line in card.heading:
            y += _HEADING_LINE
            canvas.text(middle, y - 3, line, HEADING, look.text)
        if card.chart:
            self._chart(card.chart, middle, y + 3, look)
            y += card.chart.height + _ROW + 5
        if card.rows:
            self._rows(card, middle, y + 2)
            y += len(card.rows) * _ROW + 4
        if card.bar:
            self._bar(card.bar, middle - BAR // 2, y + 3)
            y += _BAR_LINE
        for line in card.strong:
            y += _LINE
            canvas.text(middle, y - 2, line, STRONG, look.text)
        for line in card.details:
            y += _LINE
            canvas.text(middle, y - 2, line, DETAIL, look.muted)

    def _bar(self, bar: Strip, x: int, y: int) -> None:
        for start, end, color in bar:
            self.canvas.rectangle(x + start, y, x + end, y + _BAR_HEIGHT, color)

    def _side_width(self, chart: Chart) -> int:
        return max(self._measure(text, TICK) + 3 if text else 0 for text in chart.side)

    def _chart(self, chart: Chart, middle: int, top: int, look: Look) -> None:
        canvas, base = self.canvas, top + chart.height
        left = x = middle + (self._side_width(chart) - chart.width) // 2
        for width, strip in chart.columns:
            for start, end, color in strip:
                gap = 0.5 if width > 3 and color != look.text else 0  # A line runs on unbroken.
                canvas.rectangle(x + gap, base - end, x + width - gap, base - start, color)
            x += width
        canvas.rectangle(left, base, x, base + 0.5, look.muted)
        for text, baseline in zip(chart.side, (base, top + 9), strict=True):
            canvas.text(left - 3, baseline, text, TICK, look.muted, "end")
        for start, end, text, font in chart.ticks:
            color = look.text if font.bold else look.muted
            canvas.text(left + (start + end) / 2, base + 10, text, font, color)

    def _row_widths(self, card: Card) -> Size:
        """The room for the labels before the bars, and for the counts after them."""
        return (
            max(self._measure(row.label, DETAIL) for row in card.rows) + 5,
            max(self._measure(row.amount, TICK) for row in card.rows) + 4,
        )

    def _rows(self, card: Card, middle: int, y: int) -> None:
        before, after = self._row_widths(card)
        x = middle + (before - BAR - after) // 2
        for label, bar, count in card.rows:
            self.canvas.text(x - 5, y + 9, label, DETAIL, card.look.text, "end")
            self._bar(bar, x, y + 2)
            self.canvas.text(x + BAR + after, y + 9, count, TICK, card.look.muted, "end")
            y += _ROW

    def _pill_text(self, link: Link) -> tuple[int, int, bool]:
        """The widths of the answer and the aside, and whether they share a line."""
        answer = max([self._measure(line, STRONG) for line in link.answer])
        aside = self._measure(link.aside, ASIDE) + 4 if link.aside else 0
        return (
            answer,
            aside,
            not aside or (len(link.answer) == 1 and answer + aside < _ONE_LINE_PILL),
        )

    def pill_size(self, link: Link) -> Size:
        answer, aside, together = self._pill_text(link)
        width = answer + aside if together else max(answer, aside)
        return max(width + 14, 24), (len(link.answer) + (not together)) * _LINE + 5

    def pill(self, link: Link, x: int, y: int, size: Size) -> None:
        canvas, look, (width, height) = self.canvas, link.look, size
        canvas.box(x, y, width, height, 9, look)
        if link.tooltip:
            canvas.tooltips.append((x, y, width, height, link.tooltip))
        middle = x + width // 2
        if link.aside:
            answer, aside, together = self._pill_text(link)
            if together:  # Both grow away from the gap, so that no other font makes them collide.
                gap = middle + (answer - aside) // 2
                canvas.text(gap, y + _LINE, link.answer[0], STRONG, look.text, "end")
                canvas.text(gap + 4, y + _LINE, link.aside, ASIDE, look.muted, "start")
                return
            canvas.text(middle, y + height - 5, link.aside, ASIDE, look.muted)
        for line in link.answer:
            y += _LINE
            canvas.text(middle, y, line, STRONG, look.text)

    def header(self, tree_width: int) -> Size:
        """Paint the title, notes and legend. Returns the width of all, and the top of the tree."""
        picture, theme, y = self._picture, self._theme, _MARGIN
        letters = min(max(tree_width // 6, 84), 140)
        lines = [(picture.title, TITLE, theme.text, 22)] if picture.title else []
        for note in picture.notes:
            lines += [(line, NOTE, theme.muted, 15) for line in wrapped(note, letters, 8)]
        for text, font, color, height in lines:
            y += height
            self.canvas.text(_MARGIN, y - 6 if font is TITLE else y - 3, text, font, color, "start")
        text_width = max((self._measure(text, font) for text, font, *_ in lines), default=0)
        keys = [self._key_width(key) for key in picture.legend]
        width = max(tree_width, text_width, *keys, min(sum(keys), 320))
        room = min(width, _WIDEST_HEADER)
        if width == room and text_width + sum(keys) + 2 * _KEY_GAP <= room:
            self._legend(keys, _MARGIN + room - sum(keys) + _KEY_GAP, _MARGIN + 4, room)
            y = max(y, _MARGIN + _KEY_LINE * bool(keys))
        elif keys:
            y = self._legend(keys, _MARGIN, y + 7, room)
        return width, y + 16 * (y > _MARGIN)

    def _key_width(self, key: Key) -> int:
        texts = sum(self._measure(text, NOTE) + 5 for text in (key.before, key.after) if text)
        return texts + _swatch_width(key) * len(key.colors) + _KEY_GAP

    def _legend(self, widths: Sequence[int], left: int, y: int, room: int) -> int:
        x, ink = left, self._theme.text
        for key, width in zip(self._picture.legend, widths, strict=True):
            if x > left and x + width - _KEY_GAP > _MARGIN + room:
                x, y = left, y + _KEY_LINE
            at = x + (self._measure(key.before, NOTE) + 5 if key.before else 0)
            self.canvas.text(at - 5, y + 10, key.before, NOTE, ink, "end")
            for color in key.colors:
                if len(key.colors) == 1:
                    self.canvas.box(at, y, _SWATCH, _SWATCH, 3, Look(color, color, ink, ink))
                else:  # The steps overlap, so that no seam shows.
                    self.canvas.rectangle(at, y, at + _RAMP_STEP + 0.5, y + _SWATCH, color)
                at += _swatch_width(key)
            self.canvas.text(at + 5 * bool(key.colors), y + 10, key.after, NOTE, ink, "start")
            x += width
        return y + _SWATCH + 2


def _swatch_width(key: Key) -> int:
    return _SWATCH if len(key.colors) == 1 else _RAMP_STEP
