"""How well probabilities rank and fit. Rows that get the same probabilities may come as a group."""

import numpy as np

from dtviz.model.arrays import Array, Floats

_LEAST_PROBABILITY = 2.0**-52  # As in scikit-learn, so that a sure mistake has a finite loss.


@np.errstate(all="ignore")
def auc(scores: Floats, positives: Array, negatives: Array) -> Floats:
    """The chance that a positive row outranks a negative one, with ties counting half.

    The last axis gives the rows of each kind at each score. The result is NaN without both kinds.
    """
    order = np.argsort(scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf))
    hits, misses = (
        np.add.reduceat(each[..., order], starts, axis=-1, dtype=np.float64)
        for each in (positives, negatives)
    )
    wins = (hits * (misses.cumsum(axis=-1) - misses / 2)).sum(axis=-1)
    return np.asarray(wins / (hits.sum(axis=-1) * misses.sum(axis=-1)))


def mean_auc(probabilities: Floats, amounts: Array) -> float | None:
    """Of the second of two classes, or else the mean of each class against the rest.

    Both arrays are groups × classes. A class that does not occur is left out.
    """
    n_classes, totals = amounts.shape[1], amounts.sum(axis=1)
    return mean_of_known(
        [
            float(auc(probabilities[:, c], amounts[:, c], totals - amounts[:, c]))
            for c in range(n_classes == 2, n_classes)
        ]
    )


def log_loss(probabilities: Floats, amounts: Array) -> float:
    """The mean of minus the natural logarithm of the true class's probability."""
    at = np.nonzero(amounts)
    logs = np.log(np.clip(probabilities[at], _LEAST_PROBABILITY, 1))
    return float(0.0 - np.average(logs, weights=amounts[at]))


def mean_of_known(figures: list[float | None]) -> float | None:
    known = [each for each in figures if each is not None and not np.isnan(each)]
    return float(np.mean(known)) if known else None
