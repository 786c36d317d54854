"""What the reader and the writer of dtviz's own format must agree on. docs/yaml.md describes it."""

import hashlib
from collections.abc import Iterable

import numpy as np

from dtviz.model.tree import NO_ANSWER, STOP, Tree

FORMAT_VERSION = 1
PROBABILITY_SLACK = 0.02  # People and print-outs round.
UNKNOWN = "unknown"
EXIT_WORDS = {STOP: "stop", NO_ANSWER: "no_answer"}
SIDE_WORDS = {0: "then", 1: "else"}


def float_text(number: float) -> str:
    """A finite float for both YAML 1.1 and 1.2. The first wants a point before an exponent."""
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")


def splits_checksum(trees: Iterable[Tree]) -> str:
    """Changes when some row could reach another node, but not with names or predictions.

    Saved files hold this, so what goes into it is part of the format.
    """
    digest = hashlib.sha256()
    for tree in trees:
        is_category = np.isnan(tree.threshold)
        threshold = np.where(is_category, 0.0, tree.threshold) + 0.0
        other = np.where(is_category, tree.other, STOP)
        columns = (tree.parent, tree.feature, threshold, tree.strict, tree.missing, other)
        digest.update(np.array([*columns, tree.zero_missing], "<f8").tobytes())
        numbers = [
            number
            for _, groups in sorted(tree.groups.items())
            for codes in groups
            for number in (len(codes), *codes)
        ]
        digest.update(np.array(numbers, "<i8").tobytes())
    return digest.hexdigest()[:12]
