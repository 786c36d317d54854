import numpy as np
import pandas as pd
import pytest

import dtviz

xgboost = pytest.importorskip("xgboost")
sparse = pytest.importorskip("scipy.sparse")


def test_gains_and_edits_take_the_gaps_of_a_sparse_matrix_as_xgboost_does():
    random = np.random.default_rng(0)
    dense = random.normal(size=(400, 3))
    dense[random.random(dense.shape) < 0.3] = np.nan
    target = np.nan_to_num(dense[:, 0], nan=3) + random.normal(size=400) / 10
    matrix = sparse.csr_matrix(np.nan_to_num(dense))
    model = dtviz.load(xgboost.XGBRegressor(n_estimators=1, max_depth=2).fit(matrix, target))

    pd.testing.assert_frame_equal(model.gains(matrix, target), model.gains(dense, target))
    assert model.refit(matrix, target).export("json") == model.refit(dense, target).export("json")
