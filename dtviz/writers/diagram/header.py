"""Paint the title, the notes and the legend above a tree."""

from dtviz.writers.diagram.canvas import Canvas, Measure
from dtviz.writers.diagram.labels import wrapped
from dtviz.writers.diagram.picture import NOTE, TITLE, LegendEntry, Picture, Style

MARGIN = 20  # Around the whole picture.
_TITLE_LINE, _LEGEND_LINE, _LEADING = 22, 18, 4
_GAP_BELOW = 16
_NOTE_LETTER_WIDTH, _SHORTEST_NOTE_LINE, _LONGEST_NOTE_LINE = 6, 84, 140  # The last two in letters.
_SWATCH, _SCALE_STEP, _TEXT_GAP, _ENTRY_GAP = 11, 9, 5, 18
_NARROWEST_LEGEND = 320  # A narrow picture is widened to this before its legend wraps.
_WIDEST_HEADER = 1500  # Above a wider tree, the legend stays near the title.


def paint_header(
    picture: Picture, canvas: Canvas, measure: Measure, tree_width: int
) -> tuple[int, int]:
    """Return the width of the picture within its margins, and the y at which the tree starts."""
    canvas.start_group("header", "header")
    text_width, bottom = _paint_texts(picture, canvas, measure, tree_width)
    canvas.end_group()

    widths = [_entry_width(entry, measure) for entry in picture.legend]
    width = max(tree_width, text_width, *widths, min(sum(widths), _NARROWEST_LEGEND))
    if picture.legend:
        right = MARGIN + min(width, _WIDEST_HEADER)
        if width <= _WIDEST_HEADER and text_width + sum(widths) + 2 * _ENTRY_GAP <= width:
            left, y = right - sum(widths) + _ENTRY_GAP, MARGIN + 4  # Beside the title.
        else:
            left, y = MARGIN, bottom + 7
        canvas.start_group("legend", "legend")
        x = left
        for entry, entry_width in zip(picture.legend, widths, strict=True):
            if x > left and x + entry_width - _ENTRY_GAP > right:
                x, y = left, y + _LEGEND_LINE
            _paint_entry(entry, canvas, measure, x, y, picture.theme.text)
            x += entry_width
        canvas.end_group()
        bottom = max(bottom, y + _SWATCH + 2)
    return width, bottom + _GAP_BELOW if bottom > MARGIN else MARGIN


def _paint_texts(
    picture: Picture, canvas: Canvas, measure: Measure, tree_width: int
) -> tuple[int, int]:
    """Return the width of the title and the notes, and the y at which they end."""
    theme, width, y = picture.theme, measure(picture.title, TITLE), MARGIN
    if picture.title:
        y += _TITLE_LINE
        canvas.text(MARGIN, y - 6, picture.title, TITLE, theme.text, "start")
    letters = min(max(tree_width // _NOTE_LETTER_WIDTH, _SHORTEST_NOTE_LINE), _LONGEST_NOTE_LINE)
    for texts, font, color in picture.paragraphs():
        for text in texts:
            for line in wrapped(text, round(letters * NOTE.size / font.size), most_lines=8):
                y += round(font.size) + _LEADING
                canvas.text(MARGIN, y - 3, line, font, color, "start")
                width = max(width, measure(line, font))
    return width, y


def _entry_width(entry: LegendEntry, measure: Measure) -> int:
    texts = sum(measure(text, NOTE) + _TEXT_GAP for text in (entry.before, entry.after) if text)
    colors = _SWATCH if len(entry.colors) == 1 else _SCALE_STEP * len(entry.colors)
    return texts + colors + _ENTRY_GAP


def _paint_entry(
    entry: LegendEntry, canvas: Canvas, measure: Measure, x: int, y: int, text_color: str
) -> None:
    baseline = y + 10
    if entry.before:
        x += measure(entry.before, NOTE)
        canvas.text(x, baseline, entry.before, NOTE, text_color, "end")
        x += _TEXT_GAP
    for color in entry.colors:
        if len(entry.colors) == 1:
            style = Style(color, color, text_color, text_color)
            canvas.box("swatch", x, y, (_SWATCH, _SWATCH), 3, style)
            x += _SWATCH
        else:  # The steps of a scale overlap a little, so that no seam shows.
            canvas.rectangle(x, y, _SCALE_STEP + 0.5, _SWATCH, color)
            x += _SCALE_STEP
    canvas.text(
        x + _TEXT_GAP * bool(entry.colors), baseline, entry.after, NOTE, text_color, "start"
    )
