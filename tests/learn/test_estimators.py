import subprocess
import sys

import pandas as pd
import pytest

import dtviz
from tests.support import EXAMPLES, need_module

need_module("sklearn")


@pytest.fixture
def penguins():
    frame = pd.read_csv(EXAMPLES / "penguins.csv")
    return frame, frame.pop("species")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "check", "options"),
    [
        # An unpruned tree isolates even weightless rows. The check limits scikit-learn's own too.
        ("TreeClassifier", "check_class_weight_classifiers", {"min_samples_leaf": 20}),
        # The default least leaf counts rows, so a row of weight 5 is not five rows.
        ("TreeRegressor", "check_sample_weight_equivalence_on_dense_data", {"min_samples_leaf": 1}),
    ],
)
def test_check_estimator(name, check, options):
    """Each estimator passes all checks but one by default, and that one with another least leaf."""
    from sklearn.utils import estimator_checks

    kind = getattr(dtviz, name)
    results = estimator_checks.check_estimator(kind(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == [check]
    getattr(estimator_checks, check)(name, kind(**options))


def test_text_columns_in_a_pipeline_and_a_search(penguins):
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.pipeline import Pipeline

    pipeline = Pipeline([("tree", dtviz.TreeClassifier())])
    search = GridSearchCV(pipeline, {"tree__max_depth": [1, 3]}, cv=3).fit(*penguins)
    assert search.best_params_ == {"tree__max_depth": 3}
    assert search.best_estimator_[-1].model_.classes == ["Adelie", "Chinstrap", "Gentoo"]
    frame = penguins[0].assign(species=penguins[1]).dropna().sample(frac=1, random_state=0)
    mass = frame.pop("body_mass_g")
    assert cross_val_score(dtviz.TreeRegressor(max_depth=3), frame, mass, cv=3).mean() > 0.75


def test_an_estimator_builds_the_same_tree_as_fit(penguins):
    frame, species = penguins
    frame.insert(0, "id", range(len(frame)))
    options = {"max_depth": 3, "class_weights": {"Chinstrap": 4}}
    estimator = dtviz.TreeClassifier(**options).fit(frame, species)
    model = dtviz.fit(frame, species, **options)
    assert estimator.model_.export("json") == model.export("json")
    assert (estimator.predict_proba(frame) == model.predict_proba(frame)).all()
    importances = dict(zip(frame, estimator.feature_importances_, strict=True))
    assert importances == {name: model.importances.get(name, 0) for name in frame}


def test_without_scikit_learn_only_the_estimators_are_missing():
    code = (
        "import sys; sys.modules['sklearn'] = None; import dtviz;"
        "print(dtviz.fit({'x': [1, 2]}, ['a', 'b']).n_leaves); dtviz.TreeClassifier"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "2\n"
    assert "pip install scikit-learn" in result.stderr


def test_class_weights_go_by_label_not_position():
    for weights in ({1: 5}, pd.Series({1: 5})):
        fitted = dtviz.TreeClassifier(class_weights=weights).fit([[0]] * 3, [1, 2, 2])
        assert fitted.predict([[0]]) == [1]


def test_an_array_has_the_frames_order_whatever_the_order_of_features(penguins):
    frame, species = penguins[0][["bill_length_mm", "body_mass_g"]], penguins[1]
    estimator = dtviz.TreeClassifier(features=list(frame)[::-1]).fit(frame, species)
    with pytest.warns(UserWarning, match="feature names"):
        assert (estimator.predict(frame.to_numpy()) == estimator.predict(frame)).all()
    assert estimator.feature_importances_[0] == estimator.model_.importances["bill_length_mm"]


@pytest.mark.parametrize(
    ("name", "target"), [("TreeClassifier", "island"), ("TreeRegressor", "year")]
)
def test_the_targets_own_column_is_no_feature(name, target, penguins):
    frame = penguins[0]
    for y in (frame[target], frame[target].values):
        estimator = getattr(dtviz, name)(max_depth=2).fit(frame, y)
        assert target not in estimator.model_.features
        assert estimator.score(frame, y) < 0.9
    assert f"copies of the target: {target}" in str(estimator.model_.report)


def test_a_feature_that_equals_only_the_positions_of_the_classes_is_kept():
    frame = pd.DataFrame({"other": [5.5] * 8, "flag": [0, 1] * 4})
    assert dtviz.TreeClassifier().fit(frame, ["no", "yes"] * 4).model_.n_leaves == 2


def test_classes_are_kept_as_given_but_near_twins_are_pointed_out():
    rows, labels = [[0], [1], [2], [3]], ["Y", "y", "NA", "N"]
    with pytest.warns(dtviz.DtvizWarning, match="'Y', 'y', some differ only in letter case"):
        assert dtviz.TreeClassifier().fit(rows, labels).predict(rows).tolist() == labels


def test_the_model_of_an_estimator_rates_splits_with_its_class_weights(penguins):
    frame, species = penguins
    options = {"max_depth": 1, "class_weights": {"Chinstrap": 4}}
    gains = dtviz.TreeClassifier(**options).fit(frame, species).model_.gains(frame, species)
    assert gains["gain"].tolist() == dtviz.gains(frame, species, **options)["gain"].tolist()
