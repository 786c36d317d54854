"""Place the nodes of a tree side by side: Reingold and Tilford's tidy layout, in linear time."""

from collections.abc import Sequence
from typing import NamedTuple

_SIBLING_GAP = 14
_COUSIN_GAP = 20


class _Outline(NamedTuple):
    """A subtree's first and last edge at each level, deepest level first.

    Add `shift` to get the distance from the subtree's top, so that moving it costs nothing.
    """

    first: list[int]
    last: list[int]
    shift: int


def centres(children: Sequence[Sequence[int]], breadths: Sequence[int]) -> list[int]:
    """The middle of each node, from the edge of the drawing. Children come after their parent."""
    offsets = [0] * len(children)  # From the parent.
    outlines: dict[int, _Outline] = {}
    for node in reversed(range(len(children))):
        half = (breadths[node] + 1) // 2
        if not children[node]:
            outlines[node] = _Outline([-half], [half], 0)
            continue
        eldest, *others = children[node]
        outline = outlines.pop(eldest)
        for child in others:
            outline, offsets[child] = _joined(outline, outlines.pop(child))
        middle = offsets[children[node][-1]] // 2
        for child in children[node]:
            offsets[child] -= middle
        shift = outline.shift - middle
        outline.first.append(-half - shift)
        outline.last.append(half - shift)
        outlines[node] = _Outline(outline.first, outline.last, shift)
    offsets[0] = -min(outlines[0].first) - outlines[0].shift
    for node, below in enumerate(children):
        for child in below:
            offsets[child] += offsets[node]
    return offsets


def _joined(before: _Outline, after: _Outline) -> tuple[_Outline, int]:
    """Slide `after` up to `before`: their joint outline, and where `after` then stands.

    The work follows the shallower of the two, whose levels are written into the other's lists.
    """
    shared = min(len(before.first), len(after.first))
    overlaps = [a - b for a, b in zip(before.last[-shared:], after.first[-shared:], strict=True)]
    overlaps[-1] -= _COUSIN_GAP - _SIBLING_GAP
    place = max(overlaps) + _COUSIN_GAP + before.shift - after.shift
    apart = place + after.shift - before.shift
    if len(before.first) >= len(after.first):
        before.last[-shared:] = [edge + apart for edge in after.last]
        return before, place
    after.first[-shared:] = [edge - apart for edge in before.first]
    return _Outline(after.first, after.last, after.shift + place), place
