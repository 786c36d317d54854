"""Grow a tree by driving the kernels, in threads where that pays.

A large node is split by all threads together, each taking some columns. Smaller nodes are handed
out whole, with everything below them. A split never depends on which way it was made.
"""

import heapq
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from dtviz.jit import Kernels, thread_count
from dtviz.learn import kernels
from dtviz.learn.assembly import Records, assemble
from dtviz.learn.kernels import N_NODES, N_PENDING, N_ROUTES, N_SETTLED, SCORE, Node, Work
from dtviz.learn.keys import sort_categories, sort_numbers
from dtviz.learn.options import Settings
from dtviz.learn.problem import Problem
from dtviz.learn.progress import progress
from dtviz.learn.workspace import as_plain, label_rows, new_work, shared_data
from dtviz.model import Tree
from dtviz.model.arrays import Bools

_KERNELS = Kernels(kernels, allocates=False)
_PLAIN_SECONDS_PER_KEY = 5e-7
_KEYS_WORTH_THREADS = 100_000
_KEYS_BETWEEN_CHECKS = 10_000_000  # For Ctrl-C and progress; well under a second.

Span = tuple[int, int, int]  # A node's start, end and depth.


class Grower:
    """Sorts a problem's columns once, and then grows trees on any subsets of its rows."""

    def __init__(self, problem: Problem, settings: Settings, n_trees: int = 1) -> None:
        self.problem = problem
        self._max_leaves, self._n_trees = settings.max_leaves, n_trees
        self.data = shared_data(problem, settings)
        self._keys = self.data.keys.reshape(-1, problem.n_rows)
        self._n_columns = len(problem.columns)
        levels = min(self.data.max_depth, math.log2(self._max_leaves or problem.n_rows) + 1)
        self.kernels = _KERNELS.pick(self._keys.size * levels * n_trees * _PLAIN_SECONDS_PER_KEY)
        self._plain = self.kernels is kernels
        threaded = not self._plain and self._keys.size >= _KEYS_WORTH_THREADS
        n_threads = min(thread_count(settings.threads), 256) if threaded else 1
        self._works = [new_work(problem) for _ in range(n_threads)]
        if self._plain:
            self.data, self._works = as_plain(self.data), [as_plain(self._works[0])]
        self.work = self._works[0]
        # A thread that shares a large node needs scratch as large as a few columns.
        self._n_sharing = min(n_threads, max(2, self._n_columns // 5))
        self._pool: Any = None
        self._stopping = threading.Event()
        self._is_ranked = False
        self._records = Records([], [])
        self._n_rows = problem.n_rows
        self._advance: Callable[[float], object] = lambda _: None

    @contextmanager
    def running(self) -> Iterator["Grower"]:
        """Keep threads and a progress bar for the trees grown inside this block."""
        with ExitStack() as stack:
            shown = progress(
                "Fitting", self._n_trees, wanted=self._keys.size >= _KEYS_WORTH_THREADS
            )
            self._advance = stack.enter_context(shown)
            if len(self._works) > 1:
                from concurrent.futures import ThreadPoolExecutor

                self._pool = stack.enter_context(ThreadPoolExecutor(len(self._works) - 1))
            stack.callback(self._stopping.set)  # After Ctrl-C, the other threads give up too.
            yield self

    def grow(self, held_out: Bools | None = None, last: bool = False) -> Tree:
        """With `last`, the columns' keys are let go before the tree's own arrays are made."""
        n_rows = self.arrange(held_out)
        self._records, self._n_rows = Records([], []), n_rows
        if self._max_leaves is None:
            self._grow_fully(n_rows)
        else:
            self._grow_best_first(n_rows, self._max_leaves)
        rows: Any = self._keys[-1, :n_rows].copy() if last else self._keys[-1, :n_rows]
        data = self.data._replace(keys=rows.data if self._plain else rows, stride=0)
        counts = self.work.counts
        if last:
            del self._keys, self.data, self._works, self.work
        return assemble(self.problem, self._records, self.kernels, data, counts)

    def arrange(self, held_out: Bools | None = None) -> int:
        """Sort each column, move the held-out rows to its end, and count the others."""
        n_rows = self.problem.n_rows
        if self._is_ranked:
            label_rows(self.problem, self._keys[-1])
        columns = list(self.problem.columns.values())

        def sort(work: Work, column: int) -> None:
            if self._is_ranked:  # Growing only shuffles a column's keys.
                self._keys[column].sort()
            elif self.data.kinds[column] == kernels.THRESHOLD:
                scratch = np.asarray(work.spare)
                sort_numbers(columns[column], self._keys[-1], self._keys[column], scratch)
            else:
                sort_categories(columns[column], self._keys[-1], self._keys[column])

        self._share_out(sort, deque(range(self._n_columns)), self._n_sharing)
        self._is_ranked = True
        if held_out is None:
            return n_rows
        np.asarray(self.data.branch)[:] = held_out
        self._partition(Node(0, n_rows, -2, 2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 2)
        return n_rows - int(np.count_nonzero(held_out))

    def measure(self, span: Span) -> Node:
        node: Node = self.kernels.measure(self.data, self.work.counts, *span)
        return node

    def choose(self, node: Node) -> int:
        """Rate every column into `work.ratings`, and return the best, or -1."""
        ratings = self.work.ratings

        def rate(work: Work, columns: tuple[int, int]) -> None:
            self.kernels.rate(self.data, work, ratings, node, *columns, True)

        self._share_columns(rate, node, self._n_columns)
        return int(self.kernels.choose(self.data, ratings, node))

    def _best_column(self, node: Node) -> int:
        return self.choose(node) if kernels.can_split(self.data, node) else -1

    def _settle(self, node: Node, column: int) -> list[Span]:
        """Make a node a leaf or split it, and return its children."""
        n_branches = self.kernels.settle(self.data, self.work, node, column)
        self._collect(self.work)
        if not n_branches:
            return []
        bounds = [node.start + int(bound) for bound in self.work.bounds[: n_branches + 1]]
        self._partition(node, n_branches)
        return [(start, end, node.depth + 1) for start, end in pairwise(bounds)]

    def _partition(self, node: Node, n_branches: int) -> None:
        def partition(work: Work, columns: tuple[int, int]) -> None:
            self.kernels.partition(self.data, work, self.work.bounds, n_branches, node, *columns)

        self._share_columns(partition, node, self._n_columns + 1)

    def _grow_fully(self, n_rows: int) -> None:
        # One kernel call must be short enough for Ctrl-C, and leave other threads their share.
        most_keys = 5 * _KEYS_BETWEEN_CHECKS
        if len(self._works) > 1:
            fair_share = n_rows * self._n_columns // (4 * len(self._works))
            most_keys = min(most_keys, max(fair_share, _KEYS_WORTH_THREADS))
        pending, small = [(0, n_rows, 0)], []
        while pending:
            start, end, _ = span = pending.pop()
            if (end - start) * self._n_columns > most_keys:
                node = self.measure(span)
                pending += self._settle(node, self._best_column(node))
            else:
                small.append(span)
        largest_first = sorted(small, key=lambda span: span[0] - span[1])
        self._share_out(self._grow_below, deque(largest_first), len(self._works))

    def _grow_below(self, work: Work, span: Span) -> None:
        np.asarray(work.pending)[0] = span
        work.used[N_PENDING] = 1
        while work.used[N_PENDING] and not self._stopping.is_set():
            self.kernels.grow(self.data, work, _KEYS_BETWEEN_CHECKS)
            self._collect(work)

    def _grow_best_first(self, n_rows: int, max_leaves: int) -> None:
        """Always split the leaf that gains most, and of equals the leftmost."""
        queue: list[tuple[float, Node, int]] = []
        room = max_leaves - 1
        fresh = [(0, n_rows, 0)]
        while fresh or queue:
            widest = min(room + 1, kernels.MAX_BRANCHES)
            for span in fresh:
                node = self.measure(span)._replace(max_branches=widest)
                column = self._best_column(node) if room else -1
                if column < 0:
                    self._settle(node, column)
                else:
                    score = self.work.ratings[column, SCORE]
                    heapq.heappush(queue, (-float(f"{score:.9e}"), node, column))
            fresh = []
            if queue:
                _, node, column = heapq.heappop(queue)
                if node.max_branches > widest and self.data.kinds[column] != kernels.THRESHOLD:
                    fresh = [node[:3]]  # Its split may no longer fit, so look again.
                else:
                    fresh = self._settle(node, column if room else -1)
                    room -= max(len(fresh) - 1, 0)

    def _collect(self, work: Work) -> None:
        """Empty a thread's output into the records."""
        used = work.used
        self._records.nodes.append(np.asarray(work.nodes)[: used[N_NODES]].copy())
        if used[N_ROUTES]:
            self._records.routes.append(np.asarray(work.routes)[: used[N_ROUTES]].copy())
        self._advance(used[N_SETTLED] / self._n_rows)
        used[N_NODES] = used[N_ROUTES] = used[N_SETTLED] = 0

    def _share_columns(self, job: Callable[[Work, Any], None], node: Node, n_columns: int) -> None:
        n_keys = (node.end - node.start) * n_columns
        if n_keys < _KEYS_WORTH_THREADS:
            job(self.work, (0, n_columns))
            return
        n_parts = min(n_columns, max(2 * n_keys // _KEYS_WORTH_THREADS, self._n_sharing))
        parts = pairwise(n_columns * part // n_parts for part in range(n_parts + 1))
        self._share_out(job, deque(parts), self._n_sharing)

    def _share_out(self, job: Callable[[Work, Any], None], items: deque[Any], most: int) -> None:
        """Have up to `most` threads, this one among them, take items until none is left."""

        def take_items(work: Work) -> None:
            while not self._stopping.is_set():
                try:
                    item = items.popleft()
                except IndexError:
                    return
                job(work, item)

        others = self._works[1 : min(most, len(items))]
        helpers = [self._pool.submit(take_items, work) for work in others]
        take_items(self.work)
        for helper in helpers:
            helper.result()
