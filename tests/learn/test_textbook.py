"""The known answers for the teaching tables in examples/."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dtviz
from dtviz.model import LEAF
from tests.support import EXAMPLES

GAUSSIANS, CARS, MOONS = (EXAMPLES / f"{name}.csv" for name in ("gaussians", "cars10", "moons"))
WATERMELON = EXAMPLES / "watermelon.csv"


def node_at(model, *categories):
    tree, node = model.ensemble.trees[0], 0
    for category in categories:
        code = model.ensemble.features[tree.feature[node]].categories.index(category)
        node = tree.children[node][tree.groups[node].index((code,))]
    return node


def asks(model, *categories):
    return model.features[model.ensemble.trees[0].feature[node_at(model, *categories)]]


def leaves_under(model, *categories):
    tree, node = model.ensemble.trees[0], node_at(model, *categories)
    return [
        {label: count for label, count in zip(model.classes, tree.counts[i], strict=True) if count}
        for i in range(node, node + tree.sizes[node])
        if tree.feature[i] == LEAF
    ]


def test_gaussians():
    model = dtviz.fit(GAUSSIANS, "klasa")
    tree = model.ensemble.trees[0]
    splits = tree.feature != LEAF
    assert [model.features[i] for i in tree.feature[splits]] == list("xyxxxy")
    known = [1.728, 1.262, 0.977, 1.28, 0.925, -0.701]
    assert tree.threshold[splits] == approx(known, abs=5.01e-4)
    assert tree.threshold[0] == 1.728
    leaves = [[25, 0], [0, 1], [3, 0], [0, 3], [1, 0], [1, 0], [0, 16]]
    assert tree.counts[~splits].tolist() == leaves
    scores = model.score(GAUSSIANS)
    assert (scores.precision, scores.recall, scores.f1) == (1, 1, 1)


def test_gaussians_cross_validated():
    scores = dtviz.cross_validate(GAUSSIANS, "klasa", folds=5, repeats=5)
    assert scores.accuracy == approx(0.88, abs=0.025)
    assert len(scores.fold_scores) == 25


def test_cars():
    expected = [0.27333, 0.04, 0.10667, 0.30667, 0.15, 0.29]
    assert dtviz.gains(CARS, "class")["gain"].round(5).tolist() == expected
    model = dtviz.fit(CARS, "class")
    assert [asks(model), asks(model, "4"), asks(model, "more")] == ["persons", "doors", "lug_boot"]
    assert leaves_under(model, "2") == [{"unacc": 4}]
    assert len(leaves_under(model, "4")) == len(leaves_under(model, "more")) == 3


def test_watermelon_gains():
    gains = dtviz.gains(WATERMELON, "类别", criterion="entropy").set_index("column")
    assert gains.attrs["impurity"] == approx(0.9975, abs=5e-5)
    assert list(gains.index) == ["色泽", "根蒂", "敲声", "纹理", "脐部", "触感", "密度", "含糖率"]
    expected = [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060, 0.2624, 0.3493]
    assert gains["gain"].round(4).tolist() == expected
    assert gains["threshold"].dropna().tolist() == [0.3815, 0.126]


def test_watermelon():
    model = dtviz.fit(WATERMELON, "类别", criterion="entropy")
    assert [asks(model), asks(model, "清晰"), asks(model, "稍糊")] == ["纹理", "密度", "触感"]
    assert model.ensemble.trees[0].threshold[node_at(model, "清晰")] == 0.3815
    assert leaves_under(model, "清晰") == [{"坏瓜": 2}, {"好瓜": 7}]
    assert leaves_under(model, "稍糊", "硬滑") == [{"坏瓜": 4}]
    assert leaves_under(model, "稍糊", "软粘") == [{"好瓜": 1}]
    assert leaves_under(model, "模糊") == [{"坏瓜": 3}]
    tied = model.gains(WATERMELON, node=node_at(model, "稍糊")).set_index("column")["gain"]
    assert tied["触感"] == approx(tied["密度"])


def test_watermelon_without_numbers():
    model = dtviz.fit(WATERMELON, "类别", criterion="entropy", ignore=["密度", "含糖率"])
    path = ["清晰", "稍蜷", "乌黑"]
    assert [asks(model, *path[:n]) for n in range(4)] == ["纹理", "根蒂", "色泽", "触感"]
    gains = model.gains(WATERMELON, node=node_at(model, "清晰"))
    assert (gains["gain"].round(4) == 0.4581).sum() == 3
    row = {"纹理": "清晰", "根蒂": "稍蜷", "色泽": "浅白", "触感": "软粘"}
    assert model.predict(row).tolist() == ["好瓜"]


def test_gain_ratio_is_the_gain_over_the_entropy_of_the_branch_sizes():
    options = {"criterion": "gain_ratio"}
    gains = dtviz.gains(WATERMELON, "类别", **options).set_index("column")
    frame = pd.read_csv(WATERMELON)
    assert gains.loc["色泽", "gain_ratio"] == approx(0.1081 / 1.580, abs=1e-4)
    sweet = Counter(frame["含糖率"] <= 0.126)
    assert gains.loc["含糖率", "gain_ratio"] == approx(0.3493 / dtviz.entropy(sweet), abs=1e-4)
    assert asks(dtviz.fit(WATERMELON, "类别", **options)) == gains["gain_ratio"].idxmax()


def test_moons():
    assert dtviz.fit(MOONS, "moon", prune="none").score(MOONS).accuracy == 1
    assert dtviz.fit(MOONS, "moon", max_depth=3).score(MOONS).accuracy == 0.884


def test_single_values():
    counts = [[3, 1], [4, 2], [2, 2, 2], np.array([6, 4, 3])]
    assert [round(dtviz.gini(each), 5) for each in counts] == [0.375, 0.44444, 0.66667, 0.63905]
    assert round(dtviz.entropy([2, 3]), 5) == 0.97095
    unweighted = {"criterion": "gini", "weighted": False}
    three, two = [[6, 2, 1], [0, 2, 0], [0, 0, 2]], [[6, 4, 0], [0, 0, 3]]
    assert round(dtviz.information_gain([6, 4, 3], three, **unweighted), 5) == 0.14523
    assert round(dtviz.information_gain([6, 4, 3], two, **unweighted), 5) == 0.15905
    assert round(dtviz.information_gain([8, 9], [[7, 2], [1, 4], [0, 3]]), 4) == 0.3806


@pytest.mark.parametrize("counts", [[], [0, 0], [-1, 2], ["a", "b"], 3, [[1, 2]], [np.nan]])
def test_measures_refuse_what_is_not_counts(counts):
    with pytest.raises(dtviz.DtvizError, match="count"):
        dtviz.gini(counts)
