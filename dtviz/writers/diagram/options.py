"""The options of pictures. docs/pictures.md explains them to users."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

from dtviz.errors import DtvizError, check_choice
from dtviz.model.selection import check_whole
from dtviz.writers.colors import THEMES, Colors

DEFAULT_DPI = 144
# Whether each direction runs down the page. Graphviz's names for them will do too.
_RUNS_DOWN = {"down": True, "right": False, "TB": True, "LR": False}
# A font's name is copied into SVG, DOT and CSS, so it may hold nothing that needs escaping.
_FONT = re.compile(r"[\w .,+-]{1,200}")


@dataclass(frozen=True, kw_only=True)
class PictureOptions:
    """None also means the default. What depends on the model is checked against it later."""

    tree: int | None = None  # The first, by default.
    root: int | None = None
    depth: int | None = None
    fold: bool | None = None  # By default, a big tree is folded unless `depth` is given.
    direction: str = "down"
    theme: str = "light"
    colors: Colors | None = None
    title: str | None = None
    data: Any = None
    data_target: Any = None
    highlight: Any = None
    impurity: bool = False
    gain: bool = False
    node_ids: bool = False
    empty_branches: bool = False
    font: str | None = None
    dpi: float | None = None  # A bitmap then has DEFAULT_DPI, and DOT leaves it to Graphviz.

    def __post_init__(self) -> None:
        for name, choices in ("direction", _RUNS_DOWN), ("theme", THEMES):
            object.__setattr__(self, name, getattr(self, name) or getattr(PictureOptions, name))
            check_choice(name, getattr(self, name), choices)
        if self.depth is not None:
            object.__setattr__(self, "depth", check_whole("depth", self.depth))
        if self.data is None and self.data_target is not None:
            raise DtvizError("data_target names a column of data, so give data too.")
        if self.font is not None and not (
            isinstance(self.font, str) and _FONT.fullmatch(self.font)
        ):
            raise DtvizError(
                f"font must name an installed family, such as 'Georgia', not {self.font!r}."
            )
        chosen_dpi(self.dpi)

    @property
    def runs_down(self) -> bool:
        return _RUNS_DOWN[self.direction]

    @property
    def folds(self) -> bool:
        return self.depth is None if self.fold is None else self.fold

    @property
    def font_families(self) -> list[str]:
        """`font` may list several families with commas between them, as CSS does."""
        return [name.strip() for name in (self.font or "").split(",") if name.strip()]


def chosen_dpi(dpi: object) -> float:
    if dpi is None:
        return DEFAULT_DPI
    if not isinstance(dpi, Real) or not 10 <= float(dpi) <= 2400:
        raise DtvizError(f"dpi must be a number from 10 to 2,400, not {dpi!r}.")
    return float(dpi)
