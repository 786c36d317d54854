"""A made-up table of loans with a rare bad outcome, gaps, and a column of every kind."""

import numpy as np
import pandas as pd

GRADES = ["A", "B", "C", "D", "E"]


def loans(n_rows=1500, seed=0, gaps=True):
    random = np.random.default_rng(seed)
    grade = random.integers(0, 5, n_rows)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows).astype(float),
            "income": random.lognormal(3.5, 0.5, n_rows).round(2),
            "grade": np.array(GRADES)[grade],
            "home": random.choice(["rent", "own", "family", "other"], n_rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(grade * 40, "D"),
        }
    )
    frame["opened"] += pd.to_timedelta(random.integers(0, 700, n_rows), "D")
    risk = -3 + 0.5 * grade - frame["income"] / 60 + np.sin(frame["age"] / 6)
    risk += frame["home"] == "rent"
    if gaps:
        for name in ("age", "home"):
            frame[name] = frame[name].mask(random.random(n_rows) < 0.05)
    frame["status"] = np.where(random.random(n_rows) < 1 / (1 + np.exp(-risk)), "bad", "good")
    frame["loss"] = (risk + random.normal(size=n_rows)).round(3)
    frame["weight"] = random.integers(1, 4, n_rows) / 2
    return frame


def fit_options(target):
    """What keeps the other target and the weights out of a fit."""
    return {"ignore": [name for name in ("status", "loss", "weight") if name != target]}


def assert_monotone(model, table, directions):
    """On every row, and some with gaps and new categories, along a dense grid of each column."""
    rows = pd.concat([table[:150], table[:20].assign(home="boat"), table[:20].assign(age=np.nan)])
    for name, direction in directions.items():
        grid = GRADES if name == "grade" else np.unique(table[name].dropna())
        grid = grid[:: len(grid) // 150 + 1]
        dense = rows.iloc[np.repeat(np.arange(len(rows)), len(grid))]
        dense = dense.assign(**{name: np.tile(grid, len(rows))})
        answers = model.predict_proba(dense)[:, 0] if model.classes else model.predict(dense)
        steps = np.diff(answers.reshape(len(rows), -1)) * (1 if direction == "up" else -1)
        assert steps.min() >= 0
