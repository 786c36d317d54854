"""`monotone`, `ordered` and `round_to`."""

import itertools

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

import dtviz
from dtviz.cli.main import dtviz as command
from dtviz.model import LEAF
from tests.loans import GRADES, assert_monotone, fit_options, loans
from tests.support import need_module

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen")
LOANS = loans()


def fit(target="status", table=LOANS, **options):
    return dtviz.fit(table, target, **fit_options(target) | options)


def thresholds(model, name):
    tree = model.ensemble.trees[0]
    found = tree.threshold[tree.feature == model.features.index(name)]
    return found[np.isfinite(found)]


@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize(
    "options",
    [{}, {"prune": "none"}, {"max_leaves": 20}, {"max_depth": 6, "weights": "weight"}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(2))
def test_the_whole_tree_is_monotone_and_its_leaves_stay_true(target, options, seed):
    table = loans(seed=seed)
    directions = {"income": "down", "age": ["up", "down"][seed], "grade": "up", "opened": "up"}
    model = fit(target, table, monotone=directions, ordered={"grade": GRADES}, **options)
    assert model.n_leaves > 3
    assert_monotone(model, table, directions)
    answers = model.predict_proba(table)[:, 0] if model.classes else model.predict(table)
    y, ends = table[target] == "bad" if model.classes else table[target], model.apply(table)
    weights = table["weight"] if "weights" in options else y * 0 + 1
    means = (y * weights).groupby(ends).transform("sum") / weights.groupby(ends).transform("sum")
    assert answers == approx(means)


@pytest.mark.parametrize("criterion", ["squared_error", "gini", "entropy"])
def test_constrained_splits_equal_scikit_learns(criterion):
    trees = need_module("sklearn.tree")
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 4)).astype(np.float32).astype(float)
    y = np.sin(2 * x[:, 0]) + x[:, 0] - x[:, 1] * x[:, 2] - x[:, 1] + random.normal(size=2000)
    y = y if "error" in criterion else y > 0
    kind = trees.DecisionTreeRegressor if "error" in criterion else trees.DecisionTreeClassifier
    options = {"criterion": criterion, "max_depth": 4, "min_samples_leaf": 61}
    # On a free column scikit-learn clips a leaf's value, where dtviz does not make the split.
    directions = {"x0": "up", "x1": "down", "x2": "up", "x3": "down"}
    peer = kind(monotonic_cst=[1, -1, 1, -1], **options).fit(x, y).tree_
    tree = dtviz.fit(x, y, monotone=directions, **options).ensemble.trees[0]
    assert tree.feature.tolist() == np.maximum(peer.feature, LEAF).tolist()
    assert tree.rows.tolist() == peer.n_node_samples.tolist()


@pytest.mark.parametrize(
    ("labels", "event", "meant"),
    [
        (("bad", "good"), None, "bad"),
        (("bad", "good"), "good", "good"),
        ((0, 1), None, 1),
        ((True, False), None, True),
    ],
)
def test_the_direction_is_that_of_the_event(labels, event, meant):
    y = np.where(LOANS["status"] == "bad", *labels)
    model = dtviz.fit(LOANS[["age"]], y, monotone={"age": "up"}, event=event, max_depth=3)
    shares = model.predict_proba({"age": range(100)})[:, model.classes.index(meant)]
    assert np.diff(shares).min() >= 0 < np.ptp(shares)
    assert f"The rate of {meant!r} never falls as age rises" in str(model.report)


def ordered_tables():
    yield LOANS, {"ordered": {"grade": GRADES[::-1]}}
    kind = pd.CategoricalDtype(GRADES[::-1], ordered=True)
    yield LOANS.astype({"grade": kind}), {}
    polars = need_module("polars")
    yield polars.from_pandas(LOANS).cast({"grade": polars.Enum(GRADES[::-1])}), {}


def test_ordered_categories_split_as_their_ranks_do():
    ranks = LOANS.assign(grade=LOANS["grade"].map(GRADES[::-1].index))
    expected = fit(table=ranks, max_depth=5)
    for table, options in ordered_tables():
        model = fit(table=table, max_depth=5, **options)
        assert (model.apply(LOANS) == expected.apply(ranks)).all()
        assert "grade ≤ " in str(model) and "grade = A or" not in str(model)


def test_an_ordered_category_that_no_row_has_keeps_its_place(tmp_path):
    table = {"size": ["low", "Low", "high", "high", None], "y": list("aabbb")}
    dtviz.fit(table, "y", ordered={"size": ["least", "LOW", "mid", "high", "most"]}).save(
        tmp_path / "t.yaml"
    )
    model = dtviz.load(tmp_path / "t.yaml")
    assert model.predict({"size": ["least", "Low", "most", None]}).tolist() == list("aabb")


@pytest.mark.parametrize("step", [5, 0.1, 2.5, 0.003])
def test_round_to_finds_the_best_of_the_multiples(step):
    table = LOANS.assign(income=LOANS["income"] / (1 if step > 1 else 30))
    x, y = table["income"], table["loss"]
    cuts = np.unique([round(k * step, 9) for k in range(int(x.max() / step) + 1)])
    cuts = cuts[(cuts >= x.min()) & (cuts < x.max())]
    gains = [y.var(ddof=0) - ((y - y.groupby(x <= c).transform("mean")) ** 2).mean() for c in cuts]
    options = {"features": ["income"], "round_to": {"income": step}}
    (found,) = dtviz.gains(table, "loss", **options).itertuples()
    assert found.gain == approx(max(gains))
    assert gains[cuts.tolist().index(found.threshold)] == approx(max(gains))
    model = dtviz.fit(table, "loss", max_depth=6, **options)
    assert set(thresholds(model, "income")) <= set(cuts)
    assert np.bincount(model.apply(table)).tolist() == [
        node.rows * node.is_leaf for node in model.nodes()
    ]


def test_a_value_on_a_multiple_goes_low():
    for step, count in itertools.product([0.1, 0.7, 0.01], range(-30, 30)):
        edge = round(count * step, 9)
        table = {"x": [edge, np.nextafter(edge, np.inf)], "y": list("ab")}
        assert thresholds(dtviz.fit(table, "y", round_to={"x": step}), "x").tolist() == [edge]


def test_whole_numbers_are_cut_at_whole_numbers_except_in_the_textbooks_trees():
    for options in ({}, {"max_leaves": 12}):
        cuts = thresholds(fit("loss", **options), "age")
        assert len(cuts) and not (cuts % 1).any()
    assert (thresholds(fit("loss", max_depth=3), "age") % 1).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"incom": "up"}}, "Did you mean 'income'"),
        ({"monotone": {"income": "rising"}}, "Choose from 'up', 'down'"),
        ({"monotone": ["income"]}, "by column"),
        ({"monotone": {"home": "up"}}, "List them in ordered"),
        ({"monotone": {"age": "up"}, "target": "grade"}, "two classes"),
        ({"ordered": {"grade": GRADES[:3]}}, "also holds 'D', 'E'"),
        ({"ordered": {"home": ["own", "OWN", "rent", "family", "other"]}}, "twice"),
        ({"ordered": {"grade": "ABCDE"}}, "must list"),
        ({"ordered": {"grad": GRADES}}, "Did you mean 'grade'"),
        ({"round_to": {"age": 0}}, "above 0"),
        ({"round_to": {"home": 5}}, "columns of numbers"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(dtviz.DtvizError, match=message):
        fit(**options)


def test_the_shell_takes_the_same_constraints(tmp_path):
    LOANS.to_csv(path := tmp_path / "loans.csv", index=False)
    flags = "--monotone income=down,grade=up --ordered grade=A,B,C,D,E --round-to age=5"
    flags += " --min-samples-leaf 2% --costs bad=4 --event bad --ignore loss,weight -t status"
    printed = CliRunner().invoke(command, ["fit", str(path), *flags.split()]).stdout
    model = fit(
        monotone={"income": "down", "grade": "up"},
        ordered={"grade": GRADES},
        round_to={"age": 5},
        min_samples_leaf=0.02,
        costs={"bad": 4},
    )
    assert printed == f"{model}\n"
