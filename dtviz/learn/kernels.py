"""The inner loops of the builder. They run as plain Python or compiled; see `dtviz.jit`.

Each column is sorted once into *keys*: integers that pack a value's rank, the row's class and the
row's number. A node is the same span of positions in every column. Splitting it partitions each
column's span stably, so the children stay sorted. Missing values sort last.

Impurities and gains here are totals over a node's weight, not averages. The kernels allocate
nothing, and they share one file because Numba's cache watches only the file of the caller.
"""

import math
from typing import NamedTuple

from dtviz.jit import inline
from dtviz.model.arrays import Array

CLASS_SHIFT, RANK_SHIFT = 26, 36
ROW_MASK, CLASS_MASK = (1 << CLASS_SHIFT) - 1, (1 << RANK_SHIFT - CLASS_SHIFT) - 1
MISSING_RANK = (1 << 27) - 1

GINI, ENTROPY, SQUARED_ERROR = range(3)
# How a column splits: at a threshold; with a branch per category; the same, but alike categories
# share a branch; into two sets; into two sets, with the gain discounted for what luck would give.
THRESHOLD, EACH, ALIKE, SUBSET, MANY = range(5)
MAX_BRANCHES = 10

START, END, DEPTH, COLUMN, LOW_ROW, HIGH_ROW, MISSING = range(7)  # The fields of a node's record.
GAIN, SCORE, SPREAD = range(3)  # The fields of a column's rating.
ROWS, WEIGHT, SUMS = range(3)  # The fields of a category's tally; SUMS has one entry per class.
N_PENDING, N_NODES, N_ROUTES, N_SETTLED = range(4)  # The fields of `Work.used`.

NO_SPLIT = -1.0
_EPSILON = 2.0**-52
_ALIKE_WITHIN = 6.0  # Times `Node.luck`: like a chi-squared test at about 1%.
_FEWEST_ALIKE = 5  # Rows below which a category is not known to differ from all others.


class Data(NamedTuple):
    """What all threads share. Those that work on different nodes or columns never collide."""

    keys: Array  # A stretch of `stride` keys per column, and a last one in row order.
    stride: int
    kinds: Array
    targets: Array  # By row; empty for classification.
    weights: Array  # By row; empty where all rows count alike.
    log_steps: Array  # The rise of x·log2(x) from i to i + 1; for unweighted entropy only.
    branch: Array  # By row: the child that it takes in the split being made.
    impurity: int
    by_ratio: bool
    max_depth: int
    min_rows: int  # In a leaf.
    min_split: int  # In a node that is split.
    min_gain: float
    discount: bool


class Work(NamedTuple):
    """One thread's scratch space and output."""

    spare: Array
    curve: Array  # The gain of cutting after each position.
    curve_missing_low: Array  # The same, with the missing rows moved to the front.
    counts: Array  # Two per class.
    tallies: Array  # A row per category at the node, two for sums, and a last one of zeros.
    places: Array
    order: Array
    # A chosen split, as runs of positions: where each run ends and which branch it takes.
    run_ends: Array
    run_branches: Array
    bounds: Array  # Where each child starts; the second half is scratch.
    ratings: Array
    pending: Array  # START, END and DEPTH of the nodes still to be opened.
    nodes: Array
    routes: Array  # START and DEPTH of a node, a category, and its branch.
    used: Array


class Node(NamedTuple):
    start: int
    end: int
    depth: int
    max_branches: int
    weight: float
    mean: float  # Of the target, or the share of the second class.
    residue: float  # What rounding took from the mean. It would decide ties in a narrow target.
    impurity: float
    luck: float  # What one more branch gains on average from a column of pure noise.
    tolerance: float  # Gains this close are tied.


@inline
def _span(keys: Array, stride: int, column: int, node: Node) -> Array:
    return keys[column * stride + node.start : column * stride + node.end]


def _xlogx(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


def measure(data: Data, counts: Array, start: int, end: int, depth: int) -> Node:
    """Sum up a node, leaving the weight of each class in `counts`."""
    targets, weights = data.targets, data.weights
    offset = len(data.kinds) * data.stride
    keys = data.keys[offset + start : offset + end]
    n_classes = len(counts) // 2
    for c in range(n_classes):
        counts[c] = 0.0
    first = targets[keys[0] & ROW_MASK] if len(targets) else 0.0
    weight = squares = total = residue = impurity = noise = least_luck = 0.0
    for key in keys:
        w = weights[key & ROW_MASK] if len(weights) else 1.0
        weight += w
        squares += w * w
        if len(targets):
            total += w * (targets[key & ROW_MASK] - first)
        else:
            counts[key >> CLASS_SHIFT & CLASS_MASK] += w
    if len(targets):
        mean = first + total / weight
        for key in keys:
            w = weights[key & ROW_MASK] if len(weights) else 1.0
            deviation = targets[key & ROW_MASK] - mean
            residue += w * deviation
            impurity += w * deviation * deviation
        residue /= weight
        impurity -= weight * residue * residue
    else:
        mean = counts[min(1, n_classes - 1)] / weight
        for c in range(n_classes):
            if data.impurity == GINI:
                impurity += counts[c] * (weight - counts[c]) / weight
            elif 0 < counts[c] < weight:
                impurity += counts[c] * math.log2(weight / counts[c])
                least_luck += 0.6
                noise = 8 * _EPSILON * (weight + abs(_xlogx(weight)))
    luck = max(impurity / weight, least_luck) * squares / weight
    tolerance = impurity * (len(keys) + 4096) * _EPSILON + noise
    return Node(start, end, depth, MAX_BRANCHES, weight, mean, residue, impurity, luck, tolerance)


@inline
def _measure_record(data: Data, counts: Array, records: Array, i: int) -> Node:
    # Adding 0 widens the numbers, so that Numba compiles `measure` only once.
    start, end, depth = int(records[i, START]), int(records[i, END]), int(records[i, DEPTH])
    return measure(data, counts, start + 0, end + 0, depth + 0)


def _scan_evenly(keys: Array, targets: Array, node: Node, min_rows: int, curve: Array) -> float:
    """`_scan` in one pass, for unweighted rows and a target that is a number or two classes."""
    n, mean, residue = len(keys), node.mean, node.residue
    scale = float(n if len(targets) else 2 * n)
    best, total, low, high = NO_SPLIT, 0.0, 0.0, float(n)
    for i in range(n - min_rows):
        key = keys[i]
        total += (
            targets[key & ROW_MASK] - mean - residue
            if len(targets)
            else (key >> CLASS_SHIFT & 1) - mean
        )
        low += 1.0
        high -= 1.0
        gain = total * total * scale / (low * high)
        allowed = ((key ^ keys[i + 1]) >> RANK_SHIFT != 0) & (i + 1 >= min_rows)
        gain = gain if allowed else NO_SPLIT
        curve[i] = gain
        best = gain if gain > best else best
    return best


def _scan(data: Data, counts: Array, keys: Array, node: Node, curve: Array) -> float:
    """Write the gain of each cut up to the last allowed one into `curve`; return the best."""
    targets, weights, log_steps = data.targets, data.weights, data.log_steps
    n, n_classes, best = len(keys), len(counts) // 2, NO_SPLIT
    # Each side is summed from its own end. Subtracting from the total would lose small weights.
    for backward in range(2):
        for c in range(len(counts)):
            counts[c] = 0.0
        weight = total = cost = 0.0
        for step in range(n - 1):
            key = keys[n - 1 - step if backward else step]
            w = weights[key & ROW_MASK] if len(weights) else 1.0
            c = key >> CLASS_SHIFT & CLASS_MASK
            if data.impurity == SQUARED_ERROR:
                total += w * (targets[key & ROW_MASK] - node.mean - node.residue)
                cost = -total * total / (weight + w)
            elif data.impurity == GINI:
                total += 2 * w * (weight - counts[c])
                cost = total / (weight + w)
                counts[c] += w
            elif len(log_steps):
                cost += log_steps[step] - log_steps[int(counts[c])]
                counts[c] += w
            else:
                counts[c] += w
                of_all, of_class = _xlogx(weight + w), _xlogx(counts[c])
                cost += (of_all - total) - (of_class - counts[n_classes + c])
                total, counts[n_classes + c] = of_all, of_class
            weight += w
            if backward:
                i = n - 2 - step
                gain = max((0.0 if len(targets) else node.impurity) - curve[i] - cost, 0.0)
                allowed = ((key ^ keys[i]) >> RANK_SHIFT != 0) & (min(i, step) + 1 >= data.min_rows)
                gain = gain if allowed else NO_SPLIT
                curve[i] = gain
                best = gain if gain > best else best
            else:
                curve[step] = cost
    return best


def _count_present(keys: Array) -> int:
    n = len(keys)
    while n and keys[n - 1] >> RANK_SHIFT == MISSING_RANK:
        n -= 1
    return n


def _split_numbers(data: Data, work: Work, keys: Array, node: Node, locate: bool) -> float:
    """The best gain at a threshold. With `locate`, runs 0 to 2 become low, high and missing."""
    n, n_present = len(keys), _count_present(keys)
    n_missing, n_cuts = n - n_present, n - data.min_rows
    even = not len(data.weights) and data.impurity != ENTROPY and len(work.counts) <= 4
    best = NO_SPLIT
    for missing_low in range(2 if n_missing else 1):
        arranged, curve = keys, work.curve
        if missing_low:
            arranged, curve = work.spare[:n], work.curve_missing_low
            for i in range(n):
                arranged[i] = keys[i - n_missing if i >= n_missing else i + n_present]
        if even:
            best = max(best, _scan_evenly(arranged, data.targets, node, data.min_rows, curve))
        else:
            best = max(best, _scan(data, work.counts, arranged, node, curve))
    if locate and best >= 0:
        enough = max(best - node.tolerance, 0.0)
        for i in range(n_present):
            # Present against missing is on both curves; it must be the best if nothing else is.
            high = i + 1 == n_present or (i < n_cuts and work.curve[i] >= enough)
            moved = i + n_missing
            low = n_missing > 0 and moved < n_cuts and work.curve_missing_low[moved] >= enough
            if low or high:
                work.run_ends[0], work.run_ends[1], work.run_ends[2] = i + 1, n_present, n
                work.run_branches[0], work.run_branches[1] = 0, 1
                work.run_branches[2] = 0 if low and not (high and 2 * i + 2 < n_present) else 1
                break
    return best


def _cost(impurity: int, tallies: Array, a: int, b: int) -> float:
    """The impurity of tallies `a` and `b` together; for squared error, less a constant."""
    weight, cost = tallies[a, WEIGHT] + tallies[b, WEIGHT], 0.0
    for c in range(SUMS, tallies.shape[1]):
        total = tallies[a, c] + tallies[b, c]
        if impurity == SQUARED_ERROR:
            cost -= total * total / weight
        elif impurity == GINI:
            cost += total * (weight - total) / weight
        elif total > 0:
            cost += total * math.log2(weight / total)
    return cost


def _add(tallies: Array, to: int, a: int, b: int) -> None:
    for c in range(tallies.shape[1]):
        tallies[to, c] = tallies[a, c] + tallies[b, c]


def _tally(data: Data, work: Work, keys: Array, node: Node) -> int:
    """Sum up each category's run of keys, and return the number of runs."""
    targets, weights, tallies = data.targets, data.weights, work.tallies
    n_runs = i = 0
    while i < len(keys):
        for c in range(SUMS, tallies.shape[1]):
            tallies[n_runs, c] = 0.0
        start, last_key, weight, total = i, keys[i] | (1 << RANK_SHIFT) - 1, 0.0, 0.0
        if tallies.shape[1] == SUMS + 2 and not len(weights):  # The usual case, in registers.
            n_second = 0
            while i < len(keys) and keys[i] <= last_key:
                n_second += keys[i] >> CLASS_SHIFT & 1
                i += 1
            weight, total, tallies[n_runs, SUMS + 1] = i - start, i - start - n_second, n_second
        while i < len(keys) and keys[i] <= last_key:
            w = weights[keys[i] & ROW_MASK] if len(weights) else 1.0
            weight += w
            if len(targets):
                total += w * (targets[keys[i] & ROW_MASK] - node.mean - node.residue)
            else:
                tallies[n_runs, SUMS + (keys[i] >> CLASS_SHIFT & CLASS_MASK)] += w
            i += 1
        tallies[n_runs, ROWS], tallies[n_runs, WEIGHT] = i - start, weight
        tallies[n_runs, SUMS] += total
        work.run_ends[n_runs], work.run_branches[n_runs] = i, n_runs
        n_runs += 1
    return n_runs


def _merge_runs(data: Data, work: Work, n_runs: int, lodger: int, node: Node, free: float) -> float:
    """Join the most alike branches while that is needed or loses under `free`; return the loss.

    A branch must join another if it is too small, or holds only the run `lodger`.
    """
    tallies, branches, costs = work.tallies, work.run_branches, work.places
    zero, lost = len(tallies) - 1, 0.0
    for n_branches in range(n_runs, 1, -1):
        urgent = lodger if n_branches > 2 else -1
        fewest = max(data.min_rows, _FEWEST_ALIKE if free > 0 and n_branches > 2 else 1)
        for a in range(n_runs):
            if branches[a] == a and tallies[a, ROWS] < fewest:
                urgent = a
        if n_branches == 2:
            return math.inf if urgent >= 0 else lost
        least, keep, drop = math.inf, zero, zero
        if urgent >= 0 or n_branches > node.max_branches or free > 0:
            for b in range(n_runs):
                for a in range(b if branches[b] == b else 0):
                    if branches[a] == a and (urgent < 0 or urgent in (a, b)):
                        loss = _cost(data.impurity, tallies, a, b) - costs[a] - costs[b]
                        if loss < least - node.tolerance:
                            least, keep, drop = loss, a, b
        if urgent < 0 and n_branches <= node.max_branches and least >= free:
            break
        _add(tallies, keep, keep, drop)
        costs[keep] = _cost(data.impurity, tallies, keep, zero)
        lost += least
        lodger = -1 if drop == lodger else lodger
        for a in range(n_runs):
            branches[a] = keep if branches[a] == drop else branches[a]
    return lost


def _order_runs(work: Work, n_runs: int) -> None:
    """Sort runs along the direction in which their class shares, or means, differ most.

    With two classes or a numeric target, the best pair of sets is a cut in this order.
    """
    tallies, places, order = work.tallies, work.places, work.order
    width, zero = tallies.shape[1], len(tallies) - 1
    whole, axis = zero - 1, zero - 2
    _add(tallies, whole, zero, zero)
    for run in range(n_runs):
        _add(tallies, whole, whole, run)
    for c in range(SUMS, width):
        tallies[axis, c] = math.sqrt(c)  # Any start that no table is likely to be blind to.
    for _ in range(6 if width > SUMS + 2 else 1):  # Power iteration.
        centre = length = 0.0
        for run in range(n_runs):
            place = 0.0
            for c in range(SUMS, width):
                place += tallies[run, c] * tallies[axis, c]
            places[run] = place / tallies[run, WEIGHT]
            centre += place / tallies[whole, WEIGHT]
        for c in range(SUMS, width):
            pull = 0.0
            for run in range(n_runs):
                pull += (places[run] - centre) * tallies[run, c]
            tallies[axis, c] = pull
            length += abs(pull)
        if length < 1e-12 * tallies[whole, WEIGHT]:
            break
        for c in range(SUMS, width):
            tallies[axis, c] /= length
    for run in range(n_runs):
        order[run] = run
    gap = n_runs
    while gap > 1:  # Shell's sort; NumPy's would allocate, and add seconds of compiling.
        gap = max(gap * 3 // 7, 1)
        for i in range(gap, n_runs):
            run, j = order[i], i
            while j >= gap and places[order[j - gap]] > places[run]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = run


def _try_all_sets(data: Data, work: Work, n_runs: int, node: Node) -> float:
    """`_halve_runs` for a few runs, by brute force."""
    tallies, zero = work.tallies, len(work.tallies) - 1
    least, choice, low, high = math.inf, 0, zero - 1, zero - 2
    for subset in range(2, 1 << n_runs, 2):
        _add(tallies, low, zero, zero)
        _add(tallies, high, zero, zero)
        for run in range(n_runs):
            side = high if subset >> run & 1 else low
            _add(tallies, side, side, run)
        if min(tallies[low, ROWS], tallies[high, ROWS]) >= data.min_rows:
            cost = _cost(data.impurity, tallies, low, zero)
            cost += _cost(data.impurity, tallies, high, zero)
            if cost < least - node.tolerance:
                least, choice = cost, subset
    for run in range(n_runs):
        work.run_branches[run] = choice >> run & 1
    return least


def _halve_runs(data: Data, work: Work, n_runs: int, kind: int, node: Node) -> float:
    """Put the runs into the two sets with the least impurity, and return that."""
    tallies, order, costs = work.tallies, work.order, work.places
    if tallies.shape[1] > SUMS + 2 and (kind == SUBSET or n_runs <= MAX_BRANCHES):
        return _try_all_sets(data, work, n_runs, node)
    zero, most_rows = len(tallies) - 1, node.end - node.start - data.min_rows
    least, least_forbidden, choice, low, high = math.inf, math.inf, 0, zero - 1, zero - 2
    _order_runs(work, n_runs)
    _add(tallies, low, zero, zero)
    _add(tallies, high, zero, zero)
    for i in range(n_runs - 1, 0, -1):
        _add(tallies, high, high, order[i])
        costs[i] = _cost(data.impurity, tallies, high, zero)
    for i in range(1, n_runs):
        _add(tallies, low, low, order[i - 1])
        cost = costs[i] + _cost(data.impurity, tallies, low, zero)
        if not data.min_rows <= tallies[low, ROWS] <= most_rows:
            least_forbidden = min(least_forbidden, cost)
        elif cost < least - node.tolerance:
            least, choice = cost, i
    if kind == SUBSET and least_forbidden < least:  # The runner-up need not be a cut in the order.
        return _try_all_sets(data, work, n_runs, node)
    for i in range(n_runs):
        work.run_branches[order[i]] = i >= choice
    return least


def _discounted(gain: float, log_choices: float, luck: float) -> float:
    """A gain less what the best of so many tries would get from noise. A sliver always stays, so
    that columns are still ranked where none beats luck."""
    return max(gain - 2 * log_choices * luck, gain / 1000)


def _split_categories(
    data: Data, work: Work, keys: Array, kind: int, node: Node, rival: float
) -> tuple[float, float, int]:
    """Group a column's categories as runs. Return the gain, the score and the number of runs."""
    n_runs = _tally(data, work, keys, node)
    whole = apart = 0.0 if len(data.targets) else node.impurity
    for run in range(n_runs):
        work.places[run] = _cost(data.impurity, work.tallies, run, len(work.tallies) - 1)
        apart -= work.places[run]
    kept = 1.0  # The share of the differences between categories that noise would rarely reach.
    if kind == MANY:
        by_luck = node.luck * (n_runs - 1 + 2 * math.sqrt(2 * (n_runs - 2)))
        kept = 1 - by_luck / apart if apart > by_luck else 0.0
    if max(apart, 0.0) * kept <= rival:  # No grouping gains more than keeping all apart.
        return NO_SPLIT, NO_SPLIT, 0
    if kind in (EACH, ALIKE):
        lodger = n_runs - 1 if kind == EACH and keys[-1] >> RANK_SHIFT == MISSING_RANK else -1
        free = _ALIKE_WITHIN * node.luck if kind == ALIKE else 0.0
        gain = apart - _merge_runs(data, work, n_runs, lodger, node, free)
    else:
        gain = whole - _halve_runs(data, work, n_runs, kind, node)
    if gain == -math.inf:
        return NO_SPLIT, NO_SPLIT, 0
    gain = max(gain, 0.0)
    if data.discount and kind != MANY:
        return gain, _discounted(gain, n_runs - 2.0, node.luck), n_runs
    return gain, gain * kept, n_runs


def split_column(
    data: Data, work: Work, column: int, node: Node, locate: bool, rival: float
) -> tuple[float, float, int]:
    """A column's best gain and the score it competes with, and how many runs describe it.

    The search may give up once it knows that the score cannot pass `rival`.
    """
    keys = _span(data.keys, data.stride, column, node)
    if (keys[0] ^ keys[-1]) >> RANK_SHIFT == 0:
        return NO_SPLIT, NO_SPLIT, 0
    if data.kinds[column] == THRESHOLD:
        gain = _split_numbers(data, work, keys, node, locate)
        if not data.discount or gain <= 0:
            return gain, gain, 3
        n_cuts = 0
        for i in range(len(keys) - 1):
            n_cuts += keys[i] >> RANK_SHIFT != keys[i + 1] >> RANK_SHIFT
        return gain, _discounted(gain, math.log(n_cuts), node.luck), 3
    return _split_categories(data, work, keys, data.kinds[column], node, rival)


def _spread(data: Data, work: Work, keys: Array, n_runs: int, node: Node) -> float:
    """The entropy of the branches' sizes, by which the gain ratio divides."""
    spread = 0.0
    for branch in range(min(n_runs, MAX_BRANCHES + 1)):
        weight, start = 0.0, 0
        for run in range(n_runs):
            if work.run_branches[run] == branch:
                for key in keys[start : work.run_ends[run]]:
                    weight += data.weights[key & ROW_MASK] if len(data.weights) else 1.0
            start = work.run_ends[run]
        spread -= _xlogx(weight / node.weight)
    return max(spread, _EPSILON)


def rate(
    data: Data, work: Work, ratings: Array, node: Node, first: int, last: int, all_in_full: bool
) -> None:
    rival = NO_SPLIT
    for column in range(first, last):
        gain, score, n_runs = split_column(data, work, column, node, data.by_ratio, rival)
        rival = NO_SPLIT if all_in_full else max(rival, score)
        ratings[column, GAIN], ratings[column, SCORE], ratings[column, SPREAD] = gain, score, 1.0
        if data.by_ratio and gain >= 0:
            keys = _span(data.keys, data.stride, column, node)
            ratings[column, SPREAD] = _spread(data, work, keys, n_runs, node)


def choose(data: Data, ratings: Array, node: Node) -> int:
    """The first column with the best score, or -1. A gain of zero will do, as XOR needs."""
    least_gain = max(data.min_gain * node.weight - node.tolerance, 0.0)
    least_score = 0.0
    if data.by_ratio:  # As in C4.5, a tiny branch cannot win with a gain below the average.
        n_rated = 0
        for column in range(len(ratings)):
            n_rated += ratings[column, SCORE] >= 0
            least_score += max(ratings[column, SCORE], 0.0)
        least_score = least_score / max(n_rated, 1) - node.tolerance
    chosen, best = -1, NO_SPLIT
    for column in range(len(ratings)):
        score, spread = ratings[column, SCORE], ratings[column, SPREAD]
        better = chosen < 0 or (score - node.tolerance) / spread > best
        if better and ratings[column, GAIN] >= least_gain and score >= least_score:
            chosen, best = column, score / spread
    return chosen


@inline
def can_split(data: Data, node: Node) -> bool:
    large_enough = node.end - node.start >= data.min_split
    return node.impurity > 0 and node.depth < data.max_depth and large_enough


def settle(data: Data, work: Work, node: Node, column: int) -> int:
    """Record a node, as a leaf if `column` is -1, and return its number of children.

    A split sets `data.branch` for its rows and `work.bounds` for `partition`.
    """
    used, bounds, ends, branches = work.used, work.bounds, work.run_ends, work.run_branches
    record, at = work.nodes, used[N_NODES]
    used[N_NODES] += 1
    record[at, START], record[at, END], record[at, DEPTH] = node.start, node.end, node.depth
    record[at, COLUMN], record[at, MISSING] = column, -1
    if column < 0:
        used[N_SETTLED] += node.end - node.start
        return 0
    keys = _span(data.keys, data.stride, column, node)
    n_runs = split_column(data, work, column, node, column >= 0, NO_SPLIT)[2]
    numbering = bounds[MAX_BRANCHES + 1 :]  # Branches go in the order of their first runs.
    for i in range(MAX_BRANCHES + 1):
        bounds[i], numbering[i] = 0, -1
    n_branches = start = 0
    for run in range(n_runs):
        if numbering[branches[run]] < 0:
            numbering[branches[run]] = n_branches
            n_branches += 1
        branch, end = numbering[branches[run]], ends[run]
        for key in keys[start:end]:
            data.branch[key & ROW_MASK] = branch
        bounds[branch + 1] += end - start
        if end > start and keys[start] >> RANK_SHIFT == MISSING_RANK:
            record[at, MISSING] = branch
        elif data.kinds[column] != THRESHOLD:
            route = used[N_ROUTES]
            used[N_ROUTES] += 1
            work.routes[route, 0], work.routes[route, 1] = node.start, node.depth
            work.routes[route, 2], work.routes[route, 3] = keys[start] >> RANK_SHIFT, branch
        start = end
    if data.kinds[column] == THRESHOLD:
        record[at, LOW_ROW] = keys[ends[0] - 1] & ROW_MASK
        record[at, HIGH_ROW] = keys[ends[0]] & ROW_MASK
    for branch in range(n_branches):
        bounds[branch + 1] += bounds[branch]
    return n_branches


def partition(
    data: Data, work: Work, bounds: Array, n_branches: int, node: Node, first: int, last: int
) -> None:
    """Order each column's keys by branch, keeping their order within a branch."""
    branch, spare, filled = data.branch, work.spare, work.bounds[MAX_BRANCHES + 1 :]
    for column in range(first, last):
        keys = _span(data.keys, data.stride, column, node)
        # A column with one value stays so in every span below, whichever rows the span names.
        if column < len(data.kinds) and (
            (keys[0] ^ keys[-1]) >> RANK_SHIFT == 0 or node.depth + 1 == data.max_depth
        ):
            continue
        n_low = 0
        if n_branches == 2:
            for i in range(len(keys)):  # Writing both ways spares an unpredictable jump.
                key = keys[i]
                keys[n_low & ROW_MASK] = key
                spare[i - n_low & ROW_MASK] = key
                n_low += 1 - branch[key & ROW_MASK]
        else:
            for i in range(n_branches):
                filled[i] = bounds[i]
            for key in keys:
                way = branch[key & ROW_MASK]
                spare[filled[way] & ROW_MASK] = key
                filled[way] += 1
        rest = keys[n_low:]
        for i in range(len(rest)):
            rest[i] = spare[i]


def grow(data: Data, work: Work, effort: int) -> None:
    """Open pending nodes depth first, until none is left, the output is full or effort is spent."""
    used, pending, bounds, n_columns = work.used, work.pending, work.bounds, len(data.kinds)
    first = min(n_columns, 0)  # A literal 0 would have Numba compile the callees a second time.
    while used[N_PENDING] and effort > 0:
        if used[N_NODES] == len(work.nodes) or used[N_ROUTES] + len(work.order) > len(work.routes):
            break
        used[N_PENDING] -= 1
        at = used[N_PENDING]
        node = _measure_record(data, work.counts, pending, at)
        column = first - 1
        if can_split(data, node):
            effort -= (node.end - node.start) * n_columns
            rate(
                data, work, work.ratings, node, first, n_columns, data.by_ratio or data.min_gain > 0
            )
            column = choose(data, work.ratings, node)
        n_branches = settle(data, work, node, column)
        if n_branches:
            partition(data, work, bounds, n_branches, node, first, n_columns + 1)
        for branch in range(n_branches):
            pending[at + branch, START] = node.start + bounds[branch]
            pending[at + branch, END] = node.start + bounds[branch + 1]
            pending[at + branch, DEPTH] = node.depth + 1
        used[N_PENDING] += n_branches


def describe(data: Data, counts: Array, nodes: Array, weights: Array, sums: Array) -> None:
    """Fill in each node's weight, and its classes' weights or its mean and variance."""
    for i in range(len(nodes)):
        node = _measure_record(data, counts, nodes, i)
        weights[i] = node.weight
        if len(data.targets):
            sums[i, 0], sums[i, 1] = node.mean, node.impurity / node.weight
        else:
            for c in range(sums.shape[1]):
                sums[i, c] = counts[c]
