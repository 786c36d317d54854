"""The options of pictures. docs/pictures.md explains them to users."""

import re
from numbers import Real
from typing import Any, Literal, TypedDict

from dtviz.errors import DtvizError, check_choice
from dtviz.writers.colors import Colors

Direction = Literal["down", "right"]

DEFAULT_DPI = 144
# Graphviz's names will do too.
_DIRECTIONS: dict[str, Direction] = {"down": "down", "right": "right", "TB": "down", "LR": "right"}


class ViewOptions(TypedDict, total=False):
    """What a picture shows. None means the default."""

    tree: int | None
    root: int | None
    depth: int | None
    fold: bool | None  # By default, a big tree is folded unless `depth` is given.
    direction: str | None
    theme: str | None
    colors: Colors | None
    title: str | None
    data: Any
    data_target: Any
    highlight: Any
    impurity: bool | None
    gain: bool | None
    node_ids: bool | None
    empty_branches: bool | None


class DrawOptions(ViewOptions, total=False):
    font: str | None
    dpi: float | None


def chosen_direction(options: ViewOptions) -> Direction:
    direction = options.get("direction") or "down"
    check_choice("direction", direction, _DIRECTIONS)
    return _DIRECTIONS[direction]


def chosen_dpi(options: DrawOptions) -> float:
    dpi: object = options.get("dpi")
    if dpi is None:
        return DEFAULT_DPI
    if not isinstance(dpi, Real) or not 10 <= float(dpi) <= 2400:
        raise DtvizError(f"dpi must be a number from 10 to 2,400, not {dpi!r}.")
    return float(dpi)


def chosen_font(options: DrawOptions) -> str | None:
    """Graphviz copies a font's name into SVG unescaped, so only a plain name will do."""
    font = options.get("font")
    if font is not None and not (isinstance(font, str) and re.fullmatch(r"[\w .,+-]{1,200}", font)):
        raise DtvizError(f"font must name an installed family, such as 'Georgia', not {font!r}.")
    return font
