"""Check the options that pick a part of a model: `tree`, `root` and `depth`."""

from numbers import Integral

from dtviz.errors import DtvizError
from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import Tree


def check_whole(option: str, value: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"{least} or more" if most is None else f"from {least} to {most:,}"
    raise DtvizError(f"{option} must be a whole number, {allowed}, not {value!r}.")


def pick_tree(model: Ensemble, tree: int | None) -> Tree:
    """A member of the ensemble, counting from 0; by default the first."""
    return model.trees[chosen_trees(model, tree)[0]]


def check_node(tree: Tree, node: int | None, option: str = "root") -> int:
    """A node's number; by default the root's."""
    return 0 if node is None else check_whole(option, node, 0, tree.n_nodes - 1)


def chosen_trees(model: Ensemble, tree: int | None) -> range:
    """The number of one member, or by default of all."""
    if tree is None:
        return range(len(model.trees))
    return range(check_whole("tree", tree, 0, len(model.trees) - 1), tree + 1)
