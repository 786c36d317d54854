"""Default trees for rare classes, their least leaves, costs, and the scores that judge them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dtviz
from dtviz.learn.dataset import read_dataset
from dtviz.learn.sizing import stratified_folds
from dtviz.model import LEAF
from dtviz.model.events import class_rates
from dtviz.options import FitOptions, ReadOptions
from tests.loans import fit_options, loans
from tests.support import EXAMPLES, need_module

LOANS, HOLDOUT = loans(3000), loans(3000, seed=1)


def fit(target="status", table=LOANS, **options):
    return dtviz.fit(table, target, **fit_options(target) | options)


def leaf_rows(model):
    return [node.rows for node in model.nodes() if node.is_leaf]


def test_a_rare_class_gets_a_small_tree_that_ranks_it():
    model = fit()
    assert 4 <= model.n_leaves <= 30
    assert model.score(HOLDOUT).auc > 0.72
    assert model.report.held_out_auc == approx(model.score(HOLDOUT).auc, abs=0.04)
    assert "Event: 'bad'" in str(model.report)
    rates = (LOANS["status"] == "bad").groupby(model.apply(LOANS)).transform("mean")
    assert model.predict_proba(LOANS)[:, 0] == approx(rates)


def test_noise_mostly_gives_one_leaf():
    sizes = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        sizes.append(dtviz.fit(random.random((400, 4)), random.random(400) < 0.2).n_leaves)
    assert sizes.count(1) >= 12


def test_a_small_pocket_of_events_gets_its_own_leaf():
    x = np.random.default_rng(0).random((5000, 3))
    y = x[:, 0] > 0.996
    model = dtviz.fit(x, y)
    assert (model.n_leaves, model.score(x, y).accuracy) == (2, 1)


@pytest.mark.parametrize("n_rows", [6, 9, 10, 40, 99, 500])
@pytest.mark.parametrize("options", [{}, {"max_leaves": 30}, {"prune": "cv"}])
def test_no_leaf_of_a_default_regression_gives_a_value_away(n_rows, options):
    table = loans(n_rows)
    table.loc[0, "loss"] = 1000
    assert min(leaf_rows(fit("loss", table, **options))) >= 5
    assert min(leaf_rows(fit("loss", table, prune="none"))) == 1


@pytest.mark.parametrize(("least", "rows"), [(150, 150), (0.07, 210), (np.float32(0.25), 750)])
def test_a_least_leaf_is_a_count_or_a_share_and_pruning_stays_on(least, rows):
    model = fit(min_samples_leaf=least)
    assert min(leaf_rows(model)) >= rows
    assert model.report.held_out is not None
    assert min(leaf_rows(fit(min_samples_leaf=least, prune="none"))) < 1.3 * rows


@pytest.mark.parametrize("least", [0, 1.0, 2.5, -0.1, True, "5"])
def test_other_least_leaves_are_refused(least):
    with pytest.raises(dtviz.DtvizError, match="a share between 0 and 1"):
        fit(min_samples_leaf=least)


def test_one_wide_split_does_not_use_up_the_leaves():
    random = np.random.default_rng(0)
    shop, x = random.integers(0, 8, 2000), random.random(2000)
    table = {"shop": [f"s{code}" for code in shop], "x": x}
    model = dtviz.fit(table, shop + 3 * x, max_leaves=8)
    assert model.n_leaves == 8
    assert {node.column for node in model.nodes()} == {"shop", "x", None}


def test_costs_move_the_decisions_and_nothing_else(tmp_path):
    plain, costly = fit(), fit(costs={"bad": 6})
    shares = costly.predict_proba(HOLDOUT)
    assert (shares == plain.predict_proba(HOLDOUT)).all()
    expected = np.where(6 * shares[:, 0] >= shares[:, 1], "bad", "good")
    assert (costly.predict(HOLDOUT) == expected).all()
    assert (expected != plain.predict(HOLDOUT)).any()
    assert costly.report.training == approx(costly.score(LOANS).accuracy)
    costly.save(tmp_path / "tree.yaml")
    for twin in (dtviz.load(tmp_path / "tree.yaml"), pickle.loads(pickle.dumps(costly))):
        assert (twin.predict(HOLDOUT) == expected).all()
        assert str(twin) == str(costly)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": "bda"}, "Did you mean 'bad'"),
        ({"costs": {"bad": 0}}, "above 0"),
        ({"costs": 5}, "by its class"),
        ({"target": "loss", "event": "bad", "task": "regression"}, "task is unclear"),
    ],
)
def test_a_wrong_event_or_cost_is_named(options, message):
    with pytest.raises(dtviz.DtvizError, match=message):
        fit(**options)


@pytest.mark.parametrize("target", ["status", "grade"])
def test_auc_and_log_loss_equal_scikit_learns(target):
    metrics = need_module("sklearn.metrics")
    model = fit(target, max_depth=5)
    scores, shares, actual = model.score(HOLDOUT), model.predict_proba(HOLDOUT), HOLDOUT[target]
    ranked = shares[:, 1] if target == "status" else shares
    assert scores.auc == approx(metrics.roc_auc_score(actual, ranked, multi_class="ovr"))
    assert scores.log_loss == approx(metrics.log_loss(actual, shares))
    own = model.score(LOANS)
    assert (model.report.training_auc, model.report.training_log_loss) == approx(
        (own.auc, own.log_loss)
    )


def test_the_event_has_its_own_precision_and_recall():
    metrics = need_module("sklearn.metrics")
    model = fit(costs={"bad": 5})
    scores, pair = model.score(HOLDOUT), (HOLDOUT["status"], model.predict(HOLDOUT))
    assert scores.event == "bad"
    assert scores.event_precision == approx(metrics.precision_score(*pair, pos_label="bad"))
    assert scores.event_recall == approx(metrics.recall_score(*pair, pos_label="bad"))
    assert "The event, bad: precision" in str(scores) and "Average over the classes" in str(scores)
    assert model.score(HOLDOUT[HOLDOUT["status"] == "good"]).auc is None


@pytest.mark.parametrize("weights", [None, "weight"])
def test_held_out_figures_equal_those_of_the_folds_own_trees(weights):
    metrics = need_module("sklearn.metrics")
    table = loans(600)
    options = {"max_depth": 1, "weights": weights, "min_samples_leaf": 30, "criterion": "entropy"}
    options |= {"features": ["income"], "discount": False}
    dataset, _ = read_dataset(table, "status", FitOptions(), ReadOptions())
    aucs, losses = [], []
    for held_out in stratified_folds(dataset, 10, 1, 0):
        rest = table[held_out]
        shares = dtviz.fit(table[~held_out], "status", **options).predict_proba(rest)
        weight = None if weights is None else rest[weights]
        aucs.append(metrics.roc_auc_score(rest["status"], shares[:, 1], sample_weight=weight))
        losses.append(metrics.log_loss(rest["status"], shares, sample_weight=weight))
    curve = dtviz.size_curve(table, "status", **options)
    assert curve["held_out_auc"].tolist() == approx([0.5, np.mean(aucs)])
    if weights is None:
        scores = dtviz.cross_validate(table, "status", folds=10, **options)
        assert (scores.auc, scores.log_loss) == approx((np.mean(aucs), np.mean(losses)))


def test_class_weights_are_named_wherever_probabilities_are_judged():
    model = fit(class_weights="balanced")
    folded = dtviz.cross_validate(LOANS[:300], "status", class_weights="balanced")
    for text in (model.report, model.score(HOLDOUT), folded):
        assert "reweighted" in str(text)


@pytest.mark.parametrize("class_weight", ["balanced", {"bad": 7}])
def test_a_scikit_learn_tree_with_class_weights_shows_true_rates(class_weight):
    rows, y = LOANS[["income"]], LOANS["status"]
    kind = need_module("sklearn.tree").DecisionTreeClassifier
    model = dtviz.load(kind(max_depth=3, class_weight=class_weight).fit(rows, y))
    tree = model.ensemble.trees[0]
    rates = class_rates(model.ensemble, tree)[tree.feature == LEAF, 0]
    assert rates == approx((y == "bad").groupby(model.apply(rows)).mean())
    assert "reweighted" in str(model)


@pytest.mark.parametrize(
    ("library", "name", "options", "weighting"),
    [
        ("xgboost", "XGBClassifier", {}, {"scale_pos_weight": 4}),
        ("lightgbm", "LGBMClassifier", {"verbose": -1}, {"scale_pos_weight": 1.5}),
        ("lightgbm", "LGBMClassifier", {"verbose": -1}, {"is_unbalance": True}),
        ("lightgbm", "LGBMClassifier", {"verbose": -1}, {"class_weight": "balanced"}),
        (
            "catboost",
            "CatBoostClassifier",
            {"verbose": 0, "allow_writing_files": False},
            {"auto_class_weights": "Balanced"},
        ),
        ("sklearn.ensemble", "RandomForestClassifier", {}, {"class_weight": "balanced"}),
    ],
)
def test_an_ensembles_class_weights_are_noticed(library, name, options, weighting):
    kind, table = getattr(need_module(library), name), LOANS[:300]
    for given in ({}, weighting):
        source = kind(n_estimators=2, **options, **given)
        model = dtviz.load(source.fit(table[["income"]], table["status"] == "bad"))
        assert ("reweighted" in str(pickle.loads(pickle.dumps(model)))) == bool(given)


def test_the_estimators_take_scikit_learns_names():
    need_module("sklearn")
    rows = pd.read_csv(EXAMPLES / "penguins.csv")
    y, weights = rows.pop("species"), {"Chinstrap": 5}
    ours = dtviz.TreeClassifier(class_weights=weights, seed=3).fit(rows, y)
    theirs = dtviz.TreeClassifier(class_weight=weights, random_state=3).fit(rows, y)
    assert str(theirs.model_.report) == str(ours.model_.report)
    assert (theirs.apply(rows) == ours.model_.apply(rows)).all()
    dtviz.TreeClassifier(random_state=np.random.RandomState(0)).fit(rows, y)
    with pytest.raises(dtviz.DtvizError, match="only one"):
        dtviz.TreeClassifier(class_weight=weights, class_weights=weights).fit(rows, y)
