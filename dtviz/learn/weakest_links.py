"""The kernel of cost-complexity pruning; see `dtviz.jit`."""

from dtviz.model.arrays import Array


def _meld(alphas: Array, left: Array, right: Array, a: int, b: int) -> int:
    """Join two skew heaps of nodes, largest alpha on top. -1 is the empty heap."""
    top = last = -1
    while a >= 0 or b >= 0:
        if a < 0 or (b >= 0 and alphas[b] > alphas[a]):
            a, b = b, a
        if last < 0:
            top = a
        else:
            left[last] = a
        if b < 0:
            break
        last, a = a, right[a]
        right[last], left[last] = left[last], -1
    return top


def find_alphas(parent: Array, gains: Array, costs: Array, links: Array, alphas: Array) -> None:
    """The least penalty per leaf at which each split is pruned, in O(n log n).

    A split lowers the risk by `gains` and adds `costs` leaves. Its alpha is the best ratio of the
    two over the subtrees that start with it. So, from the leaves up, each split absorbs the blocks
    of splits below it, highest ratio first, for as long as they raise its own.
    `links` is scratch: three entries of -1 per node.
    """
    n = len(parent)
    below, left, right = links[:n], links[n : 2 * n], links[2 * n :]
    for node in range(n - 1, -1, -1):
        if costs[node] > 0:
            heap = below[node]
            while heap >= 0 and alphas[heap] * costs[node] >= gains[node]:
                gains[node] += gains[heap]
                costs[node] += costs[heap]
                heap = _meld(alphas, left, right, left[heap], right[heap])
            alphas[node] = gains[node] / costs[node]
            heap = _meld(alphas, left, right, heap, node)
            if node:
                below[parent[node]] = _meld(alphas, left, right, below[parent[node]], heap)
    for node in range(1, n):
        alphas[node] = min(alphas[node], alphas[parent[node]])
