"""Small models, and ways to read a picture back."""

import subprocess
from xml.etree import ElementTree

import pandas as pd

import dtviz
from dtviz.model import Ensemble, Feature
from dtviz.model.build import Node, tree_from_nodes
from dtviz.options.pictures import PictureOptions
from dtviz.writers.diagram.describing import describe
from tests.support import EXAMPLES, need_program

PENGUINS = EXAMPLES / "penguins.csv"
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    "R&D", "<none>", "<18", 'size 5"', "ends\\", "\\N \\G \\l \\n", "09:30", "&amp; &#65;",
    "]", "a--b",
    "<b>x</b>", "it's", "{a|b}", "two  spaces", "T 1 2 -x", "天気", "晴れ", "날씨", "дождь", "żółć",
    "`a` *b* _c_", "$$x$$", "fa:fa-car", "#35;", "%% end", "\\\\", "a\\\\\\b",
]  # fmt: skip


def fit(target="y", **columns):
    return dtviz.fit(pd.DataFrame(columns), target=target)


def leaf(*counts):
    total = sum(counts)
    return Node(value=[count / total for count in counts], counts=counts, rows=total)


def split(children, **fields):
    node = leaf(*map(sum, zip(*(child.counts for child in children), strict=True)))
    return Node(children, feature=0, value=node.value, counts=node.counts, rows=node.rows, **fields)


def model_of(root, feature, classes=("no", "yes"), **fields):
    tree = tree_from_nodes(root, len(classes))
    return dtviz.Model(Ensemble((feature,), (tree,), classes, "y", **fields))


def stump(low=(5, 0), high=(0, 5), classes=("no", "yes"), name="x", **fields):
    root = split([leaf(*low), leaf(*high)], threshold=0.5)
    return model_of(root, Feature(name), classes, **fields)


def fan(categories, groups=None, name="x"):
    """One split on a category, in which later branches have more rows."""
    groups = groups or [(code,) for code in range(len(categories))]
    leaves = [leaf(way + 1, 0) if way % 2 else leaf(0, way + 1) for way in range(len(groups))]
    return model_of(split(leaves, groups=tuple(groups)), Feature(name, "category", categories))


def picture_of(model, **options):
    return describe(getattr(model, "ensemble", model), PictureOptions(**options))


def words(card):
    return [*card.heading, *card.strong, *card.details]


def texts(svg, tag="text"):
    return [element.text or "" for element in ElementTree.fromstring(svg).iter(SVG + tag)]


def stock_dot(source, format="svg"):
    command = [need_program("dot"), f"-T{format}"]
    result = subprocess.run(command, input=source.encode(), capture_output=True, check=True)
    assert not result.stderr
    return result.stdout
