"""A run of an ordered column's categories reads as a comparison."""

import re
from itertools import product

import pytest

import dtviz
from dtviz.model import Ensemble, Feature
from dtviz.model.build import Node, tree_from_nodes
from tests.pictures.helpers import picture_of

SIZES = ("tiny", "small", "medium", "large", "huge")
BY_HAND = """\
dtviz: 2
features:
  - {name: size, categories: [tiny, small, medium, large, huge], ordered: true}
tree:
  split: size
  branches:
    - {is: [tiny], predict: a}
    - {is: [small, medium], predict: b}
    - {is: [large, huge], predict: c}
"""


def model_of(root, categories=SIZES):
    feature = Feature("size", "category", categories, complete=True, ordered=True)
    return dtviz.Model(Ensemble((feature,), (tree_from_nodes(root, 2),), ("a", "b")))


def halves(low, high, children=None, **fields):
    return Node(children or [Node(label=0), Node(label=1)], feature=0, groups=(low, high), **fields)


def test_runs_read_as_comparisons(tmp_path):
    (tmp_path / "tree.yaml").write_text(BY_HAND)
    model = dtviz.load(tmp_path / "tree.yaml")
    sentences = ["size ≤ tiny", "small ≤ size ≤ medium", "size > medium"]
    assert model.rules()["conditions"].tolist() == sentences
    assert re.findall("── (.*) →", str(model)) == sentences
    answers = [edge.answer[0] for edge in picture_of(model).edges]
    assert answers == ["≤ tiny", "small to medium", "> medium"]


def test_a_rule_merges_runs():
    inner = halves((0, 1, 2), (3, 4))
    model = model_of(halves((0, 1), (2, 3, 4), [Node(label=0), inner]))
    assert model.rules()["conditions"].tolist() == [
        "size ≤ small",
        "size = medium",
        "size > medium",
    ]


def test_a_range_quotes_a_category_that_is_a_range_itself():
    model = model_of(halves((1, 2), (0, 3)), ("0", "1 to 4", "5 to 9", "10"))
    assert [edge.answer[0] for edge in picture_of(model).edges] == [
        '"1 to 4" to "5 to 9"',
        "0 or 10",
    ]


def sizes_named(words):
    """Read a sentence as a person would."""
    words = words.removesuffix(" or other")
    if found := re.fullmatch(r"(?:(\w+) ≤ )?size ≤ (\w+)", words):
        return set(SIZES[SIZES.index(found[1] or "tiny") : SIZES.index(found[2]) + 1])
    if found := re.fullmatch(r"size > (\w+)", words):
        return set(SIZES[SIZES.index(found[1]) + 1 :])
    listed = set(re.findall(r"\w+", words)) & set(SIZES)
    return set(SIZES) - listed if " is not " in words else listed


@pytest.mark.parametrize("fields", [{}, {"other": 0}, {"other": 1}])
def test_the_words_name_exactly_the_categories_that_take_the_branch(fields):
    for sides in product((0, 1, None), repeat=len(SIZES)):
        groups = [tuple(code for code in range(5) if sides[code] == side) for side in (0, 1)]
        if all(groups):
            model = model_of(halves(*groups, label=0, **fields))
            ends = model.apply({"size": SIZES})
            for node in 1, 2:
                taken = {size for size, end in zip(SIZES, ends, strict=True) if end == node}
                assert sizes_named(model.node(node).rule) == taken
