"""What is shown is what is computed: a row goes where the printed words say."""

import html
import random
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest

import dtviz
from dtviz.model import Ensemble, Feature, predict
from dtviz.model.build import Node, tree_from_nodes
from dtviz.model.features import date_seconds, time_seconds
from dtviz.model.precision import ZERO_BAND
from tests.model.literal import NeedsSurrogate, Reader
from tests.random_models import random_model
from tests.support import EXAMPLES, need_module


def encoded(feature, value):
    if value is None or value in feature.missing_values:
        return np.nan
    if feature.kind == "category":
        return feature.categories.index(value) if value in feature.categories else -1
    if feature.kind == "number":
        return value
    return date_seconds(value) if feature.kind == "date" else time_seconds(value)


def printed_rows(features, printed, n_rows):
    """Rows whose numbers are all printed ones."""
    rng, columns = random.Random(0), {}
    for feature in features:
        spare = {"number": 1.0, "date": datetime(2000, 1, 1), "time": time(9), "category": "new"}
        choices = [*sorted(printed.get(feature.name, ())), *feature.categories] * 4
        if not any(isinstance(category, bool) for category in feature.categories):
            choices.append(spare[feature.kind])
        choices += [] if feature.complete else [None, *feature.missing_numbers]
        columns[feature.name] = rng.choices(choices, k=n_rows)
    return pd.DataFrame(columns, dtype=object).to_dict("records")


def check_words(model, more_rows=(), n_rows=150):
    """A row meets the rule and the path of the leaf where it ends, and no other's."""
    features = model.ensemble.features
    reader = Reader(
        {f.name: f.categories for f in features}, {f.name: f.missing_values for f in features}
    )
    forms = []
    for tree in range(model.n_trees):
        leaves = model.rules(tree)["node"].tolist()
        if len(leaves) > 1:
            rules = reader.rules(model.export("rules", tree=tree))
            outline = reader.outline(model.export("text", tree=tree, node_ids=True))
            assert list(outline) == sorted(leaves)
            forms += [(tree, dict(zip(leaves, rules, strict=True))), (tree, outline)]
    rows = [*printed_rows(features, reader.printed, n_rows), *more_rows]
    matrix = np.array([[encoded(f, row[f.name]) for f in features] for row in rows])
    ends = predict.end_nodes(model.ensemble, matrix)
    n_checked = 0
    for tree, tests in forms:
        for row, end in zip(rows, ends[:, tree].tolist(), strict=True):
            with suppress(NeedsSurrogate):
                met = [node for node, test in tests.items() if test(row)]
                assert met == ([end] if end in tests else []), row
                n_checked += 1
    assert n_checked > len(rows) * len(forms) / 2


@pytest.mark.parametrize("seed", range(40))
def test_random_models(seed):
    options = {"awkward": seed % 2 == 0, "trained": seed % 3 == 0, "blanks": seed % 5 == 0}
    model = random_model(seed, depth=3, n_trees=1 + seed % 2, **options)
    check_words(dtviz.Model(replace(model, source="A library") if seed % 4 < 2 else model))


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "tenths": rng.normal(3, 2, 300).round(1),
            "ratio": rng.integers(0, 9, 300) / rng.integers(1, 10, 300),
            "price": rng.uniform(1e4, 9e5, 300).round(2),
            "count": rng.poisson(2, 300) - 1.0,
            "small": rng.integers(1, 999, 300) / 1e6,
        }
    )
    return table, rng.normal(size=300)


def test_built_models(numbers):
    table, target = numbers
    table = table.assign(long=np.random.default_rng(1).normal(size=300))
    check_words(dtviz.fit(table, target, max_leaves=40, prune="none"), table.to_dict("records"))
    check_words(dtviz.fit(EXAMPLES / "penguins.csv", "species", prune="none"))


def library_model(name):
    few = {"n_estimators": 3, "max_depth": 4, "n_jobs": 1, "random_state": 0}
    if name == "forest":
        return need_module("sklearn.ensemble").RandomForestRegressor(**few)
    if name == "histogram":
        return need_module("sklearn.ensemble").HistGradientBoostingRegressor(max_iter=3)
    if name == "xgboost":
        return need_module("xgboost").XGBRegressor(**few)
    return need_module("lightgbm").LGBMRegressor(verbose=-1, min_child_samples=3, **few)


@pytest.mark.parametrize("variant", ["float64", "float32", "scaled"])
@pytest.mark.parametrize("library", ["forest", "histogram", "xgboost", "lightgbm"])
def test_other_libraries_models(numbers, library, variant):
    table, target = numbers
    source = library_model(library)
    if variant == "scaled":
        scaler = need_module("sklearn.preprocessing").StandardScaler()
        source = need_module("sklearn.pipeline").make_pipeline(scaler, source)
    source.fit(table.astype("float32") if variant == "float32" else table, target)
    model = dtviz.load(source)
    check_words(model, table.to_dict("records"))
    reader = Reader({}, {})
    reader.rules(model.export("rules"))
    long = [x for name in ("tenths", "count") for x in reader.printed[name] if x != round(x, 2)]
    # A scaler's error is relative to the mean, so beside zero it is too large to hide.
    assert not [x for x in long if variant != "scaled" or abs(x) > 1]


@pytest.mark.parametrize("library", ["forest", "histogram", "xgboost", "lightgbm"])
def test_labels_are_true_of_training_values_with_all_their_digits(library):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    model = dtviz.load(library_model(library).fit(table, rng.normal(size=400)))
    check_words(model, table.to_dict("records"))
    assert not re.search(r"[1-9]\d{10}", model.export("rules"))


def staircase(*thresholds, source=None, precision="float64", kind="number", **split):
    node = Node(label=0)
    for threshold in reversed(thresholds):
        node = Node([Node(label=1), node], feature=0, threshold=threshold, **split)
    feature = Feature("x", kind, precision=precision, complete=True)
    return dtviz.Model(Ensemble((feature,), (tree_from_nodes(node, 2),), ("a", "b"), source=source))


LOADED = {"source": "A library"}
SINGLE = LOADED | {"precision": "float32"}


@pytest.mark.parametrize(
    ("threshold", "options", "label"),
    [
        (42.35, {}, "≤ 42.35"),
        (3e-6, {"strict": True}, "< 0.000003"),
        (0.123456789012345, {}, "≤ 0.123456789012345"),
        (1 / 3, {}, "≤ 0.3333333333333333"),
        (1.00390625, {}, "≤ 1.00390625"),
        (42.349999999999994, {}, "< 42.35"),
        (42.349999999999994, {"digits": 4}, "< 42.35"),
        (0.38150000000000006, {}, "≤ 0.3815"),
        (2007.5, {"digits": 4}, "≤ 2007.5"),
        (1.234561, {"digits": 4}, "≤ 1.234561"),
        (0.12345678901234566, {"digits": 4}, "≤ 0.12345678901234566"),
        (0.4999998712345678, LOADED | {"digits": 4}, "< 0.5"),
        (0.12345678901234566, LOADED, "< 0.12345679"),
        (2.4500000000000006, LOADED, "≤ 2.45"),
        (0.800000011920929, LOADED, "≤ 0.8"),
        (16.795000076293949, LOADED, "≤ 16.795"),
        (37.774929500000006, LOADED, "≤ 37.7749295"),
        (ZERO_BAND, LOADED, "≤ 0"),
        (-ZERO_BAND, LOADED, "< 0"),
        (0.0, SINGLE | {"strict": True}, "< 0"),
        (50_000.0, SINGLE | {"strict": True}, "< 50000"),
        (1e6, SINGLE | {"strict": True}, "≤ 999999.96"),  # 999999.99 is 1000000 in float32.
        (26.143750190734863, SINGLE, "≤ 26.14375"),
        (86_400.0, {"kind": "date", "strict": True}, "< 1970-01-02"),
        (0.9999999, {"kind": "date"}, "< 1970-01-01 00:00:01"),
        (30_600.0, {"kind": "time"}, "≤ 08:30"),
    ],
)
def test_labels(threshold, options, label):
    model = staircase(threshold, **options)
    assert model.node(1).rule == f"x {label}"
    check_words(model, n_rows=5)


@pytest.mark.parametrize("options", [{}, LOADED, SINGLE, SINGLE | {"strict": True}, {"digits": 4}])
@pytest.mark.parametrize("start", [2.45, 2 / 3, -7.0, 0.0, 1e-20, 123_456.78, 1e22, 3e38])
def test_thresholds_that_crowd_together(start, options):
    offsets = np.random.default_rng(0).normal(size=12) * np.repeat([2e-7, 4e-16], 6)
    check_words(staircase(*sorted(start + offsets * (start or 1e-30)), **options), n_rows=60)


def test_a_label_is_true_of_short_decimals_and_fractions_beside_it():
    rng = np.random.default_rng(0)
    decimals = [float(f"{x:.6g}") for x in rng.normal(size=60) * 10.0 ** rng.integers(-4, 8, 60)]
    for x in [*decimals, *(rng.integers(1, 40, 60) / rng.choice([3, 6, 7, 9], 60)).tolist()]:
        for options in (SINGLE, SINGLE | {"strict": True}, LOADED):
            threshold = float(np.float32(x * (1 + rng.integers(-1, 2) * 1e-7)))
            model = staircase(threshold, **options)
            (low, _) = Reader({}, {}).rules(model.export("rules"))
            assert low({"x": x}) == (predict.end_nodes(model.ensemble, np.array([[x]])) == 1)


@pytest.mark.parametrize(("values", "x"), [([2006, 2009], 2008), ([42.3, 42.4], 42.35)])
def test_a_built_threshold_is_the_printed_one(values, x):
    check_words(dtviz.fit({"x": values, "y": ["a", "b"]}, "y"), [{"x": x}])


@pytest.mark.parametrize("hint", ["", "digits: 4, "])
def test_a_format_1_threshold_gets_the_sign_that_is_true(tmp_path, hint):
    split = f"split: x, at_most: 42.349999999999994, {hint}then: a, else: b"
    (tmp_path / "old.yaml").write_text(f"dtviz: 1\ntree: {{{split}}}\n")
    model = dtviz.load(tmp_path / "old.yaml")
    assert model.predict({"x": 42.35}).tolist() == ["b"]
    assert model.node(2).rule == "x ≥ 42.35"


def test_the_iris_root_is_strict():
    iris = need_module("sklearn.datasets").load_iris()
    source = need_module("sklearn.tree").DecisionTreeClassifier(max_depth=1)
    model = dtviz.load(source.fit(iris.data[:, 2:3], iris.target))
    assert source.apply([[2.45]]).tolist() == [2]
    assert model.rules()["conditions"].tolist() == ["x0 < 2.45", "x0 ≥ 2.45 or missing"]
    assert "&lt; 2.45" in model.export("svg")


@pytest.mark.parametrize("x", [2 / 3, 0.1234567891234, 31.41592653589793])
def test_xgboost_splits_at_a_training_value_of_which_the_label_is_true(x):
    source = need_module("xgboost").XGBRegressor(n_estimators=1, n_jobs=1)
    model = dtviz.load(source.fit(pd.DataFrame({"x": [0, 0, x, x]}), [0, 0, 9, 9]))
    assert model.apply({"x": x}).tolist() == [2]
    check_words(model, [{"x": x}])


UNCLEAR = [
    *("a or b", "R and D", "a, b", 'size 5"', " a", "a ", "", "missing", "Other", "not x", "or"),
    *("impossible", "anything", "3 more", "(0, 5]", "x = y", "it is", "two\nlines", "a THEN b"),
]


@pytest.mark.parametrize("text", UNCLEAR)
def test_words_that_could_be_misread_are_quoted(text):
    inner = Node([Node(label=0), Node(label=1)], feature=1, threshold=1.5, missing=0)
    root = Node([inner, Node(label=1)], feature=0, groups=((0, 1), (2,)), other=1, missing=0)
    features = Feature("kind", "category", (text, "b", "c", "d")), Feature(text)
    check_words(dtviz.Model(Ensemble(features, (tree_from_nodes(root, 2),), ("a", "b"))), n_rows=60)


def test_only_unclear_words_are_quoted():
    root = Node([Node(label=0), Node(label=1)], feature=0, groups=((0, 1, 2), (3, 4)))
    feature = Feature("length (cm)", "category", ("<18", "O'Hare", "no", "missing", "x, y"))
    model = dtviz.Model(Ensemble((feature,), (tree_from_nodes(root, 2),), ("a", "b")))
    assert model.rules()["conditions"].tolist() == [
        "length (cm) = <18, O'Hare or no",
        'length (cm) = "missing" or "x, y"',
    ]
    assert '"missing" or "x, y"' in html.unescape(model.export("svg"))
    assert 'length (cm) is "x, y"' in str(model.explain({"length (cm)": "x, y"}))


def test_values_that_count_as_missing_are_stated():
    inner = Node([Node(label=0), Node(label=1)], feature=1, groups=((0,), (1,)))
    root = Node([inner, Node(label=1)], feature=0, threshold=3.0)
    features = (
        Feature("age", missing_values=("NA", -999)),
        Feature("job", "category", ("a", "b"), missing_values=("", "N/A", "?", "unknown")),
        Feature("unused", missing_values=(-1,)),
    )
    model = dtviz.Model(Ensemble(features, (tree_from_nodes(root, 2),), ("a", "b")))
    for format in ("text", "rules", "markdown"):
        remarks = [line for line in model.export(format).splitlines() if "as missing" in line]
        assert remarks == ["-999 counts as missing in age.", "unknown counts as missing in job."]
