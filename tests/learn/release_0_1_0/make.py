"""Wrote the files in this folder. It must be run with dtviz 0.1.0 and the path of penguins.csv."""

import json
import pickle
import sys
from pathlib import Path

import pandas as pd

import dtviz

assert dtviz.__version__ == "0.1.0"
penguins = pd.read_csv(sys.argv[1])
penguins.insert(0, "id", range(len(penguins)))
rest, species = penguins.drop(columns="species"), penguins["species"]
weights = (species != "Chinstrap").astype(float)  # So that the model lacks one of `classes_`.
fitted = {
    "model": dtviz.fit(penguins, "species", class_weights={"Chinstrap": 2}),
    "classifier": dtviz.TreeClassifier().fit(rest, species, weights),
    "regressor": dtviz.TreeRegressor(max_depth=2).fit(rest, species.str.len()),
}
answers = {
    name: {
        "report": str(getattr(each, "model_", each).report),
        "predictions": each.predict(rest[::8]).tolist(),
    }
    for name, each in fitted.items()
}
folder = Path(__file__).parent
(folder / "fitted.pickle").write_bytes(pickle.dumps(fitted, 4))
(folder / "answers.json").write_text(json.dumps(answers) + "\n")
