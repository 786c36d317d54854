"""Small models from real sources, which other tools are known to draw wrongly."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import dtviz
from dtviz.writers.colors import THEMES
from tests.pictures.helpers import fit, picture_of, texts
from tests.random_models import bushy_model
from tests.support import need_module


def answers(model):
    return [" ".join(edge.answer) for edge in picture_of(model).edges]


def test_a_value_on_the_threshold_lights_the_side_that_its_library_takes():
    booster = need_module("xgboost").XGBRegressor(n_estimators=1, max_depth=1, n_jobs=1)
    for fitted, side in [
        (DecisionTreeClassifier().fit([[7], [8]], [0, 1]), "≤ 7.5"),
        (booster.fit([[7], [7.5]], [0, 1]), "≥ 7.5"),
    ]:
        model = dtviz.load(fitted)
        edges = picture_of(model, highlight=[7.5]).edges
        assert [edge.answer for edge in edges if edge.style.fill == THEMES["light"].accent] == [
            (side,)
        ]
        assert model.explain([7.5]).steps[0].text.endswith(f"is 7.5, which is {side}")
    chart = picture_of(model, data=[[7], [7.5]], data_target=[0, 1]).cards[0].chart
    assert [tick.text for tick in chart.ticks] == ["7", "7.5"]


def test_small_thresholds_stay_apart():
    model = fit(dose=[0.000002, 0.000004, 0.000006], y=list("abc"))
    assert answers(model) == ["≤ 0.000003", "> 0.000003", "≤ 0.000005", "> 0.000005"]


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()])
def test_encoded_categories_are_drawn_by_name(encoder):
    table = pd.DataFrame({"fuel_type": ["diesel", "natural_gas"] * 3})
    model = dtviz.load(make_pipeline(encoder, DecisionTreeClassifier()).fit(table, [0, 1] * 3))
    assert picture_of(model).cards[0].heading == ("fuel_type",)
    assert sorted(answers(model)) == ["diesel", "natural_gas"]


def test_four_branches_leave_one_node():
    model = fit(kind=list("aabbccdd"), size=[1, 2] * 4, y=list("ppqqrrst"))
    assert answers(model) == ["a", "b", "c", "d", "≤ 1.5", "> 1.5"]
    assert picture_of(model).parents == [-1, 0, 0, 0, 0, 4, 4]
    assert (model.n_leaves, model.depth) == (5, 2)


def test_a_notebook_shows_the_top_of_a_huge_tree():
    shown = texts(dtviz.Model(bushy_model(15_000))._repr_svg_())
    assert len(shown) < 300
    assert any(text.endswith("of 29,999 nodes") for text in shown)


def test_japanese_is_drawn_under_an_ascii_locale(tmp_path):
    (tmp_path / "t.csv").write_text("天気,y\n晴れ,a\n雨,b\n", "utf-8")
    outputs = ["t.svg", "t.dot", "t.mmd"]
    subprocess.run(
        [sys.executable, "-m", "dtviz", "fit", "t.csv", "-t", "y", *(f"-o{o}" for o in outputs)],
        cwd=tmp_path,
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    assert {"天気", "晴れ", "雨"} <= set(texts((tmp_path / "t.svg").read_bytes()))
    assert all("晴れ" in (tmp_path / name).read_text("utf-8") for name in outputs)
