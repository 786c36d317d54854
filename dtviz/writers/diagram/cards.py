"""What each card says about its node, and in which colours."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.arrays import Floats, Ints
from dtviz.model.features import label_text
from dtviz.wording.outcomes import value_speller
from dtviz.wording.phrases import count_text, percent_text, plural
from dtviz.writers.colors import (
    DIVERGING,
    Colors,
    Theme,
    class_colors,
    mix,
    scale_color,
    scale_stops,
)
from dtviz.writers.diagram.lines import printable, shortened, wrapped
from dtviz.writers.diagram.picture import BAR, Card, Key, Look, Strip, end_to_end

_SHADES = 10  # Steps from one end of a scale to the other.
_LONGEST_PREFIX = 14
_MOST_KEYS = 16
_MOST_CONTRIBUTIONS = 3


class Facts(NamedTuple):
    """All that a card's figures follow from; None where unknown.

    Leaves that agree in it share one card, which spares a big tree most of the work.
    """

    rows: float | None = None
    weight: float | None = None
    counts: Sequence[float] | None = None
    value: Sequence[float] | None = None
    label: int = -1


def facts_of(tree: Tree, nodes: Sequence[int]) -> list[Facts]:
    picks = np.asarray(nodes)
    columns = [
        _known(column, picks) for column in (tree.rows, tree.weight, tree.counts, tree.value)
    ]
    return list(map(Facts, *columns, tree.label[picks].tolist()))


def _known(column: Floats | None, picks: Ints) -> list[Any]:
    if column is None:
        return [None] * len(picks)
    picked = column[picks]
    entries = picked.tolist() if picked.ndim == 1 else list(zip(*picked.T.tolist(), strict=True))
    if math.isnan(picked.max()):
        for place in np.flatnonzero(np.isnan(picked).reshape(len(picks), -1).any(axis=1)):
            entries[place] = None
    return entries


class Cards:
    """Makes the cards of one picture. `shown` holds the facts of its nodes, the top one first."""

    def __init__(
        self,
        model: Ensemble,
        tree: Tree,
        shown: Sequence[Facts],
        theme: Theme,
        colors: Colors | None,
        recounted: bool,
    ) -> None:
        self._model, self._top, self._theme, self._recounted = model, shown[0], theme, recounted
        self._number = value_speller(model)
        self._names = _class_names(model)
        self._track = mix(theme.card, theme.edge, 0.55)
        self.plain = Look(theme.card, theme.border, theme.text, theme.muted)
        self.colors = class_colors(model.classes, colors) if model.classes else []
        self._classifies = bool(model.classes) and model.values_are_answers
        is_mean = model.criterion == "squared_error" and model.values_are_answers and not recounted
        self._value_name = "mean" if is_mean else "value"
        self._ends: dict[Facts, Card] = {}
        self._used: set[int] = set()  # The classes that some leaf names.
        self.has_mix = False
        values = [facts.value for facts in shown if facts.value is not None]
        # A tree typed with bare labels makes no claim to be 100% sure.
        self._graded = self._classifies and any(0 < max(value) < 1 for value in values)
        self._stops: Sequence[str] = ()
        if values and not self._classifies and len(values[0]) == 1:
            self._low, self._high = min(v[0] for v in values), max(v[0] for v in values)
            if not model.values_are_answers:
                self._high = max(self._high, -self._low)
                self._low = -self._high
            self._stops = self._scale(colors, tree.output)

    def split(self, facts: Facts, column: str) -> Card:
        heading, details, value = wrapped(column), _amounts(facts), facts.value
        shares = self._shares(facts) if details else None
        bar = self._mix(shares) if shares else ()
        if self._stops and value is not None:
            bar = bar or self._gauge(value[0])
            details = (f"{self._value_name} {self._number(value[0])}", *details)
        tooltip = "" if heading[0] == column else printable(column)
        return Card(self.plain, heading, None, (), bar, (), details, tooltip)

    def pile(self, facts: Facts, heading: str) -> Card:
        """The card that stands for folded nodes."""
        card, shares = self.split(facts, heading), self._shares(facts)
        look = card.look._replace(fill=mix(self._theme.card, self._theme.edge, 0.2))
        if card.bar and facts.value:
            look = look._replace(border=self.leaf(facts).look.border)
        if shares:
            name = shortened(self._names[shares.index(max(shares))], 20)
            card = card._replace(strong=(f"{percent_text(max(shares) / sum(shares))} {name}",))
        return card._replace(look=look._replace(text=look.muted, stacked=True))

    def leaf(self, facts: Facts) -> Card:
        card = self._ends.get(facts)
        if card is None:
            if facts.value is None and facts.label < 0:
                card = self.split(facts, "no answer")
            else:
                card = self._class_leaf(facts) if self._classifies else self._number_leaf(facts)
            if facts.rows == 0:
                card = card._replace(look=card.look._replace(dashed=True))
            self._ends[facts] = card
        return card

    def color(self, value: float) -> str:
        return scale_color(self._stops, round(self._position(value) * _SHADES) / _SHADES)

    def legend(self) -> list[Key]:
        """Call it once the cards are made."""
        keys = self._class_keys() if self.has_mix or self._used else []
        if self._stops and self._low < self._high:
            ramp = tuple(scale_color(self._stops, step / _SHADES) for step in range(_SHADES + 1))
            keys.append(Key(ramp, self._number(self._high), self._number(self._low)))
        return keys

    def guide(self, has_lines: bool) -> str:
        """How to read the cards. Call it once they are made."""
        rows, weight, counts, *_ = self._top
        guide = []
        if rows is not None:
            guide.append(plural(rows, "row") + " of the given table" * self._recounted)
        if self.has_mix and weight is not None and self._classifies:
            guide.append("bar and % = class mix by weight")
        elif self.has_mix:
            guide.append(f"bar = {'class mix' if rows or counts else 'probabilities'}")
        if has_lines and (rows or weight):
            guide.append(f"line width = {'weight' if rows is None else 'rows'}")
        return " · ".join(guide)

    def _class_keys(self) -> list[Key]:
        counts = self._top.counts
        shares = counts or self._top.value or [0] * len(self._names)
        ranked = sorted(range(len(self._names)), key=lambda i: (i not in self._used, -shares[i]))
        keys = []
        for index in sorted(ranked[:_MOST_KEYS]):
            count = f" ({count_text(counts[index])})" if counts else ""
            keys.append(Key((self.colors[index],), shortened(self._names[index], 60) + count))
        if len(ranked) > _MOST_KEYS:
            keys.append(Key((), plural(len(ranked) - _MOST_KEYS, "more class", "more classes")))
        return keys

    def _scale(self, colors: Colors | None, output: int) -> Sequence[str]:
        if not self._model.classes:
            return scale_stops(colors, diverging=not self._model.values_are_answers)
        # A score leans toward its own class, or away from it: toward the other, if there are two.
        if self._model.is_binary_margin:
            return self.colors[0], DIVERGING[1], self.colors[1]
        return self._theme.muted, DIVERGING[1], self.colors[output]

    def _shares(self, facts: Facts) -> Sequence[float] | None:
        """Amounts by class, as they counted in training."""
        rows, weight, counts, value, _ = facts
        if counts is not None and (weight is None or value is None or not self._classifies):
            return counts if any(counts) else None
        trusted = self._graded or (weight is not None and rows != 0)
        shown = self._classifies and trusted and not self._recounted and rows != 0
        return value if shown and value and any(value) else None

    def _class_leaf(self, facts: Facts) -> Card:
        rows, _, counts, value, label = facts
        index = value.index(max(value)) if value and label < 0 else label
        self._used.add(index)
        shares, details = self._shares(facts), _amounts(facts)
        if counts is not None and rows:
            details = (f"{count_text(counts[index])} of {count_text(rows)}", *details[1:])
        bar: Strip = ()
        strong: tuple[str, ...] = ()
        lead = 0.0 if rows == 0 else 1.0
        if shares:
            total, rival = sum(shares), max((*shares[:index], *shares[index + 1 :], 0))
            bar, strong = self._mix(shares), (percent_text(shares[index] / total),)
            lead = max(shares[index] - rival, 0) / total
        name = self._names[index]
        heading = wrapped(name, 20)
        tooltip = "" if heading[0] == name else printable(name)
        look = self._tinted(self.colors[index], lead)
        return Card(look, heading, None, (), bar, strong, details, tooltip)

    def _number_leaf(self, facts: Facts) -> Card:
        value = facts.value or ()
        shares, details = self._shares(facts), _amounts(facts)
        bar = self._mix(shares) if shares else ()
        if len(value) == 1:
            color = self.color(value[0])
            look = self._tinted(color, 1.0)._replace(fill=mix(self._theme.card, color, 0.26))
            heading = (self._number(value[0]),)
            return Card(look, heading, None, (), bar or self._gauge(value[0]), (), details)
        ranked = sorted(range(len(value)), key=lambda index: -value[index])
        self._used.add(ranked[0])
        lines = [f"{shortened(self._names[i], 20)} {self._number(value[i])}" for i in ranked]
        tooltip = ", ".join(lines) if len(lines) > _MOST_CONTRIBUTIONS else ""
        details = (*lines[1:_MOST_CONTRIBUTIONS], *details)
        look = self._tinted(self.colors[ranked[0]], 1.0)
        return Card(look, (lines[0],), None, (), bar, (), details, tooltip)

    def _tinted(self, color: str, lead: float) -> Look:
        """The further a leaf's answer leads the next best, the stronger its colour."""
        theme = self._theme
        # Few tints, since more could not be told apart.
        fill = mix(theme.card, color, 0.17 if lead >= 0.6 else 0.09 if lead >= 0.25 else 0)
        lead = round(lead * 4) / 4
        border = mix(theme.card, color, 0.5 + 0.5 * lead)
        return Look(fill, border, theme.text, theme.muted, 1 + lead)

    def _mix(self, shares: Sequence[float]) -> Strip:
        self.has_mix = True
        return end_to_end(shares, self.colors, BAR / sum(shares))

    def _gauge(self, value: float) -> Strip:
        """A bar from the low end of the scale or, for a contribution, from zero in the middle."""
        if self._low == self._high:
            return ()
        position = self._position(value)
        if self._model.values_are_answers:
            start, end = 0, 2 + round(position * (BAR - 2))
        else:
            start, end = sorted((BAR // 2, round(position * BAR)))
            end = max(end, start + 1)
        runs = (0, start, self._track), (start, end, self.color(value)), (end, BAR, self._track)
        return tuple(run for run in runs if run[0] < run[1])

    def _position(self, value: float) -> float:
        position = (value / 2 - self._low / 2) / (self._high / 2 - self._low / 2 or math.nan)
        return position if math.isfinite(position) else 0.5


def title_of(model: Ensemble, given: object) -> str:
    default = f"Predicting {model.target}" if model.target else "Decision tree"
    return default if given is None else str(given)


def _class_names(model: Ensemble) -> list[str]:
    """A bare 0 or True on a leaf would say little."""
    names = [label_text(label) for label in model.classes]
    if not all(name.isdigit() or name in ("True", "False", "-1") for name in names):
        return names
    prefix = f"{model.target} =" if 0 < len(model.target or "") <= _LONGEST_PREFIX else "class"
    return [f"{prefix} {name}" for name in names]


def _amounts(facts: Facts) -> tuple[str, ...]:
    rows, weight = facts.rows, facts.weight
    lines = () if rows is None else (plural(rows, "row"),)
    return lines if weight is None else (*lines, f"weight {count_text(weight)}")
