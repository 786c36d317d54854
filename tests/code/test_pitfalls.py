"""Small models that exporters often get wrong, checked against the source library itself."""

from functools import cache

import pytest

import dtviz
from tests.code.databases import DOUBLE, connect
from tests.code.languages import RUNNERS
from tests.code.models import Cells
from tests.support import need_module


@cache
def pitfalls():
    """Cells, each with their right answers."""
    pd, xgboost, lightgbm = map(need_module, ("pandas", "xgboost", "lightgbm"))
    tree = need_module("sklearn.tree").DecisionTreeClassifier
    stump = {"n_estimators": 1, "max_depth": 1, "min_child_weight": 0, "n_jobs": 1}
    sets = {"n_estimators": 1, "learning_rate": 1, "min_data_per_group": 1, "verbose": -1}

    def loaded(estimator, x, y, cells):
        type = pd.CategoricalDtype(sorted(set(x))) if isinstance(x[0], str) else float
        estimator.fit(pd.DataFrame({"x": x}).astype(type), y)
        answers = estimator.predict(pd.DataFrame({"x": cells}).astype(type)).tolist()
        assert len(set(answers)) > 1
        return Cells(dtviz.load(estimator).ensemble, cells), answers

    doses, colours = [2e-6, 4e-6, 6e-6], ["amber", "blue", "cyan"]
    compass = ["north", "south", "east", "west"]
    ages = [10, 12, None, None, 50, 60]
    return [
        loaded(xgboost.XGBClassifier(**stump), [0.0, 0.1], [0, 1], [0.09, 0.1]),
        loaded(xgboost.XGBClassifier(**stump), [7.0, 7.5], [0, 1], [7.4, 7.5]),
        loaded(tree(), [0.2, 0.4], ["A", "B"], [0.29, 0.3]),
        loaded(tree(), [7.0, 8.0], ["low", "high"], [7.5, 7.6]),
        loaded(tree(), ages, ["child"] * 4 + ["adult"] * 2, [None, 55.0]),
        loaded(tree(), [1.0, 2.0, None, None], [0, 0, 1, 1], [None, 1e30]),  # Threshold: infinity.
        loaded(tree(), [1.0, 2.0, 3.0], [10, 20, 40], [1.0, 3.0]),
        loaded(lightgbm.LGBMClassifier(**sets), colours * 40, [1, 0, 0] * 40, [None, *colours]),
        loaded(lightgbm.LGBMClassifier(**sets), compass * 40, [1, 0, 0, 1] * 40, compass),
        (Cells(dtviz.fit({"x": doses, "y": [*"abc"]}, target="y").ensemble, doses), [*"abc"]),
    ]


@pytest.mark.parametrize("language", RUNNERS)
def test_each_language_answers_as_the_source_does(language, tmp_path):
    cases, expected = zip(*pitfalls(), strict=True)
    found = RUNNERS[language](cases, tmp_path)
    assert [[answer[0] for answer in answers] for answers in found] == list(expected)


def test_sql_answers_as_the_source_does():
    with connect("sqlite") as database:
        for case, expected in pitfalls():
            type = "TEXT" if case.model.features[0].categories else DOUBLE
            database.load({"x": type}, [[cell] for cell in case.cells])
            assert database.predict(case.model) == expected
