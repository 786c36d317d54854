"""How far a rate that was counted on some rows may be from the true one."""

import numpy as np

from dtviz.model.arrays import Floats

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations.


@np.errstate(all="ignore")
def wilson_interval(rates: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The ends of Wilson's 95% interval. They are NaN where there are no rows."""
    pull = _Z**2 / rows
    centre = (rates + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return np.clip(centre - reach, 0, rates), np.clip(centre + reach, rates, 1)
