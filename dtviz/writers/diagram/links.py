"""What the line to each card says, and how wide it is."""

from dtviz.model.conditions import Condition
from dtviz.wording.conditions import Wording
from dtviz.writers.colors import Theme
from dtviz.writers.diagram.cards import Facts
from dtviz.writers.diagram.lines import printable, span, wrapped
from dtviz.writers.diagram.picture import Link, Look

_THINNEST, _THICKEST, _UNKNOWN_WIDTH = 1.2, 18.0, 2.5
_LONGEST_ANSWER = 64  # Letters of categories in one pill.


class Links:
    """Makes the links of one picture, whose top node has the facts `top`."""

    def __init__(self, wording: Wording, top: Facts, theme: Theme) -> None:
        self._wording, self._top = wording, top
        self._plain = Look(theme.card, theme.edge, theme.text, theme.text)
        self._empty = self._plain._replace(border=theme.border, dashed=True)

    def to(self, facts: Facts, condition: Condition) -> Link:
        look, width = self._empty if facts.rows == 0 else self._plain, self._width(facts)
        text, aside = self._wording.answer(condition)
        if not condition.codes:
            return Link(look, (text,), aside, width)
        whole = printable(text)
        for most in (8, 4, 2, 1):
            if span(text) > _LONGEST_ANSWER:
                text = self._wording.answer(condition, most).text
        lines = wrapped(text, 24, is_list=True)
        return Link(look, lines, aside, width, "" if lines[0] == whole else whole)

    def to_many(self, facts: Facts, conditions: list[Condition]) -> Link:
        answers = ", ".join(self._wording.answer(condition).text for condition in conditions)
        text = f"{len(conditions):,} more branches"
        return Link(self._plain, (text,), "", self._width(facts), printable(answers))

    def _width(self, facts: Facts) -> float:
        top = self._top
        part, whole = (facts.weight, top.weight) if top.rows is None else (facts.rows, top.rows)
        if part is None or not whole:
            return _UNKNOWN_WIDTH
        return round(min(max(_THICKEST * part / whole, _THINNEST), _THICKEST), 1)
