"""What comes before and after the kernels of SHAP values and of partial dependence."""

import numpy as np

from dtviz.model import Ensemble
from dtviz.model.arrays import Array, Floats
from dtviz.model.binary import BinaryForest
from dtviz.model.precision import ZERO_BAND


def input_block(forest: BinaryForest, matrix: Array) -> Floats:
    """Inputs × rows: what the forest's binary nodes compare."""
    block = np.ascontiguousarray(matrix.T[forest.inputs["feature"]], np.float64)
    for index in np.flatnonzero(forest.inputs["zero_missing"]):
        block[index, np.abs(block[index]) <= ZERO_BAND] = np.nan
    return block


def score_factors(model: Ensemble) -> Floats:
    """By score: how far it moves when a tree's output rises by 1."""
    return model.scale / np.array(model.divisors, np.float64)


def finished_scores(model: Ensemble, sums: Floats) -> Floats:
    """The scores, from the sums of the trees' outputs along the last axis."""
    return np.asarray((sums + model.base) * score_factors(model) + model.offset)
