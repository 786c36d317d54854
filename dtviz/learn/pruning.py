"""Cost-complexity pruning, at a given alpha or by cross-validation.

Alpha is the penalty per leaf. A split's own alpha is the least at which it is pruned.
"""

from dataclasses import dataclass

import numpy as np

from dtviz.jit import Kernels
from dtviz.learn import tuning, weakest_links
from dtviz.learn.assembly import as_model
from dtviz.learn.collapsing import collapse
from dtviz.learn.dataset import Dataset
from dtviz.learn.growing import Grower
from dtviz.learn.workspace import power_of_two_scale
from dtviz.model import Tree
from dtviz.model.arrays import Bools, Floats, Ints
from dtviz.model.predict import end_nodes
from dtviz.model.statistics import node_impurities, node_weights

_KERNELS = Kernels(weakest_links, allocates=False)
_PLAIN_SECONDS_PER_NODE = 4e-6
_CELLS_AT_A_TIME = 100_000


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


def stratified_folds(dataset: Dataset, n_folds: int, repeats: int, seed: int) -> list[Bools]:
    """The rows that each fold holds out. Every class is spread evenly over the folds."""
    random = np.random.default_rng(seed)
    held_out = []
    for _ in range(repeats):
        order = random.permutation(dataset.n_rows)
        if dataset.classes:
            order = order[np.argsort(dataset.targets[order], kind="stable")]
        folds = np.empty(dataset.n_rows, np.int32)
        folds[order] = np.arange(dataset.n_rows) % n_folds
        held_out += [folds == fold for fold in range(n_folds)]
    return held_out


def prune_at(dataset: Dataset, tree: Tree, alpha: float) -> Tree:
    """`alpha` is in units of mean impurity, as scikit-learn's `ccp_alpha` is."""
    return collapse(tree, _alphas(tree, _impurity_risks(dataset, tree)) <= alpha) if alpha else tree


def _impurity_risks(dataset: Dataset, tree: Tree) -> Floats:
    impurities, weights = node_impurities(as_model(dataset, tree), tree), node_weights(tree)
    assert impurities is not None and weights is not None
    return np.asarray(impurities * (weights / weights[0]))


def _loss_alphas(dataset: Dataset, tree: Tree) -> Floats:
    """Cross-validation prunes by the loss that it measures. Impurity breaks the many ties."""
    tie_breaker = tuning.IMPURITY_SHARE_OF_RISK * _impurity_risks(dataset, tree)
    return _alphas(tree, training_losses(dataset, tree) + tie_breaker)


def _alphas(tree: Tree, risks: Floats) -> Floats:
    """By node: the alpha of its split, given each node's risk as a leaf."""
    added_leaves = np.maximum(tree.n_children - 1.0, 0)
    alphas, links = np.zeros(tree.n_nodes), np.full(3 * tree.n_nodes, -1)
    arrays = [tree.parent.copy(), _risk_reduction(tree, risks), added_leaves, links, alphas]
    kernels = _KERNELS.pick(tree.n_nodes * _PLAIN_SECONDS_PER_NODE)
    kernels.find_alphas(*([each.data for each in arrays] if kernels is weakest_links else arrays))
    # Rounding must neither separate equal alphas nor make a useless split seem to gain.
    fractions, exponents = np.frexp(np.where(alphas > risks[0] * 1e-14, alphas, 0))
    return np.asarray(np.ldexp(fractions.round(10), exponents))


def _risk_reduction(tree: Tree, risks: Floats) -> Floats:
    """By split: its risk less those of its children."""
    below = np.bincount(tree.parent[1:], risks[1:], tree.n_nodes)
    return np.where(tree.n_children > 0, risks - below, 0)


def training_losses(dataset: Dataset, tree: Tree) -> Floats:
    """By node: its errors or squared errors as a leaf, divided by all the training weight."""
    weights = node_weights(tree)
    assert weights is not None
    per_row = 1 - tree.value.max(axis=1) if dataset.classes else tree.impurity
    return np.asarray(per_row * (weights / weights[0]))


def scores_from(dataset: Dataset, tree: Tree, losses: Floats) -> Floats:
    """Accuracy or R², from mean losses."""
    return np.asarray(1 - losses / _loss_scale(dataset, tree))


def _loss_scale(dataset: Dataset, tree: Tree) -> float:
    return 1.0 if tree.impurity is None else float(tree.impurity[0]) or 1.0


def _sum_over_kept(alphas: Floats, amounts: Floats, candidates: Floats) -> Floats:
    """For each candidate alpha, the sum of `amounts` over the splits that it does not prune."""
    order = np.argsort(-alphas, kind="stable")
    sums = np.append(0, np.cumsum(amounts[order]))
    return np.asarray(sums[np.searchsorted(-alphas[order], -candidates)])


def _held_out_losses(dataset: Dataset, tree: Tree, rows: Ints, scale: float) -> Floats:
    """A 2 × (nodes + 1) array of weighted sums over the held-out `rows`.

    In the first row, entry i is how keeping the split of node i changes the loss, and the last
    entry is the loss of the unsplit root. The second row is the same for squared losses.
    """
    model = as_model(dataset, tree)
    parts = np.array_split(rows, len(rows) * len(model.features) // _CELLS_AT_A_TIME + 1)
    matrices = (dataset.encoded(part, model.used_features) for part in parts)
    nodes = np.concatenate([end_nodes(model, matrix)[:, 0] for matrix in matrices])
    targets = dataset.targets[rows]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    answers = tree.value.argmax(axis=1) if dataset.classes else tree.value[:, 0]
    changes = np.zeros((2, tree.n_nodes + 1))
    below = None
    while len(nodes):  # Rows climb to the root, and then to its parent -1, the last column.
        misses = answers[nodes] != targets if dataset.classes else answers[nodes] - targets
        losses = np.where(nodes < 0, 0, np.square(misses, dtype=np.float64) / scale)
        if below is not None:
            np.add.at(changes[0], nodes, weights * (below - losses))
            np.add.at(changes[1], nodes, weights * (below * below - losses * losses))
        going = np.flatnonzero(nodes >= 0)
        nodes, targets, weights = tree.parent[nodes[going]], targets[going], weights[going]
        below = losses[going]
    return changes


def _choose_size(
    losses: Floats, standard_errors: Floats, leaves: Ints, n_rows: float, by_classes: bool
) -> int:
    """The position of the size with the lowest penalised loss.

    This is not the one-standard-error rule. `tuning` explains the penalties.
    """
    least_loss = max(losses.min(), losses[0] * 1e-12)
    per_leaf = (tuning.ERRORS_PER_LEAF if by_classes else least_loss) / n_rows
    first = np.searchsorted(leaves, leaves / tuning.SMOOTHING_RATIO)
    end = np.searchsorted(leaves, leaves * tuning.SMOOTHING_RATIO, side="right")
    sums = np.append(0, np.cumsum(losses))
    smoothed = (sums[end] - sums[first]) / (end - first)
    factor = leaves**tuning.SIZE_PENALTY_EXPONENT
    smoothed, penalised = np.array([smoothed, losses]) * factor + per_leaf * leaves
    best, cautious = penalised.argmin(), penalised[: smoothed.argmin() + 1].argmin()
    margin = tuning.CLEAR_LEAD_STANDARD_ERRORS * standard_errors[best]
    return int(best if penalised[best] + margin < penalised[cautious] else cautious)


def _effective_rows(dataset: Dataset) -> float:
    """Kish's effective sample size, by which rows of uneven weight count as fewer."""
    if dataset.weights is None:
        return dataset.n_rows
    weights = dataset.weights / power_of_two_scale(dataset.weights)
    return float(weights.sum() ** 2 / (weights @ weights))


def prune_by_cross_validation(
    grower: Grower, folds: list[Bools], n_folds: int
) -> tuple[Tree, Curve]:
    """Grow a tree in each fold and one on all rows, and prune that to the best size."""
    dataset = grower.dataset
    scale = 1.0 if dataset.classes else power_of_two_scale(dataset.targets) ** 2

    def try_fold(held_out: Bools) -> tuple[Floats, Floats, Floats]:
        """Its splits' alphas, their changes to the held-out loss, and that loss at the root."""
        tree = grower.grow(held_out)
        changes = _held_out_losses(dataset, tree, np.flatnonzero(held_out), scale)
        alphas = _loss_alphas(dataset, tree)
        return alphas[alphas > 0], changes[:, :-1][:, alphas > 0], changes[:, -1]

    trials = [try_fold(held_out) for held_out in folds]
    tree = grower.grow(last=True)
    alphas = _loss_alphas(dataset, tree)

    # Each size of the full tree is best over a range of alphas. Try their geometric mean.
    steps = np.unique(np.append(alphas, 0))[::-1]
    candidates = np.append(np.inf, np.sqrt(steps[:-1]) * np.sqrt(steps[1:]))
    sums = np.zeros((2, len(candidates)))
    for fold_alphas, changes, at_root in trials:
        for power in range(2):
            sums[power] += at_root[power] + _sum_over_kept(fold_alphas, changes[power], candidates)
    total = dataset.n_rows if dataset.weights is None else dataset.weights.sum()
    loss, squares = sums / (total * len(folds) / n_folds)
    n_rows = _effective_rows(dataset)
    error = np.sqrt(np.maximum(squares - loss * loss, 0) / n_rows)
    leaves = 1 + _sum_over_kept(alphas, np.maximum(tree.n_children - 1, 0), candidates).astype(int)
    chosen = _choose_size(loss, error, leaves, n_rows, bool(dataset.classes))

    training = training_losses(dataset, tree)
    training = training[0] - _sum_over_kept(alphas, _risk_reduction(tree, training), candidates)
    curve = Curve(
        measure="accuracy" if dataset.classes else "R²",
        leaves=leaves,
        training=scores_from(dataset, tree, training),
        held_out=scores_from(dataset, tree, loss * scale),
        standard_error=error * scale / _loss_scale(dataset, tree),
        chosen=chosen,
        folds=n_folds,
    )
    return collapse(tree, alphas <= candidates[chosen]), curve
