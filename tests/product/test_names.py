"""Naming the columns, classes and categories of a loaded model."""

import pytest

import dtviz
from dtviz import DtvizError

ROWS = [[1.0, 7], [2.0, 7], [1.0, 9], [2.0, 9]]


@pytest.fixture(scope="module")
def model():
    return dtviz.fit(ROWS, [40, 10, 20, 20], categorical=["x1"])


def test_everything_can_be_named(model):
    named = dtviz.load(
        model,
        feature_names=["age", "port"],
        class_names={40: "old", "10": "new", 20: "far"},
        category_names={"port": {7: "Cork", 9: "Nice"}},
    )
    table = {"port": ["Cork", "Cork", "Nice"], "age": [1, 2, 1]}
    assert named.predict(table).tolist() == ["old", "new", "far"]
    assert dtviz.load(named, feature_names={"age": "years"}).features == ["years", "port"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_names": ["a", "b", "c"]}, "by its label"),
        ({"class_names": {30: "a"}}, "no class 30"),
        ({"class_names": {10: 20}}, "20 is twice"),
        ({"feature_names": ["age"]}, "has 2 columns"),
        ({"feature_names": "ab"}, "list"),
        ({"feature_names": {"X0": "age"}}, "Did you mean 'x0'"),
        ({"category_names": {"x0": {}}}, "not a category column"),
    ],
)
def test_a_name_that_fits_nothing_is_refused(model, options, message):
    with pytest.raises(DtvizError, match=message):
        dtviz.load(model, **options)
