"""Measure and paint one card, or one pill."""

from collections.abc import Sequence

from dtviz.writers.diagram.canvas import Canvas, Measure, Size
from dtviz.writers.diagram.picture import (
    ASIDE,
    BAR_LENGTH,
    DETAIL,
    HEADING,
    STRONG,
    TICK,
    Bar,
    Card,
    CategoryBar,
    Chart,
    Edge,
    Style,
)

PADDING_X, _PADDING_Y = 9, 5
_CARD_RADIUS, _PILL_RADIUS = 7, 9
_BACKING_OFFSET = 4
# The height that each part of a card takes.
_HEADING_LINE, _TEXT_LINE, _BAR_LINE, _TICK_LINE = 16, 13, 12, 17
_BAR_THICKNESS = 7
_PILL_PADDING_X, _PILL_PADDING_Y, _NARROWEST_PILL = 14, 5, 24  # Both sides together.
_ASIDE_GAP = 4
_WIDEST_ONE_LINE_PILL = 130  # In a wider one, the aside gets a line of its own.


class CardPainter:
    """The small numbers that are added to a position centre a text or a bar within its line."""

    def __init__(self, canvas: Canvas, measure: Measure) -> None:
        self._canvas, self._measure = canvas, measure

    def card_size(self, card: Card) -> Size:
        measure = self._measure
        widths = [BAR_LENGTH if card.bar or card.details else BAR_LENGTH // 2]
        widths += [measure(line, HEADING) for line in card.heading]
        widths += [measure(line, STRONG) for line in card.strong]
        widths += [measure(line, DETAIL) for line in card.details]
        height = len(card.heading) * _HEADING_LINE + len(card.strong + card.details) * _TEXT_LINE
        if card.bar:
            height += _BAR_LINE
        if card.chart:
            widths.append(self._y_label_width(card.chart) + card.chart.width)
            height += card.chart.height + _TICK_LINE
        if card.category_bars:
            widths.append(sum(self._category_margins(card.category_bars)) + BAR_LENGTH)
            height += len(card.category_bars) * _BAR_LINE + 4
        return max(widths) + 2 * PADDING_X, height + 2 * _PADDING_Y + 1

    def card(self, card: Card, x: int, y: int, size: Size) -> None:
        canvas, style = self._canvas, card.style
        if card.kind == "collapsed":
            corner = x + _BACKING_OFFSET, y + _BACKING_OFFSET
            canvas.box("backing", *corner, size, _CARD_RADIUS, style)
        canvas.box("card", x, y, size, _CARD_RADIUS, style)
        middle, y = x + size[0] // 2, y + _PADDING_Y
        for line in card.heading:
            y += _HEADING_LINE
            canvas.text(middle, y - 3, line, HEADING, style.text)
        if card.chart:
            self._chart(card.chart, middle, y + 3, style)
            y += card.chart.height + _TICK_LINE
        if card.category_bars:
            self._category_bars(card.category_bars, middle, y + 2, style)
            y += len(card.category_bars) * _BAR_LINE + 4
        if card.bar:
            self._bar(card.bar, middle - BAR_LENGTH // 2, y + 3)
            y += _BAR_LINE
        for line in card.strong:
            y += _TEXT_LINE
            canvas.text(middle, y - 2, line, STRONG, style.text)
        for line in card.details:
            y += _TEXT_LINE
            canvas.text(middle, y - 2, line, DETAIL, style.muted)

    def _bar(self, bar: Bar, x: int, y: int) -> None:
        for start, end, color in bar:
            self._canvas.rectangle(x + start, y, end - start, _BAR_THICKNESS, color)

    def _y_label_width(self, chart: Chart) -> int:
        return max(self._measure(text, TICK) + 3 if text else 0 for text in chart.y_labels)

    def _chart(self, chart: Chart, middle: int, top: int, style: Style) -> None:
        canvas, bottom = self._canvas, top + chart.height
        left = x = middle + (self._y_label_width(chart) - chart.width) // 2
        for width, bar in chart.bars:
            for start, end, color in bar:
                # Wide bars stand apart. A mean, which has the text's colour, is an unbroken line.
                gap = 1 if width > 3 and color != style.text else 0
                canvas.rectangle(x + gap / 2, bottom - end, width - gap, end - start, color)
            x += width
        canvas.rectangle(left, bottom, chart.width, 0.5, style.muted)
        for text, baseline in zip(chart.y_labels, (bottom, top + 9), strict=True):
            canvas.text(left - 3, baseline, text, TICK, style.muted, "end")
        for start, end, text, font in chart.ticks:
            color = style.text if font.bold else style.muted
            canvas.text(left + (start + end) / 2, bottom + 10, text, font, color)

    def _category_margins(self, bars: Sequence[CategoryBar]) -> tuple[int, int]:
        """The room for the labels before the bars, and for the counts after them."""
        return (
            max(self._measure(label, DETAIL) for label, _, _ in bars) + 5,
            max(self._measure(count, TICK) for _, _, count in bars) + 4,
        )

    def _category_bars(
        self, bars: Sequence[CategoryBar], middle: int, y: int, style: Style
    ) -> None:
        before, after = self._category_margins(bars)
        x = middle + (before - BAR_LENGTH - after) // 2
        for label, bar, count in bars:
            self._canvas.text(x - 5, y + 9, label, DETAIL, style.text, "end")
            self._bar(bar, x, y + 2)
            self._canvas.text(x + BAR_LENGTH + after, y + 9, count, TICK, style.muted, "end")
            y += _BAR_LINE

    def _pill_widths(self, edge: Edge) -> tuple[int, int, bool]:
        """The widths of the answer and the aside, and whether the aside needs its own line."""
        answer = max([self._measure(line, STRONG) for line in edge.answer])
        if not edge.aside:
            return answer, 0, False
        aside = self._measure(edge.aside, ASIDE) + _ASIDE_GAP
        return answer, aside, len(edge.answer) > 1 or answer + aside >= _WIDEST_ONE_LINE_PILL

    def pill_size(self, edge: Edge) -> Size:
        answer, aside, own_line = self._pill_widths(edge)
        width = max(answer, aside) if own_line else answer + aside
        height = (len(edge.answer) + own_line) * _TEXT_LINE
        return max(width + _PILL_PADDING_X, _NARROWEST_PILL), height + _PILL_PADDING_Y

    def pill(self, edge: Edge, x: int, y: int, size: Size) -> None:
        canvas, style, middle = self._canvas, edge.style, x + size[0] // 2
        canvas.box("pill", x, y, size, _PILL_RADIUS, style)
        answer, aside, own_line = self._pill_widths(edge)
        if aside and not own_line:
            # Both texts grow away from the gap between them, so no other font makes them collide.
            gap, baseline = middle + (answer - aside) // 2, y + _TEXT_LINE
            canvas.text(gap, baseline, edge.answer[0], STRONG, style.text, "end")
            canvas.text(gap + _ASIDE_GAP, baseline, edge.aside, ASIDE, style.muted, "start")
            return
        for line in edge.answer:
            y += _TEXT_LINE
            canvas.text(middle, y, line, STRONG, style.text)
        canvas.text(middle, y + _TEXT_LINE, edge.aside, ASIDE, style.muted)
