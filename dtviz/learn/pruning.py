"""Cost-complexity pruning, by a given price per leaf or by cross-validation."""

from dataclasses import dataclass

import numpy as np

from dtviz.jit import Kernels
from dtviz.learn import weakest_links
from dtviz.learn.assembly import as_model
from dtviz.learn.cutting import cut_back
from dtviz.learn.growing import Grower
from dtviz.learn.problem import Problem
from dtviz.learn.workspace import unit_of
from dtviz.model import Tree
from dtviz.model.arrays import Bools, Floats, Ints
from dtviz.model.predict import end_nodes
from dtviz.model.statistics import node_impurities, node_weights

_KERNELS = Kernels(weakest_links, allocates=False)
_PLAIN_SECONDS_PER_NODE = 4e-6
_CELLS_AT_A_TIME = 100_000
_SIMILAR_SIZES = 1.3  # As a ratio of leaves.


@dataclass(frozen=True, eq=False)
class Curve:
    """How good each size of tree is, from one leaf up. Scores are accuracy, or R².

    The pickles of release 0.1.0 name this class and hold its fields, as they do for `Report`.
    """

    measure: str
    leaves: Ints
    training: Floats
    held_out: Floats
    standard_error: Floats
    chosen: int  # A position in these arrays.
    folds: int


def deal_folds(problem: Problem, n_folds: int, repeats: int, seed: int) -> list[Bools]:
    """The rows that each fold holds out. Every class is spread evenly over the folds."""
    random = np.random.default_rng(seed)
    held_out = []
    for _ in range(repeats):
        order = random.permutation(problem.n_rows)
        if problem.classes:
            order = order[np.argsort(problem.targets[order], kind="stable")]
        folds = np.empty(problem.n_rows, np.int32)
        folds[order] = np.arange(problem.n_rows) % n_folds
        held_out += [folds == fold for fold in range(n_folds)]
    return held_out


def prune_at(problem: Problem, tree: Tree, alpha: float) -> Tree:
    """`alpha` is the price of a leaf in mean impurity, as scikit-learn's `ccp_alpha` is."""
    return cut_back(tree, _alphas(tree, _impurity_risks(problem, tree)) <= alpha) if alpha else tree


def _impurity_risks(problem: Problem, tree: Tree) -> Floats:
    impurities, weights = node_impurities(as_model(problem, tree), tree), node_weights(tree)
    assert impurities is not None and weights is not None
    return np.asarray(impurities * (weights / weights[0]))


def _loss_alphas(problem: Problem, tree: Tree) -> Floats:
    """Cross-validation prunes by the loss that it measures. Impurity breaks the many ties."""
    return _alphas(tree, training_losses(problem, tree) + _impurity_risks(problem, tree) / 50)


def _alphas(tree: Tree, risks: Floats) -> Floats:
    """By node: the price per leaf from which its split is pruned."""
    costs = np.maximum(tree.n_children - 1.0, 0)
    alphas, links = np.zeros(tree.n_nodes), np.full(3 * tree.n_nodes, -1)
    arrays = [tree.parent.copy(), _falls(tree, risks), costs, links, alphas]
    kernels = _KERNELS.pick(tree.n_nodes * _PLAIN_SECONDS_PER_NODE)
    kernels.find_alphas(*([each.data for each in arrays] if kernels is weakest_links else arrays))
    # Rounding must neither part equal alphas nor make a useless split seem to gain.
    fractions, exponents = np.frexp(np.where(alphas > risks[0] * 1e-14, alphas, 0))
    return np.asarray(np.ldexp(fractions.round(10), exponents))


def _falls(tree: Tree, totals: Floats) -> Floats:
    """By split: its total less those of its children."""
    below = np.bincount(tree.parent[1:], totals[1:], tree.n_nodes)
    return np.where(tree.n_children > 0, totals - below, 0)


def training_losses(problem: Problem, tree: Tree) -> Floats:
    """By node, as a share of all training weight: the errors or squared errors were it a leaf."""
    weights = node_weights(tree)
    assert weights is not None
    per_row = 1 - tree.value.max(axis=1) if problem.classes else tree.impurity
    return np.asarray(per_row * (weights / weights[0]))


def scores_from(problem: Problem, tree: Tree, losses: Floats) -> Floats:
    """Accuracy or R², from mean losses."""
    return np.asarray(1 - losses / _loss_scale(problem, tree))


def _loss_scale(problem: Problem, tree: Tree) -> float:
    return 1.0 if tree.impurity is None else float(tree.impurity[0]) or 1.0


def _sums_above(alphas: Floats, amounts: Floats, prices: Floats) -> Floats:
    """For each price, the sum of `amounts` over the splits that stay."""
    order = np.argsort(-alphas, kind="stable")
    sums = np.append(0, np.cumsum(amounts[order]))
    return np.asarray(sums[np.searchsorted(-alphas[order], -prices)])


def _held_out_losses(problem: Problem, tree: Tree, rows: Ints, scale: float) -> Floats:
    """By node: how its split changes the weighted sums of the rows' losses and of their squares.

    A last column holds the sums for the root alone.
    """
    model = as_model(problem, tree)
    parts = np.array_split(rows, len(rows) * len(model.features) // _CELLS_AT_A_TIME + 1)
    matrices = (problem.encoded(part, model.used_features) for part in parts)
    nodes = np.concatenate([end_nodes(model, matrix)[:, 0] for matrix in matrices])
    targets = problem.targets[rows]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    answers = tree.value.argmax(axis=1) if problem.classes else tree.value[:, 0]
    changes = np.zeros((2, tree.n_nodes + 1))
    below = None
    while len(nodes):  # Every row climbs to the root and one step more.
        misses = answers[nodes] != targets if problem.classes else answers[nodes] - targets
        losses = np.where(nodes < 0, 0, np.square(misses, dtype=np.float64) / scale)
        if below is not None:
            np.add.at(changes[0], nodes, weights * (below - losses))
            np.add.at(changes[1], nodes, weights * (below * below - losses * losses))
        going = np.flatnonzero(nodes >= 0)
        nodes, targets, weights = tree.parent[nodes[going]], targets[going], weights[going]
        below = losses[going]
    return changes


def _choose_size(
    losses: Floats, errors: Floats, leaves: Ints, n_rows: float, by_classes: bool
) -> int:
    """The best held-out loss, with a handicap for size.

    Twice the leaves must lower the loss by 1.4%, and each leaf must save a part of one row's loss.
    So that a lucky dip far out cannot win, the mean loss of similar sizes sets the largest allowed,
    unless a larger one is better by two standard errors.
    """
    per_leaf = (0.25 if by_classes else max(losses.min(), losses[0] * 1e-12)) / n_rows
    first = np.searchsorted(leaves, leaves / _SIMILAR_SIZES)
    end = np.searchsorted(leaves, leaves * _SIMILAR_SIZES, side="right")
    sums = np.append(0, np.cumsum(losses))
    smoothed = (sums[end] - sums[first]) / (end - first)
    steady, actual = np.array([smoothed, losses]) * leaves**0.02 + per_leaf * leaves
    modest, best = actual[: steady.argmin() + 1].argmin(), actual.argmin()
    return int(best if actual[best] + 2 * errors[best] < actual[modest] else modest)


def prune_by_folds(grower: Grower, folds: list[Bools], n_folds: int) -> tuple[Tree, Curve]:
    problem = grower.problem
    weights = np.ones(1) if problem.weights is None else problem.weights / unit_of(problem.weights)
    scale = 1.0 if problem.classes else unit_of(problem.targets) ** 2

    def try_fold(held_out: Bools) -> tuple[Floats, Floats, Floats]:
        tree = grower.grow(held_out)
        changes = _held_out_losses(problem, tree, np.flatnonzero(held_out), scale)
        alphas = _loss_alphas(problem, tree)
        return alphas[alphas > 0], changes[:, :-1][:, alphas > 0], changes[:, -1]

    trials = [try_fold(held_out) for held_out in folds]
    tree = grower.grow(last=True)
    alphas = _loss_alphas(problem, tree)

    # Each size of the full tree stands for a range of prices, and is tried at the middle of it.
    steps = np.unique(np.append(alphas, 0))[::-1]
    prices = np.append(np.inf, np.sqrt(steps[:-1]) * np.sqrt(steps[1:]))
    sums = np.zeros((2, len(prices)))
    for fold_alphas, changes, at_root in trials:
        for power in range(2):
            sums[power] += at_root[power] + _sums_above(fold_alphas, changes[power], prices)
    total = problem.n_rows if problem.weights is None else problem.weights.sum()
    loss, squares = sums / (total * len(folds) / n_folds)
    n_rows = problem.n_rows if problem.weights is None else weights.sum() ** 2 / (weights @ weights)
    error = np.sqrt(np.maximum(squares - loss * loss, 0) / n_rows)
    leaves = 1 + _sums_above(alphas, np.maximum(tree.n_children - 1, 0), prices).astype(int)
    chosen = _choose_size(loss, error, leaves, n_rows, bool(problem.classes))

    training = training_losses(problem, tree)
    training = training[0] - _sums_above(alphas, _falls(tree, training), prices)
    curve = Curve(
        measure="accuracy" if problem.classes else "R²",
        leaves=leaves,
        training=scores_from(problem, tree, training),
        held_out=scores_from(problem, tree, loss * scale),
        standard_error=error * scale / _loss_scale(problem, tree),
        chosen=chosen,
        folds=n_folds,
    )
    return cut_back(tree, alphas <= prices[chosen]), curve
