"""Reports and estimators in pickles, old and new."""

import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dtviz
from dtviz.learn import Report
from tests.support import EXAMPLES, need_module

RELEASE = Path(__file__).parent / "release_0_1_0"


@pytest.fixture
def penguins():
    frame = pd.read_csv(EXAMPLES / "penguins.csv")
    frame.insert(0, "id", range(len(frame)))
    return frame


@pytest.fixture
def released():
    need_module("sklearn")
    return pickle.loads((RELEASE / "fitted.pickle").read_bytes())


@pytest.mark.parametrize("name", ["model", "classifier", "regressor"])
def test_a_pickle_of_the_first_release_answers_as_it_did(name, released, penguins):
    expected = json.loads((RELEASE / "answers.json").read_text())[name]
    rows = penguins.drop(columns="species")[::8]
    for each in (released[name], pickle.loads(pickle.dumps(released[name]))):
        assert each.predict(rows).tolist() == expected["predictions"]
        assert str(getattr(each, "model_", each).report) == expected["report"]


def test_a_pickle_of_the_first_release_still_has_all_its_methods(released, penguins):
    model, classifier = released["model"], released["classifier"]
    gains = model.gains(penguins)
    root = model.features[model.ensemble.trees[0].feature[0]]
    assert gains["column"][gains["best"]].tolist() == [root]
    assert model.report.held_out > 0.9

    rows = penguins.drop(columns="species")
    shares = classifier.predict_proba(rows)
    assert (shares.shape[1], shares[:, 1].max()) == (3, 0)
    assert classifier.feature_importances_[0] == 0
    assert classifier.feature_importances_.sum() == approx(1)
    with pytest.warns(UserWarning, match="feature names"):
        assert (classifier.predict_proba(rows.to_numpy()) == shares).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"min_samples_leaf": np.int64(5), "class_weights": pd.Series({"Gentoo": 2.0})}],
)
def test_a_report_survives_as_plain_data(options, penguins):
    report = dtviz.fit(penguins, "species", **options).report
    plain = report.to_plain()
    assert not [op for op, _, _ in pickletools.genops(pickle.dumps(plain)) if "GLOBAL" in op.name]
    later = json.loads(json.dumps(plain)) | {"added_later": 1}
    if report.curve:
        later["curve"]["added_later"] = [1]
    twin = Report.from_plain(later)
    assert (str(twin), twin.held_out, twin.notes) == (str(report), report.held_out, report.notes)
    assert twin.to_plain() == plain
