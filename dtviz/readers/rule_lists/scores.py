"""Follow the arithmetic that a file does on sums of trees, as far as a model can hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import Tree
from dtviz.model.ensemble import Combine, Link


@dataclass(frozen=True)
class Score:
    """link((base + the trees' sum or mean) × scale + offset), for one score or several."""

    trees: tuple[Tree, ...]
    combine: Combine = "sum"
    base: tuple[float, ...] = ()
    scale: float = 1.0
    offset: tuple[float, ...] = ()
    link: Link = "identity"

    @property
    def width(self) -> int:
        return int(max(tree.output + tree.value.shape[1] for tree in self.trees))

    @property
    def is_bare(self) -> bool:
        """Whether nothing has been done to the trees' sum or mean."""
        return self.scale == 1 and self.link == "identity" and not any(self.offset)

    def plus(self, amounts: Any) -> "Score":
        self._check_unlinked()
        moved = np.broadcast_to(np.ravel(amounts), self.width) + (self.offset or 0.0)
        return replace(self, offset=tuple(moved.tolist()))

    def times(self, factor: float) -> "Score":
        if factor != 1:
            self._check_unlinked()
        offset = tuple(amount * factor + 0.0 for amount in self.offset)
        return replace(self, scale=self.scale * factor, offset=offset)

    def over(self, divisor: float) -> "Score":
        """Dividing by the number of trees becomes a mean, which rounds as the source does."""
        if self.combine == "sum" and self.is_bare:
            for score in (self, self.with_base()):
                counts = np.zeros(self.width)
                for tree in score.trees:
                    counts[tree.output : tree.output + tree.value.shape[1]] += 1
                if (counts == divisor).all():
                    return replace(score, combine="mean")
        return self.times(1 / divisor)

    def linked(self, link: Link) -> "Score":
        if link == "identity":
            return self
        self._check_unlinked()
        return replace(self, link=link)

    def with_base(self) -> "Score":
        """A sum's first tree is its base score if it is a lone leaf."""
        first, *rest = self.trees
        if self.base or self.combine != "sum" or first.n_nodes > 1 or not rest:
            return self
        if (
            first.value.shape[1] != self.width
            or replace(self, trees=tuple(rest)).width != self.width
        ):
            return self
        return replace(self, trees=tuple(rest), base=tuple(first.value[0].tolist()))

    def _check_unlinked(self) -> None:
        if self.link != "identity":
            raise DtvizError(
                f"The model goes on computing after {self.link}, and dtviz stops there."
            )


def weighted(tree: Tree, weight: float) -> Tree:
    return tree if weight == 1 else replace(tree, value=tree.value * weight)


def per_class(scores: Sequence[Score]) -> Score:
    """Join one score per class into a single `Score`, with their trees interleaved."""
    check_limit("classes", len(scores), MAX_CLASSES)
    scores = [score.with_base() for score in scores]
    if (
        len({(score.combine, score.link, score.width) for score in scores}) > 1
        or scores[0].width > 1
    ):
        raise DtvizError("The model works out the scores of its classes in different ways.")
    if len({score.scale for score in scores}) > 1:
        scores = [
            replace(
                score,
                trees=tuple(weighted(tree, score.scale) for tree in score.trees),
                base=tuple(amount * score.scale for amount in score.base),
                scale=1.0,
            )
            for score in scores
        ]
    rounds = zip_longest(*(score.trees for score in scores))
    return replace(
        scores[0],
        trees=tuple(
            replace(tree, output=at) for each in rounds for at, tree in enumerate(each) if tree
        ),
        base=tuple(sum(score.base) for score in scores),
        offset=tuple(sum(score.offset) for score in scores),
    )
