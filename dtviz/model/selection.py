"""Check the options that pick a part of a model: `tree`, `root` and `depth`."""

from numbers import Integral

from dtviz.errors import DtvizError, check_whole
from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import Tree


def pick_tree(model: Ensemble, tree: int | None) -> Tree:
    """A member of the ensemble, counting from 0; by default the first."""
    return model.trees[chosen_trees(model, tree)[0]]


def check_node(tree: Tree, node: int | None, option: str = "root") -> int:
    """A node's number; by default the root's."""
    return 0 if node is None else check_whole(option, node, 0, tree.n_nodes - 1)


def check_id(tree: Tree, node: int) -> int:
    """A node's number, which must be given."""
    if isinstance(node, Integral) and not 0 <= node < tree.n_nodes:
        raise DtvizError(
            f"There is no node {node}. The tree's nodes are 0 to {tree.n_nodes - 1:,}; "
            "node_ids shows them in text and pictures."
        )
    return check_whole("node", node)


def chosen_trees(model: Ensemble, tree: int | None) -> range:
    """The number of one member, or by default of all."""
    if tree is None:
        return range(len(model.trees))
    return range(check_whole("tree", tree, 0, len(model.trees) - 1), tree + 1)
