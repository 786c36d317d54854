"""The picture of one tree of an ensemble."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import dtviz
from dtviz.writers.colors import PALETTE
from tests.pictures.helpers import picture_of, stump, texts
from tests.support import need_module

CATEGORIES = ["partner", "support"]


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "senior": rng.integers(2, size=900),
            "calls": rng.poisson(1, 900),
            "partner": rng.choice(["No", "Yes"], 900),
            "support": rng.choice(["No", "Yes", "No service"], 900),
        }
    )
    risk = 0.3 * table["senior"] + 0.15 * (table[CATEGORIES] == "No").sum(axis=1)
    return table, (rng.random(900) < 0.5 * risk + 0.06 * table["calls"]).astype(int)


def booster(library, **options):
    if library == "lightgbm":
        return need_module(library).LGBMClassifier(n_estimators=6, n_jobs=1, verbose=-1)
    if library == "xgboost":
        return need_module(library).XGBClassifier(n_estimators=6, n_jobs=1, enable_categorical=True)
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return need_module(library).CatBoostClassifier(iterations=6, depth=4, **quiet, **options)


@pytest.fixture(scope="module", params=["lightgbm", "xgboost", "catboost"])
def library(request):
    return request.param


@pytest.fixture(scope="module", params=["native", "one-hot"])
def fitted(request, library, customers):
    """The source, the table as it takes it, and the model."""
    table, churn = customers
    if request.param == "one-hot":
        encoder = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
        columns = make_column_transformer((encoder, CATEGORIES), remainder="passthrough")
        source = make_pipeline(columns, booster(library)).fit(table, churn)
        return source, table, dtviz.load(source, event=1)
    table = table.astype(dict.fromkeys(CATEGORIES, "category"))
    source = booster(library, cat_features=CATEGORIES, one_hot_max_size=3).fit(table, churn)
    names = {"category_names": table} if library == "catboost" else {}
    return source, table, dtviz.load(source, event=1, **names)


def answers_by_column(model, **options):
    answers = {}
    for tree in range(model.n_trees):
        picture = picture_of(model, tree=tree, fold=False, **options)
        for parent, edge in zip(picture.parents[1:], picture.edges, strict=True):
            answers.setdefault(picture.cards[parent].heading[0], set()).add(" ".join(edge.answer))
    return answers


def test_the_first_tree_has_both_colours(fitted):
    model = fitted[2]
    picture = picture_of(model, fold=False)
    borders = [bytes.fromhex(c.style.border[1:]) for c in picture.cards if c.kind == "leaf"]
    assert {red > blue for red, _, blue in borders if red != blue} == {True, False}
    assert picture.legend[0].colors[-1] == PALETTE[0]


def test_flags_and_categories_read_by_their_values(fitted):
    answers = answers_by_column(fitted[2])
    assert answers["senior"] == {"0", "1"} and answers["partner"] == {"No", "Yes"}
    assert all(answer[0] in "<≤>≥" for answer in answers["calls"])
    assert not any(answer.startswith("not") for answer in answers["support"])


def test_a_row_lights_the_edges_that_name_its_values(fitted):
    _, table, model = fitted
    for _, row in table.drop_duplicates(["senior", *CATEGORIES]).iterrows():
        picture = picture_of(model, highlight=row.to_dict(), tree=1)
        for position in picture.highlighted - {0}:
            column = picture.cards[picture.parents[position]].heading[0]
            named = " ".join(picture.edges[position - 1].answer).split(" or ")
            assert column == "calls" or str(row[column]) in named


def test_a_flag_is_explained_and_a_table_can_show_that_it_is_none(fitted):
    _, table, model = fitted
    notes = [note for tree in range(6) for note in picture_of(model, tree=tree).notes]
    assert any(note.startswith("In senior, 0 stands for") for note in notes)
    options = {"data": table.assign(senior=table["senior"] * 3), "data_target": [0, 1] * 450}
    assert all(answer[0] in "<≤>≥" for answer in answers_by_column(model, **options)["senior"])


def test_highlight_states_the_answer_of_the_whole_model(fitted):
    source, table, model = fitted
    chances = source.predict_proba(table)[:, 1]
    row = np.abs(chances - 0.3).argmin()
    assert picture_of(model, highlight=table.iloc[[row]]).callouts == [
        "For this row, the whole model predicts class 0, "
        f"and gives class 1 a probability of {chances[row]:.0%}."
    ]


def test_a_row_needs_only_the_columns_of_the_tree_in_view(customers):
    table, churn = customers
    source = need_module("lightgbm").LGBMRegressor(num_leaves=2, n_jobs=1, verbose=-1)
    model = dtviz.load(source.fit(table[["senior", "calls"]], churn))
    row = {"senior": 1, "calls": 2}
    (answer,) = picture_of(model, highlight=row).callouts
    assert answer.endswith(f"predicts {source.predict(pd.DataFrame([row]))[0]:.4g}.")
    (answer,) = picture_of(model, highlight={model.node(0).column: 1}).callouts
    assert answer.startswith("The whole model cannot answer for this row.")


def test_a_models_notes_stand_out():
    model = dtviz.Model(replace(stump().ensemble, notes=("An approximation.",)))
    svg = model.export("svg")
    assert texts(svg)[:2] == ["Predicting y", "An approximation."] and 'class="callout"' in svg
    assert "<B>An approximation.</B>" in model.export("dot")
    assert "<b>An approximation.</b>" in model.export("mermaid")
