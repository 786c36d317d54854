"""The sections of LightGBM's text format, checked to be all there."""

import re
from typing import Any, NamedTuple

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Array
from dtviz.readers.boosters import check_fields, expect
from dtviz.readers.strict_json import parse_json

Fields = dict[str, str]

_VERSIONS = ("v2", "v3", "v4")
_HEADER_FIELDS = (
    "tree version num_class num_tree_per_iteration label_index max_feature_idx objective "
    "average_output boost_from_average feature_names monotone_constraints feature_infos "
    "tree_sizes"
)
_TREE_FIELDS = (
    "Tree num_leaves num_cat split_feature split_gain threshold decision_type left_child "
    "right_child leaf_value leaf_weight leaf_count internal_value internal_weight internal_count "
    "cat_boundaries cat_threshold is_linear shrinkage"
)


class Sections(NamedTuple):
    header: Fields
    trees: list[Fields]
    declared_categorical: set[int]
    is_reweighted: bool
    pandas_categories: list[list[Any]]  # For each pandas category column, in the columns' order.


def read_sections(text: str) -> Sections:
    if text.lstrip().startswith("{"):
        raise DtvizError(
            "This is LightGBM's JSON dump. Call save_model('model.txt') instead of dump_model."
        )
    text = re.sub(r"[ \t]*\r\n?", "\n", text) if "\r" in text else text
    end = re.search(r"\n(end of trees|feature[ _]importances:) *\n", text)
    if end is None:
        raise DtvizError("The LightGBM file is cut short: its trees do not end. Save it again.")
    header, *trees = map(_fields, re.split(r"\n(?=Tree=)", text[: end.start()]))
    if header.get("version", "v2") not in _VERSIONS:
        raise DtvizError(f"LightGBM's format {header['version']} is not one that dtviz knows.")
    check_fields(header, _HEADER_FIELDS, "LightGBM")
    for index, tree in enumerate(trees):
        if tree.get("is_linear", "0") != "0":
            raise DtvizError(
                "This model has linear leaves (linear_tree), and a dtviz leaf holds a constant."
            )
        check_fields(tree, _TREE_FIELDS, "LightGBM")
        expect(tree["Tree"] == str(index), f"tree {index} is missing")
    if "tree_sizes" in header:
        expect(len(header["tree_sizes"].split()) == len(trees), "trees are missing")

    tail, has_pandas, pandas_text = text[end.start() :].partition("\npandas_categorical:")
    is_whole = has_pandas or tail.rstrip().endswith("\nend of parameters")
    expect(is_whole or _ends_as_old_files_do(header, trees, tail), "its last lines are missing")
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\] *$", tail, re.MULTILINE)
    return Sections(
        header,
        trees,
        set(map(int, declared[1].split(","))) if declared else set(),
        re.search(r"\[(is_unbalance: 1\]|scale_pos_weight: (?!1\]))", tail) is not None,
        (parse_json(pandas_text) if has_pandas else None) or [],
    )


def numbers(fields: Fields, name: str, count: int, dtype: type = np.float64) -> Array:
    array: Array = np.array(fields[name].split() if count else [], dtype)
    expect(len(array) == count, f"a tree has {len(array)} entries for {name}, not {count}")
    return array


def _fields(block: str) -> Fields:
    fields = {}
    for line in filter(str.strip, block.split("\n")):
        key, _, value = line.partition("=")
        if (key := key.strip()) in fields:
            raise DtvizError(f"The key {key!r} is given twice in one section. Remove one.")
        fields[key] = value.strip(" \t")
    return fields


def _ends_as_old_files_do(header: Fields, trees: list[Fields], tail: str) -> bool:
    """Old files end with each feature's count of splits, so those must add up to all splits."""
    if header.get("version", "v2") != "v2":
        return False
    lines = tail.partition("importances:")[2].split()
    counts = [line.rpartition("=")[2] for line in lines]
    n_splits = sum(int(tree["num_leaves"]) - 1 for tree in trees)
    return all(map(str.isdecimal, counts)) and sum(map(int, counts)) == n_splits
