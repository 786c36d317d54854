"""What a value in the graph is known to be, while the graph is followed from inputs to outputs."""

from dataclasses import dataclass
from typing import Any

from dtviz.errors import DtvizError
from dtviz.model.arrays import Array

# An operator that is not understood yet: its name, its attributes and its arguments. A later
# operator may complete a known pattern with it.
Term = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Constant:
    array: Array

    @property
    def number(self) -> Any:
        """The value of all its elements, or None if they differ."""
        distinct = set(self.array.ravel().tolist())
        return distinct.pop() if len(distinct) == 1 else None


def refused(what: str) -> DtvizError:
    return DtvizError(f"This ONNX graph uses {what}, which dtviz cannot represent exactly.")


def unknown_operator(value: Any, what: str) -> DtvizError:
    """Blame the first operator on the way to `value` that was not understood."""
    while isinstance(value, tuple) and (earlier := [a for a in value[2:] if isinstance(a, tuple)]):
        value = earlier[0]
    return refused(f"{value[0] if isinstance(value, tuple) else 'something else'} {what}")
