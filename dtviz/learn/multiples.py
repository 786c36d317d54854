"""Round numbers to the multiples of a step such as 5 or 0.1."""

from fractions import Fraction

import numpy as np

from dtviz.model.arrays import Array, Floats


@np.errstate(all="ignore")
def rounded_up(values: Array, step: float) -> Floats:
    """The least multiple at or above each value. A multiple is the double nearest its decimal."""
    numerator, denominator = map(float, Fraction(str(step)).as_integer_ratio())
    values = values.astype(np.float64, copy=False)
    nearest = np.rint(values / step)
    counts = np.where(nearest * numerator / denominator >= values, nearest, nearest + 1)
    multiples = counts * numerator / denominator + 0.0
    # Where doubles lie further apart than the step, each of them counts as a multiple.
    return np.where(np.abs(nearest) < 2**52, multiples, values)


def rounded_down(values: Array, step: float) -> Floats:
    return 0.0 - rounded_up(-values, step)
