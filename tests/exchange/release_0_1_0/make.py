"""Wrote the files in this folder. It must be run with dtviz 0.1.0."""

from pathlib import Path

import numpy as np
import pandas as pd

import dtviz

assert dtviz.__version__ == "0.1.0"
rng = np.random.default_rng(0)
table = pd.DataFrame(
    {
        "sex": rng.choice(["male", "female", None], 400),
        "floor": pd.Categorical(rng.choice([10, 20, 40], 400)),
        "age": np.where(rng.random(400) < 0.1, np.nan, rng.integers(18, 80, 400)),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 400), "D"),
    }
)
points = 2 * (table.sex == "male") - table.sex.isna() + (table.floor == 20) + (table.age > 50)
table["risk"] = np.where(points + (table.joined > "2021-03-01") > 1, "high", "low")
model = dtviz.fit(table, "risk", max_leaves=14, prune="none")
for suffix in ("pmml", "onnx"):
    model.save(Path(__file__).with_name(f"tree.{suffix}"))
