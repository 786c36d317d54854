"""Cumulative gains and calibration, read back from their artists and checked by scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from scipy import sparse, stats
from sklearn.calibration import calibration_curve
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_curve
from sklearn.tree import DecisionTreeClassifier

import dtviz
from dtviz import plots
from dtviz.cli.main import dtviz as command_line
from tests.support import EXAMPLES, need_module

PENGUINS = EXAMPLES / "penguins.csv"
SOURCES = [
    DecisionTreeClassifier(max_leaf_nodes=6),
    RandomForestClassifier(8, max_depth=3, random_state=0),
    GradientBoostingClassifier(n_estimators=8),
]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def loans(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(800, 3))
    return rows, np.where(rows[:, 0] + rows[:, 1] + random.normal(size=800) > 1.5, "bad", "good")


def note(ax):
    return ax.texts[0].get_text().replace("\n", " ")


@pytest.mark.parametrize("source", SOURCES, ids=type)
def test_gains_follow_from_the_roc_curve(source, ax):
    rows, truth = loans(1)
    plots.cumulative_gains(source.fit(*loans(0)), rows, target=truth, ax=ax)
    is_bad = truth == "bad"
    false, true, _ = roc_curve(is_bad, source.predict_proba(rows)[:, 0], drop_intermediate=False)
    taken, found = ax.lines[0].get_data()
    assert found == pytest.approx(true)
    assert taken == pytest.approx(true * is_bad.mean() + false * (1 - is_bad.mean()))
    assert ax.lines[0].get_color() == "#d55e00"


@pytest.mark.parametrize(("source", "bins"), list(zip(SOURCES, [4, None, 7], strict=True)))
def test_bins_are_those_of_scikit_learn(source, bins, ax):
    rows, truth = loans(1)
    plots.calibration(source.fit(*loans(0)), rows, target=truth, event="good", bins=bins, ax=ax)
    observed, predicted = calibration_curve(
        truth == "good", source.predict_proba(rows)[:, 1], n_bins=bins or 10, strategy="quantile"
    )
    assert ax.collections[0].get_offsets().data == pytest.approx(np.c_[predicted, observed])


def test_a_tree_has_a_point_and_an_interval_for_each_leaf(ax):
    source, (rows, truth) = SOURCES[0].fit(*loans(0)), loans(1)
    model = dtviz.load(source)
    plots.calibration(model, rows, target=truth, ax=ax)
    frame = pd.DataFrame({"p": source.predict_proba(rows)[:, 0], "bad": truth == "bad"})
    leaves = frame.groupby(model.apply(rows))
    assert ax.collections[0].get_offsets().data == pytest.approx(leaves.mean().to_numpy())
    for bar, (_, bad) in zip(ax.collections[1].get_segments(), leaves["bad"], strict=True):
        interval = stats.binomtest(bad.sum(), len(bad)).proportion_ci(method="wilson")
        assert bar[:, 1] == pytest.approx(interval)
    assert [text.get_text() for text in ax.texts[1:]] == [f"#{node}" for node in leaves.groups]


def test_the_gaps_of_a_sparse_matrix_mean_what_they_do_to_the_model(ax):
    rows, truth = loans(0)
    rows, is_bad = sparse.csr_matrix(np.where(rows > 1, 0, rows)), truth == "bad"
    source = need_module("xgboost").XGBClassifier(n_estimators=3, max_depth=2).fit(rows, is_bad)
    plots.cumulative_gains(source, rows, target=is_bad.astype(int), ax=ax)
    true = roc_curve(is_bad, source.predict_proba(rows)[:, 1], drop_intermediate=False)[1]
    assert ax.lines[0].get_ydata() == pytest.approx(true)


@pytest.mark.parametrize("plot", [plots.cumulative_gains, plots.calibration])
def test_notes_tell_of_reweighting_and_of_rows_left_out(plot, ax):
    rows, truth = loans(0)
    model = dtviz.fit(rows, truth, max_depth=2, class_weights="balanced")
    plot(model, rows, target=[None, None, *truth[2:]], ax=ax)
    assert "weight" in note(ax)
    assert "798 rows" in note(ax)
    assert "left out: 2 rows" in note(ax)
    assert ax.get_title("left").endswith("bad")


@pytest.mark.parametrize("name", ["cumulative-gains", "calibration"])
@pytest.mark.parametrize(
    ("target", "flags", "message"),
    [
        ("species", ["--event", "Gentoo"], ""),
        ("species", [], "Name the class to plot with --event"),
        ("species", ["--event", "Gentu"], "Did you mean 'Gentoo'"),
        ("body_mass_g", [], "predicts numbers"),
    ],
)
def test_the_commands(name, target, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dtviz.fit(PENGUINS, target, max_depth=2).save("tree.yaml")
    words = ["plot", name, "tree.yaml", str(PENGUINS), *flags, "-o", "plot.svg"]
    result = CliRunner().invoke(command_line, words)
    assert message in result.stderr
    assert (result.exit_code == 0) == (tmp_path / "plot.svg").exists() == (not message)
