"""Write the PMML files in this folder. sklearn2pmml accepts only the versions of scikit-learn that
it knows, so they are kept rather than made by the tests."""

from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn import compose, ensemble, impute, pipeline, preprocessing, tree
from sklearn2pmml import PMMLPipeline, sklearn2pmml
from sklearn2pmml.decoration import CategoricalDomain, ContinuousDomain
from xgboost import XGBClassifier

rng = np.random.default_rng(0)
table = pd.DataFrame({"a": rng.normal(50, 9, 300), "b": rng.normal(size=300)})
table["c"], table["d"] = (rng.choice(list(each), 300).astype(object) for each in ("wxyz", "pq"))
amount = (table.a - 50) / 9 + 2 * table.c.isin(["x", "z"]) + 2 * table.b * (table.d == "p")
kind = pd.Series(np.array(["low", "mid", "high"])[np.digitize(amount, [0, 2])], name="kind")
high, size = (amount > 1).astype(int).rename("high"), amount.abs().rename("size")
numbers = table[["a", "b"]]


def encoders():
    scaled = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    return compose.make_column_transformer(
        (scaled, ["a"]),
        (preprocessing.MinMaxScaler(), ["b"]),
        (preprocessing.OneHotEncoder(sparse_output=False), ["c"]),
        (preprocessing.OrdinalEncoder(), ["d"]),
    )


def domains():
    return compose.make_column_transformer(
        (ContinuousDomain(with_data=False), ["a", "b"]),
        (CategoricalDomain(dtype="category", invalid_value_treatment="as_missing"), ["c"]),
    ).set_output(transform="pandas")


small = {"max_depth": 3, "random_state": 0}
models = {
    "tree": ([encoders(), tree.DecisionTreeClassifier(**small)], table, kind),
    "forest": ([ensemble.RandomForestClassifier(2, **small)], numbers, kind),
    "boosted": (
        [encoders(), ensemble.GradientBoostingClassifier(n_estimators=2, **small)],
        table,
        high,
    ),
    "histogram": ([ensemble.HistGradientBoostingClassifier(max_iter=1, **small)], numbers, kind),
    "xgboost": (
        [domains(), XGBClassifier(n_estimators=2, enable_categorical=True, **small)],
        table,
        high,
    ),
    "lightgbm": (
        [domains(), LGBMRegressor(n_estimators=2, objective="poisson", **small)],
        table,
        size,
    ),
}
for name, (steps, rows, target) in models.items():
    fitted = PMMLPipeline([(str(at), step) for at, step in enumerate(steps)]).fit(rows, target)
    sklearn2pmml(fitted, str(Path(__file__).with_name(f"{name}.pmml")))
