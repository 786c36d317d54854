"""The colour scale of a tree whose nodes hold one number each."""

import math
from collections.abc import Sequence

from dtviz.model import Ensemble, Tree
from dtviz.options.pictures import Colors
from dtviz.wording.outcomes import value_speller
from dtviz.writers.colors import (
    DIVERGING,
    Theme,
    class_colors,
    mix,
    scale_color,
    scale_stops,
)
from dtviz.writers.diagram.picture import BAR_LENGTH, Bar, LegendEntry

_SHADES = 10  # Steps from one end of the scale to the other.
_SHORTEST_BAR = 2


class ValueScale:
    """It spans `values`. A scale for contributions to a score has zero in its middle."""

    def __init__(
        self,
        model: Ensemble,
        tree: Tree,
        values: Sequence[float],
        theme: Theme,
        colors: Colors | None,
    ) -> None:
        self._spell = value_speller(model)
        self._is_centred = not model.values_are_answers
        self._low, self._high = min(values), max(values)
        if self._is_centred:
            self._high = max(self._high, -self._low)
            self._low = -self._high
        stops = _stops(model, tree, theme, colors)
        self._shades = tuple(scale_color(stops, step / _SHADES) for step in range(_SHADES + 1))
        self.track_color = mix(theme.card, theme.edge, 0.55)
        """The colour of the part of a bar that the value does not fill."""

    def color(self, value: float) -> str:
        return self._shades[round(self._fraction(value) * _SHADES)]

    def bar(self, value: float) -> Bar:
        """A bar from the low end of the scale or, for a contribution, from zero."""
        if self._low == self._high:
            return ()
        fraction = self._fraction(value)
        if self._is_centred:
            start, end = sorted((BAR_LENGTH // 2, round(fraction * BAR_LENGTH)))
            end = max(end, start + 1)
        else:
            start, end = 0, _SHORTEST_BAR + round(fraction * (BAR_LENGTH - _SHORTEST_BAR))
        track = self.track_color
        segments = (0, start, track), (start, end, self.color(value)), (end, BAR_LENGTH, track)
        return tuple(segment for segment in segments if segment[0] < segment[1])

    def legend(self) -> list[LegendEntry]:
        if self._low == self._high:
            return []
        return [LegendEntry(self._shades, self._spell(self._high), before=self._spell(self._low))]

    def _fraction(self, value: float) -> float:
        """From 0 at the low end to 1 at the high. Halving keeps a difference from overflowing."""
        fraction = (value / 2 - self._low / 2) / (self._high / 2 - self._low / 2 or math.nan)
        return fraction if math.isfinite(fraction) else 0.5


def _stops(model: Ensemble, tree: Tree, theme: Theme, colors: Colors | None) -> Sequence[str]:
    if not model.classes:
        return scale_stops(colors, diverging=not model.values_are_answers)
    # A high score has the colour of its class. A low one has that of the other class, if only one.
    by_class, neutral = class_colors(model.classes, colors), DIVERGING[1]
    if model.is_binary_margin:
        return by_class[0], neutral, by_class[1]
    return theme.muted, neutral, by_class[tree.output]
