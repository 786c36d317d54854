"""Writes the fixtures beside it. Run it with dtviz 0.1.0, and never with a later release."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import dtviz

FOLDER = Path(__file__).parent
warnings.simplefilter("ignore")
random = np.random.default_rng(0)


def table(n_rows, tiers):
    return pd.DataFrame(
        {
            "tier": random.choice(tiers, n_rows),
            "score": random.choice([42.3, 42.35, 42.4, 0.123456, 0.123458, -999, np.nan], n_rows),
            "joined": random.choice(["2024-01-13", "2024-02-20", "2023-07-14"], n_rows),
            "opens": random.choice(["8:00", "9:30", "15:10"], n_rows),
            "member": random.choice(["true", "FALSE"], n_rows),
            "unused": "same",
        }
    )


train = table(120, ["Gold", "gold", "Basic", "Plus"]).query("score != 42.35")
labels = random.choice(["a", "b", "c"], len(train))
rows = table(80, ["Gold", "GOLD", " Basic", "Plus", "NA", "?", "", "Silver"])
rows.to_csv(FOLDER / "rows.csv", index=False)

encoder = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["tier"]), ("passthrough", ["score"])
)
pipeline = make_pipeline(encoder, DecisionTreeClassifier(max_depth=4, random_state=0))
sparse = scipy.sparse.csr_matrix(np.array([[0, 1], [2, 0], [0, 0], [3, 4], [-1, 5]] * 8, float))
booster = xgboost.XGBRegressor(n_estimators=2, max_depth=2).fit(sparse, [9, 1, 8, 2, 0] * 8)
models = {
    "built": (dtviz.fit(train, labels, max_leaves=14, missing=-999), FOLDER / "rows.csv"),
    "pipeline": (dtviz.load(pipeline.fit(train, labels)), FOLDER / "rows.csv"),
    "booster": (dtviz.load(booster), sparse),
}
answers = {}
for name, (model, source) in models.items():
    model.save(FOLDER / f"{name}.yaml")
    model.save(FOLDER / f"{name}.json")
    (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model))
    answers[name] = {
        "predictions": model.predict(source).tolist(),
        "probabilities": model.predict_proba(source).tolist() if model.classes else None,
        "importances": model.importances,
        "notes": model.notes,
        "report": str(model.report),
    }
(FOLDER / "answers.txt").write_text(json.dumps(answers) + "\n")
