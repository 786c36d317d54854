"""Edits, against counts made with pandas and against the builder's own trees."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

import dtviz
from dtviz.cli.main import dtviz as command
from tests.loans import GRADES, assert_monotone, fit_options, loans
from tests.support import EXAMPLES, need_module

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen")
LOANS = loans()
TOP = """
dtviz: 2
target: {target}
tree:
  split: home
  branches:
    - {{is: rent, predict: "?"}}
    - {{is: [own, family], or_other: true, or_missing: true, predict: "?"}}
"""


def fit(target="status", table=LOANS, **options):
    return dtviz.fit(table, target, **fit_options(target) | options)


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def rows_by_node(model, table):
    """The rows that pass through each node."""
    ends = model.apply(table)
    passing = {node.id: ends == node.id for node in model.nodes()}
    for node in reversed(model.nodes()[1:]):
        passing[node.parent] = passing[node.parent] | passing[node.id]
    return {node: table[mask] for node, mask in passing.items()}


def assert_true_of(model, table, weighted=False):
    y = model.target
    for node, rows in rows_by_node(model, table).items():
        found = model.node(node)
        assert found.rows == len(rows)
        if not len(rows):
            assert found.prediction == model.node(found.parent).prediction
            continue
        weights = rows["weight"] if weighted else pd.Series(1, rows.index)
        if model.classes:
            shares = weights.groupby(rows[y]).sum().reindex(model.classes, fill_value=0)
            assert list(found.probabilities.values()) == approx(list(shares / weights.sum()))
            assert shares[found.prediction] == shares.max()
        else:
            mean = np.average(rows[y], weights=weights)
            variance = np.average((rows[y] - mean) ** 2, weights=weights)
            impurity = model.ensemble.trees[0].impurity[node]
            assert (found.prediction, impurity) == approx((mean, variance))


def random_edit(model, table, random):
    reached = {node: rows for node, rows in rows_by_node(model, table).items() if len(rows) > 40}
    node = int(random.choice(list(reached)))
    rows, kind = reached[node], random.choice(["split", "force", "force", "prune", "grow", "refit"])
    column = str(random.choice(["age", "income", "grade", "home", "opened"]))
    values = np.unique(rows[column].dropna())
    if kind == "force" and len(values) > 1:
        at = random.choice(values[1:] if column == "opened" else values[:-1], 2).tolist()
        at = pd.to_datetime(at) if column == "opened" else at
        edited = model.split(node, column, at=at, data=table)
        child = rows_by_node(edited, table)[node + 1][column].dropna()
        if column in ("grade", "home"):
            assert set(child) == set(at)
        else:
            low = rows[column] < min(at) if column == "opened" else rows[column] <= min(at)
            assert len(child) == low.sum()
        return edited
    if kind == "split":
        return model.split(node, "income", data=table)
    if kind == "prune" and not model.node(node).is_leaf:
        return model.prune(node, data=table)
    return model.grow(table, node=node, max_depth=1) if kind == "grow" else model.refit(table)


@pytest.mark.filterwarnings("ignore::dtviz.DtvizWarning")
@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_every_figure_is_true_and_exports_are_exact(target, seed, tmp_path):
    random, weighted = np.random.default_rng(seed), seed % 2 == 1
    model = fit(target, max_depth=2, weights="weight" if weighted else None)
    for step in range(8):
        table, before = loans(600, seed=step % 3), model.export("json")
        edited = random_edit(model, table, random)
        assert model.export("json") == before
        assert_true_of(edited, table, weighted)
        edited.save(tmp_path / "tree.yaml")
        model = dtviz.load(tmp_path / "tree.yaml")
        assert model.export("json") == edited.export("json")
    model.save(tmp_path / "predictor.py")
    assert dtviz.verify(model, tmp_path / "predictor.py")
    predict = runpy.run_path(tmp_path / "predictor.py")["predict"]
    assert list(map(predict, table.to_dict("records"))) == model.predict(table).tolist()


@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_leaves": 9},
        {"max_depth": 3},
        {"max_depth": 2, "criterion": "auto", "weights": "weight", "category_splits": "binary"},
        {"max_leaves": 9, "ordered": {"grade": GRADES}, "round_to": {"age": 5}},
        {"min_samples_leaf": 100},
    ],
    ids=str,
)
def test_forcing_the_builders_splits_gives_the_builders_tree(target, options):
    built = fit(target, **options)
    tree, features = built.ensemble.trees[0], built.ensemble.features
    chosen = forced = built.prune(0)
    for node in (node for node in built.nodes() if not node.is_leaf):
        at = tree.threshold[node.id]
        if node.id in tree.groups:
            labels = features[tree.feature[node.id]].categories
            at = [[labels[code] for code in group] for group in tree.groups[node.id]]
            at[tree.missing[node.id]].append(None)
        elif node.column == "opened":
            at = pd.to_datetime(at, unit="s")
        (candidate,) = chosen.gains(LOANS, node=node.id).query("best").itertuples()
        assert candidate.column == node.column
        chosen = chosen.split(node.id, node.column, data=LOANS)
        forced = forced.split(node.id, node.column, at=at, data=LOANS)
    for model in (chosen, forced):
        assert str(model) == str(built)
        assert model.ensemble.trees[0].value == approx(tree.value)
        assert model.importances == approx(built.importances)


@pytest.mark.parametrize("target", ["status", "loss"])
@pytest.mark.parametrize("options", [{}, {"max_depth": 3}, {"max_leaves": 7}, {"prune": 0.01}])
def test_growing_from_the_root_is_a_fit(target, options):
    assert str(fit(target, max_depth=0).grow(LOANS, **options)) == str(fit(target, **options))


def test_growing_below_one_leaf_leaves_the_rest_alone():
    model = fit(max_depth=1)
    grown = model.grow(LOANS, node=model.nodes()[-1].id, max_depth=2)
    rows = rows_by_node(model, LOANS)[model.nodes()[-1].id]
    assert (grown.depth, grown.node(1).is_leaf) == (3, True)
    assert (grown.predict_proba(rows) == fit(table=rows, max_depth=2).predict_proba(rows)).all()
    assert grown.features == model.features  # Columns that the fit left out stay out.


@pytest.mark.parametrize("target", ["status", "loss"])
def test_growing_completes_a_typed_top(target, tmp_path):
    (path := tmp_path / "top.yaml").write_text(TOP.format(target=target))
    model = dtviz.load(path).grow(LOANS, **fit_options(target))
    assert model.node(1).rule == "home = rent"
    assert 2 < model.n_leaves < 80
    assert model.classes == (["bad", "good"] if target == "status" else [])
    assert set(model.features) == {"home", "age", "income", "grade", "opened"}
    assert_true_of(model, LOANS)


def test_a_top_that_explains_nothing_stays(tmp_path):
    (path := tmp_path / "top.yaml").write_text(TOP.format(target="y"))
    table = LOANS[["home"]].assign(y=1.5)
    with pytest.warns(dtviz.DtvizWarning, match="No split was added"):
        assert dtviz.load(path).grow(table).n_leaves == 2


def test_a_typed_tree_keeps_its_classes_and_learns_the_tables_spellings():
    table = {"outlook": ["Sunny", "Sunny", "overcast", "rainy", "rainy", "foggy"]}
    table |= {"humidity": [70, 90, 80, 80, 80, 80], "windy": [False] * 4 + [True] * 2}
    table["play"] = ["yes", "no", "yes", "yes", "no", "maybe"]
    model = dtviz.load(EXAMPLES / "play_tennis.yaml").refit(table)
    assert (model.classes, model.node(0).rows) == (["yes", "no", "maybe"], 6)
    scope = {}
    exec(model.export("python"), scope)
    assert scope["predict"]({"outlook": "Sunny", "humidity": 90, "windy": False}) == "no"


@pytest.mark.parametrize("named", [True, False])
def test_a_loaded_tree_is_edited_in_its_own_terms(named):
    rows = pd.DataFrame({"a": np.arange(200) / 10, "b": np.arange(200) % 7})
    y = pd.Series((rows["a"] > 9) ^ (rows["b"] > 4), name="y")
    rows = rows if named else rows.to_numpy()
    source = need_module("sklearn.tree").DecisionTreeClassifier(max_depth=1).fit(rows, y)
    model = dtviz.load(source)
    assert (model.refit(rows, y).predict_proba(rows) == source.predict_proba(rows)).all()
    edited = model.split(1, model.features[0], at=0.1, data=rows, target=y)
    assert edited.node(2).rows == 2  # 0.1 is just above itself in single precision.
    assert model.grow(rows, y, prune="none").score(rows, y).accuracy == 1


def test_a_boosted_tree_is_refitted_to_plain_rates():
    source = need_module("lightgbm").LGBMClassifier(n_estimators=1, num_leaves=4, verbose=-1)
    table = LOANS.astype({"home": "category"})
    source.fit(table[["age", "income", "home"]], table["status"])
    assert_true_of(dtviz.load(source, target="status").refit(table), table)


def test_edits_keep_costs_class_weights_and_the_event():
    options = {"costs": {"bad": 3}, "class_weights": {"bad": 2}, "event": "good", "max_depth": 3}
    model = fit(**options)
    assert str(pickle.loads(pickle.dumps(model)).refit(LOANS)) == str(model)
    assert_true_of(model.refit(LOANS, costs={}, class_weights={}), LOANS)


@pytest.mark.parametrize("target", ["status", "loss"])
def test_growth_keeps_the_whole_tree_monotone(target):
    directions = {"income": "down", "grade": "up"}
    model = fit(target, monotone=directions, ordered={"grade": GRADES}, max_depth=0)
    model = model.split(0, "income", at=35, data=LOANS)
    for node in (2, 1):  # These leaves interleave, yet no row's answer rises with income.
        model = model.split(node, "grade", at="C", data=LOANS)
    grown = model.grow(LOANS, prune="none")
    assert grown.n_leaves > 12
    assert_monotone(grown, LOANS, directions)
    assert_monotone(model.split(2, "age", data=LOANS), LOANS, directions)


def test_a_forced_split_against_monotone_is_pointed_out():
    model = fit(monotone={"income": "up"}, max_depth=0)
    with pytest.warns(dtviz.DtvizWarning, match="Nodes 1 and 2 break monotone in 'income'"):
        model = model.split(0, "income", at=35, data=LOANS)
    with pytest.raises(dtviz.DtvizError, match="break monotone"):
        model.grow(LOANS)
    assert model.grow(LOANS, monotone={}).n_leaves > 2


def test_an_order_can_be_given_to_a_column_in_use():
    model = fit(max_depth=0).split(0, "grade", at=["D", "E"], data=LOANS)
    ordered = model.refit(LOANS, ordered={"grade": GRADES[::-1]})
    assert (ordered.apply(LOANS) == model.apply(LOANS)).all()
    assert ordered.node(1).rule == "grade ≤ D"


def test_a_leaf_that_no_row_reaches_is_named():
    model = fit(max_depth=0).split(0, "income", at=[30, 60], data=LOANS)
    poor = LOANS[LOANS["income"] < 50]
    with pytest.warns(dtviz.DtvizWarning, match="No row reaches node 4"):
        assert_true_of(model.refit(poor), poor)
    for edit in (lambda: model.split(4, "age", data=poor), lambda: model.grow(poor, node=4)):
        with pytest.raises(dtviz.DtvizError, match="No row of the table reaches node 4"):
            edit()


@pytest.mark.parametrize(
    ("node", "column", "at", "message"),
    [
        (9, "age", 40, "no node 9. The tree's nodes are 0 to 0"),
        (-1, "age", 40, "no node -1"),
        (0, "agee", 40, "Did you mean 'age'"),
        (0, "age", 79, "on one side of 79. There, 'age' runs from 18 to 79"),
        (0, "age", [30.2, 30.4], "between 30.2 and 30.4"),
        (0, "age", "old", "cut at one number or more"),
        (0, "age", [], "at is empty"),
        (0, "opened", "2031-01-01", "runs from 2020-"),
        (0, "home", "rnt", "Did you mean 'rent'"),
        (0, "home", [["rent"], ["rent", "own"]], "twice"),
        (0, "grade", GRADES, "a branch with no rows"),
        (0, "status", None, "is the target"),
    ],
)
def test_a_wrong_split_is_named(node, column, at, message):
    with pytest.raises(dtviz.DtvizError, match=message):
        fit(max_depth=0).split(node, column, at=at, data=LOANS)


def test_what_cannot_be_edited_is_named():
    typed = dtviz.load(EXAMPLES / "play_tennis.yaml")
    with pytest.raises(dtviz.DtvizError, match="Give a table as data"):
        typed.prune(1)
    with pytest.raises(dtviz.DtvizError, match="a leaf already"):
        typed.prune(2)
    with pytest.raises(dtviz.DtvizError, match="needs a table"):
        typed.split(2, "humidity", 50)
    forest = need_module("sklearn.ensemble").RandomForestRegressor(2).fit([[0], [1]], [0, 1])
    with pytest.raises(dtviz.DtvizError, match="single tree"):
        dtviz.load(forest).prune(0)


def test_a_file_edited_by_hand_shows_no_old_figure(tmp_path):
    model = fit(max_depth=0).split(0, "income", at=35, data=LOANS)
    (path := tmp_path / "tree.yaml").write_text(model.export("yaml").replace("35.0", "50.0"))
    edited = dtviz.load(path)
    shown = [edited.export(name) for name in ("text", "rules", "markdown", "mermaid")]
    for text in (*shown, str(edited.explain({"income": 40}))):
        assert "refit" in text
        assert "%" not in text.replace("%%", "") and "1,500" not in text
    assert "refit" in edited.export("csv") and edited.node(1).probabilities is None
    assert "data_rate" in edited.rules(data=LOANS)
    assert edited.rules()[["rows", "support", "confidence"]].isna().all(axis=None)
    with pytest.warns(dtviz.DtvizWarning, match="refit"):
        shares = edited.predict_proba({"income": 40})
    scope = {}
    exec(edited.export("python"), scope)
    assert list(scope["predict_proba"]({"income": 40}).values()) == shares[0].tolist()
    refitted = edited.refit(LOANS)
    assert_true_of(refitted, LOANS)
    assert (refitted.node(1).rows, refitted.notes) == ((LOANS["income"] <= 50).sum(), [])


def test_the_shell_numbers_every_edit_by_the_tree_as_it_was_read(tmp_path):
    LOANS.to_csv(table := tmp_path / "loans.csv", index=False)
    model = fit(table=table, max_depth=2, category_splits="binary")
    model.save(saved := tmp_path / "tree.yaml")
    flags = ["--split", "2:age=30,50", "--split", "3:grade=A|B", "--prune", 4]
    printed = run("edit", saved, table, *flags, "--grow", 4, "--max-depth", 1).stdout
    expected = model.prune(4).grow(table, node=4, max_depth=1)
    expected = expected.split(3, "grade", [["A"], ["B"]], table)
    assert printed == f"{expected.split(2, 'age', [30, 50], table)}\n"
    assert run("edit", saved, "--prune", 1, "--prune", 4).stdout == f"{model.prune(4).prune(1)}\n"
    assert run("edit", saved, table, "--refit").stdout == f"{model}\n"
    for flags, message in [
        ([table], "Give an edit"),
        (["--refit"], "needs a table"),
        ([table, "--split", "age=3"], "as in 3:age=40"),
        ([table, "--prune", 1, "--split", "2:age"], "Node 2 is below node 1"),
        ([table, "--grow", 0, "--split", "7:age"], "no node 7"),
    ]:
        result = run("edit", saved, *flags)
        assert result.exit_code and message in result.stderr


def typed(**split):
    root = {"split": "age", "at_most": 40, "then": "?", "else": "?"} | split
    return dtviz.load({"dtviz": 2, "target": "status", "tree": root})


def test_rows_that_had_no_answer_count_once_the_edit_gives_them_one():
    model = typed(missing="no_answer")
    for edited in (model.prune(0, LOANS), model.split(0, "age", np.inf, LOANS)):
        assert_true_of(edited, LOANS)
    with pytest.warns(dtviz.DtvizWarning, match=f"Left out {LOANS['age'].isna().sum()} rows"):
        model.refit(LOANS)


def test_a_typed_split_gets_a_branch_for_the_tables_missing_values():
    forced = fit(max_depth=0).split(0, "age", 40, LOANS)
    assert (typed().refit(LOANS).apply(LOANS) == forced.apply(LOANS)).all()


@pytest.mark.parametrize("as_array", [False, True])
def test_an_ignored_column_stays_out_until_it_is_named(as_array):
    y = LOANS["status"] == "bad"
    rows = pd.DataFrame({"x0": LOANS["income"], "x1": y * 1.5})
    if as_array:
        model = dtviz.fit(rows := rows.to_numpy(), y, max_depth=1, ignore="x1")
    else:
        model = dtviz.fit(rows, y, max_depth=0).grow(rows, y, max_depth=1, ignore="x1")
    model = pickle.loads(pickle.dumps(model.refit(rows, y)))
    assert "x1" not in str(model.grow(rows, y, max_depth=1))
    assert "x1" in str(model.grow(rows, y, max_depth=1, features=["x1"]))


def test_the_rare_class_stays_the_event():
    model = fit(max_leaves=3)
    mostly_bad = pd.concat([LOANS[LOANS["status"] == "bad"], LOANS[:30]])
    assert "rate of bad" in str(model.refit(mostly_bad))
    with pytest.warns(dtviz.DtvizWarning, match="also holds 'good.'"):
        edited = model.refit(pd.concat([LOANS, LOANS[:1].assign(status="good.")]))
    assert "rate of bad" in str(edited)


def test_another_event_does_not_reverse_a_constraint():
    model = fit(monotone={"income": "down"}, features=["income"], max_leaves=3)
    for regrown in (
        model.prune(0).grow(LOANS, event="good", max_leaves=3),
        dtviz.load(model.prune(0), event="good").grow(LOANS, max_leaves=3),
    ):
        assert (regrown.apply(LOANS) == model.apply(LOANS)).all()


def test_an_order_can_gain_a_category():
    known = LOANS[LOANS["grade"] != "A"]
    model = fit(table=known, ordered={"grade": GRADES[1:]}, max_depth=0).split(
        0, "grade", "C", known
    )
    edited = model.split(0, "grade", "A", LOANS, ordered={"grade": GRADES})
    assert (edited.node(1).rule, edited.node(1).rows) == ("grade ≤ A", len(LOANS) - len(known))
    with pytest.warns(dtviz.DtvizWarning, match="no branch for .* rows at node 0"):
        model.refit(LOANS, ordered={"grade": GRADES})


def test_what_an_edit_cannot_honour_or_gives_away_is_named():
    model = fit("loss", max_leaves=2, weights="weight")
    with pytest.raises(dtviz.DtvizError, match="Give one as data"):
        model.prune(0, weights="weight")
    assert_true_of(model.refit(LOANS, weights=()), LOANS)
    with pytest.warns(dtviz.DtvizWarning, match="give their values away"):
        model.split(0, "income", LOANS["income"].nlargest(2).min(), LOANS)


def test_a_leaf_with_no_rows_has_no_rate():
    model = fit(max_depth=0).split(0, "income", at=60, data=LOANS)
    with pytest.warns(dtviz.DtvizWarning):
        model = model.refit(LOANS[LOANS["income"] < 50])
    assert model.rules().set_index("node")["rate"].isna().to_dict() == {1: False, 2: True}
    assert str(model).endswith("(0 rows)") and "no rows" in model.export("svg")


def test_an_edit_writes_a_query(tmp_path):
    fit(max_depth=2).save(saved := tmp_path / "tree.yaml")
    result = run("edit", saved, "--prune", 1, "--to", "sql", "--table", "loans")
    assert "FROM `loans`" in result.stdout and not result.stderr
