"""Where the target comes from, what task it sets, and which columns are left to learn from."""

import pickle

import numpy as np
import pandas as pd
import pytest

import dtviz
from tests.support import need_module


def table_with(y):
    random = np.random.default_rng(0)
    return pd.DataFrame({"a": random.normal(size=len(y)), "y": y})


@pytest.mark.parametrize("cells", [[0, 1], ["no", "yes"], [True, False], [0.5, 1.5, 7.25]])
@pytest.mark.parametrize("form", ["array", "list", "polars"])
def test_the_column_that_equals_the_target_is_left_out(cells, form):
    frame = table_with(cells * 10)
    table, target = frame, frame.y.values if form == "array" else frame.y.tolist()
    if form == "polars":
        table = need_module("polars").from_pandas(frame)
        target = table["y"].to_numpy()
    model = dtviz.fit(table, target)
    assert (model.features, list(model.report.left_out)) == (["a"], ["y"])
    line = "Left out as copies of the target: y. Name them in features to use them."
    assert line in str(model.report)
    assert line in str(dtviz.cross_validate(table, target))
    assert dtviz.gains(table, target)["column"].tolist() == ["a"]
    assert dtviz.fit(table, target, features=["a", "y"]).n_leaves == len(cells)


def test_a_copy_of_the_target_is_found_despite_gaps_and_types():
    frame = table_with(["no", "yes", None] * 30)
    with pytest.warns(dtviz.DtvizWarning, match="no target"):
        assert dtviz.fit(frame, frame.y.values).features == ["a"]
    frame = table_with([True, False] * 40)
    assert dtviz.fit(frame, frame.y.values.astype(int)).features == ["a"]


def test_a_column_that_only_predicts_the_target_is_kept():
    frame = table_with([0, 1] * 50)
    for target in (1 - frame.y.values, ["no", "yes"] * 50, [0, 1] * 49 + [0, 0]):
        model = dtviz.fit(frame, target)
        assert model.features == ["a", "y"]
        assert "equals" not in str(model.report)


@pytest.mark.parametrize(
    ("table", "target", "name"),
    [
        ({"p": [0, 0, 1, 1], "q": [0, 1, 0, 1]}, [0, 0, 1, 1], "p"),
        ({"p": [0, 1] * 5}, [0, 1] * 5, "p"),
        (table_with([0, 1] * 5), pd.Series([0, 1] * 5, name="play"), "y"),
        (table_with([0, 1] * 5).to_numpy(), [0, 1] * 5, "x1"),
    ],
)
def test_a_real_feature_may_equal_the_target(table, target, name):
    model = dtviz.fit(table, target)
    assert (model.n_leaves, model.importances[name]) == (2, 1)
    assert f"The target equals '{name}'" in str(model.report)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([250_000, 310_000, 420_000, 515_000], "regression"),
        ([250_000, 310_000, 515_000, 515_000], "regression"),
        ([0, 1], "classification"),
        ([10, 20, 40], "classification"),
        ([1, 2, 3, 4, 5] * 2, "classification"),
        ([200, 404, 500] * 2, "classification"),
    ],
)
def test_whole_numbers_are_classes_if_they_repeat_or_are_few_and_small(y, task):
    assert dtviz.fit({"x": np.arange(len(y)) / 2}, y).task == task


def test_arrays_are_taken_in_the_order_of_features():
    frame = table_with([0, 1] * 20).assign(b=lambda frame: frame.y + frame.a / 10)
    model = dtviz.fit(frame, "y", features=["b", "a"])
    assert model.features == ["b", "a"]
    assert model.predict(frame[["b", "a"]].values).tolist() == frame.y.tolist()


def test_ties_go_to_the_tables_earlier_column_whatever_the_order_of_features():
    table = {"a": [1, 2], "b": [1, 2], "y": ["p", "q"]}
    assert dtviz.fit(table, "y", features=["b", "a"]).importances == {"a": 1, "b": 0}


def test_a_model_holds_nothing_of_a_column_that_no_split_uses():
    frame = table_with([0, 1] * 100).assign(b=lambda frame: frame.y + frame.a / 10)
    frame["email"] = [f"user{i // 2}@example.org" for i in range(200)]
    model = dtviz.fit(frame, "y")
    assert model.features == ["a", "b", "email"]
    assert "@" not in repr(model.ensemble.features)
    assert b"example.org" not in pickle.dumps(model)
    assert model.gains(frame)["column"].tolist() == model.features
    assert model.score(frame).accuracy == model.merged().score(frame).accuracy == 1


def test_merging_forgets_the_columns_that_it_makes_unused():
    table = {"c": ["p"] * 3 + ["q"] * 3, "y": list("aaaaab")}
    assert dtviz.fit(table, "y").ensemble.features[0].categories == ("p", "q")
    assert dtviz.fit(table, "y").merged().ensemble.features[0].categories == ()


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(
    ("y", "n_classes", "note"),
    [
        (["Y", "y", "N", "n"], 2, "letter case is ignored"),
        (["AA", "Aa", "aa", "B"], 4, "are separate categories"),
    ],
)
def test_classes_that_are_spelt_nearly_alike_are_reported(y, n_classes, note, by_name):
    frame = table_with(y)
    table, target = (frame, "y") if by_name else (frame[["a"]], y)
    model = dtviz.fit(table, target)
    assert len(model.classes) == n_classes
    assert note in str(model.report)
    assert note in str(dtviz.cross_validate(table, target, folds=2))
    assert model.score(table, target).accuracy == 1


def test_scoring_finds_a_class_by_another_spelling_than_the_models():
    model = dtviz.fit({"x": [1, 2], "y": ["Yes", "No"]}, "y")
    assert model.score({"x": [1, 2], "y": ["yes", "no"]}).accuracy == 1


def test_a_time_of_day_is_no_target():
    with pytest.raises(dtviz.DtvizError, match="holds times"):
        dtviz.fit({"x": [1, 2], "y": ["08:00", "15:10"]}, "y")
