"""Show the builder's working: what each column, or each threshold, would gain at a node."""

import warnings
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.learn import kernels
from dtviz.learn.growing import Grower
from dtviz.learn.options import FitOptions, read_options
from dtviz.learn.problem import Problem, pose
from dtviz.learn.report import left_out_lines
from dtviz.learn.scoring import answers_for, frame_text
from dtviz.learn.thresholds import thresholds_between
from dtviz.learn.workspace import unit_of
from dtviz.model import Ensemble
from dtviz.model.arrays import Bools, Floats, Ints
from dtviz.model.features import exact_text, time_text, value_text
from dtviz.model.predict import end_nodes
from dtviz.model.selection import check_whole
from dtviz.tables import Table, encode, read_table
from dtviz.wording.conditions import categories_text
from dtviz.wording.outcomes import impurity_name
from dtviz.wording.phrases import one_line, plural

if TYPE_CHECKING:
    import pandas as pd

_CLASS_CRITERIA = ("gini", "entropy", "gain_ratio")


def gains(
    table: Any,
    target: Any = None,
    *,
    model: Ensemble | None = None,
    node: int = 0,
    column: str | None = None,
    **options: Unpack[FitOptions],
) -> "pd.DataFrame":
    """Each column's best split and its gain or, with `column`, that one's gain at each threshold.

    The rows are those that reach `node` of `model`, numbered from 0 in the order it is printed.
    The frame's `attrs` hold `criterion`, `left_out`, and the node's `rows` and `impurity`.
    """
    table = read_table(table, **read_options(options))
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if model is not None:
        answers_for(model, table, target)
        target = model.target if target is None else target
        given = _options_of(model, table, [target, given.get("weights")]) | given
    elif node != 0:
        raise DtvizError("Only a model has nodes. Give one as well as the table.")
    if column is not None:
        column = table.column(column).name
        given |= {"features": [column], "ignore": None}
    problem, choices = pose(table, target, {"prune": "none"} | given)
    settings = choices.settings.decided(problem.n_rows)
    if model is not None:
        rows = np.flatnonzero(_reaches(model, table, node)[choices.kept])
        if not len(rows):
            raise DtvizError(f"No row of the table reaches node {node}.")
        if model.source is None and model.trees[0].weight is not None and problem.weights is None:
            message = "The tree was built with weights. Give them again to see the same gains."
            warnings.warn(message, DtvizWarning, 3)
        problem = problem.take(rows)
    with Grower(problem, settings).running() as grower:
        working = _Working(grower)
        frame = working.by_column() if column is None else working.by_threshold()
    impurity = working.node.impurity * working.scale
    frame.attrs = {"criterion": problem.criterion, "rows": problem.n_rows, "impurity": impurity}
    frame.attrs["left_out"] = choices.left_out
    return frame


def gains_text(frame: "pd.DataFrame") -> str:
    """A result of `gains`, laid out for a terminal."""
    about = frame.attrs
    measure = impurity_name(about["criterion"])
    title = f"{plural(about['rows'], 'row')}, {measure} {about['impurity']:.5g}"
    if "best" in frame:
        frame = frame.drop(columns="threshold").assign(best=np.where(frame["best"], "*", ""))
        frame[["column", "split"]] = frame[["column", "split"]].map(one_line)
    elif frame["threshold"].dtype == float:
        frame = frame.assign(threshold=frame["threshold"].map(exact_text))
    elif frame["threshold"].dtype.kind == "m":
        seconds = frame["threshold"].dt.total_seconds()
        frame = frame.assign(threshold=seconds.map(time_text, na_action="ignore"))
    body = frame_text(frame, index=False) if len(frame) else "There is nothing to split."
    return "\n".join([title, body, *left_out_lines(about["left_out"])])


def _options_of(model: Ensemble, table: Table, roles: list[Any]) -> dict[str, Any]:
    """The options of a fit that can be read off a model."""
    present = {name.casefold() for name in table.names}
    features = [each for each in model.features if each.name.casefold() in present]
    taken = [role for role in (model.target, *roles) if isinstance(role, str)]
    return {
        "task": "classification" if model.classes else "regression",
        "criterion": model.criterion if model.criterion in _CLASS_CRITERIA else None,
        "features": [each.name for each in features if each.name not in taken],
        "categorical": [each.name for each in features if each.kind == "category"],
    }


def _reaches(model: Ensemble, table: Table, node: int) -> Bools:
    if len(model.trees) > 1:
        raise DtvizError("Gains are shown for a single tree, and this model has several.")
    tree = model.trees[0]
    check_whole("node", node, 0, tree.n_nodes - 1)
    ends = end_nodes(model, encode(table, model.features, model.used_features))[:, 0]
    return np.asarray((node == 0) | ((node <= ends) & (ends < node + tree.sizes[node])))


class _Working:
    """Reads what the kernels leave in their scratch space at the root of a problem."""

    def __init__(self, grower: Grower) -> None:
        self._grower = grower
        self._problem: Problem = grower.problem
        self._features = list(self._problem.columns)
        self.node = grower.measure((0, grower.arrange(), 0))
        unit = 1.0 if self._problem.classes else unit_of(self._problem.targets)
        self.scale = unit * unit / self.node.weight  # From the kernels' totals to averages.

    def by_column(self) -> "pd.DataFrame":
        import pandas as pd

        chosen = self._grower.choose(self.node)
        gain, score, spread = np.array(self._grower.work.ratings).T
        splits = [self._split(i) if gain[i] >= 0 else ("", np.nan) for i in range(len(gain))]
        columns: dict[str, Any] = {
            "column": [self._problem.features[feature].name for feature in self._features],
            "gain": np.maximum(gain, 0) * self.scale,
        }
        if (score != gain).any():
            columns["discounted_gain"] = np.maximum(score, 0) * self.scale
        if self._problem.criterion == "gain_ratio":
            columns["gain_ratio"] = np.maximum(score, 0) * self.scale / spread
        columns["threshold"] = [threshold for _, threshold in splits]
        columns["split"] = [text for text, _ in splits]
        columns["best"] = (np.arange(len(gain)) == chosen) & (self.node.impurity > 0)
        return pd.DataFrame(columns)

    def by_threshold(self) -> "pd.DataFrame":
        import pandas as pd

        feature = self._problem.features[self._features[0]]
        if feature.kind == "category":
            raise DtvizError(f"{feature.name!r} holds categories, so it has no thresholds.")
        keys, _ = self._search(0)
        ranks, work = keys >> kernels.RANK_SHIFT, self._grower.work
        n_missing = int(np.count_nonzero(ranks == kernels.MISSING_RANK))
        cuts = np.flatnonzero(np.diff(ranks))

        def along(curve: Floats, places: Ints) -> Floats:
            scanned = places < len(keys) - self._grower.data.min_rows
            found = np.asarray(curve)[np.where(scanned, places, 0)]
            return np.where(scanned, found, kernels.NO_SPLIT)

        high = along(work.curve, cuts)
        low = along(work.curve_missing_low, cuts + n_missing) if n_missing else high
        thresholds = self._thresholds(0, keys, cuts)
        frame = pd.DataFrame({"threshold": thresholds, "gain": np.maximum(low, high) * self.scale})
        # As in the builder, a tie sends missing values to the larger side.
        n_present, margin = len(keys) - n_missing, self.node.tolerance
        goes_low = low > high + np.where(2 * cuts + 2 < n_present, margin, -margin)
        goes_low &= cuts + 1 < n_present
        frame["rows_low"] = cuts + 1 + n_missing * goes_low
        frame["rows_high"] = len(keys) - frame["rows_low"]
        if n_missing:
            frame["missing"] = np.where(goes_low, "low", "high")
        if feature.kind != "number":
            from_seconds = pd.to_datetime if feature.kind == "date" else pd.to_timedelta
            frame["threshold"] = from_seconds(frame["threshold"].replace(np.inf, np.nan), unit="s")
        return frame[frame["gain"] >= 0].reset_index(drop=True)

    def _search(self, column: int) -> tuple[Ints, int]:
        """Run the search on a column. Return its keys and the number of runs in its best split."""
        data, work, n_rows = self._grower.data, self._grower.work, self._problem.n_rows
        search = self._grower.kernels.split_column
        n_runs = search(data, work, column, self.node, True, kernels.NO_SPLIT)[2]
        return np.asarray(data.keys)[column * n_rows : (column + 1) * n_rows], n_runs

    def _thresholds(self, column: int, keys: Ints, cuts: Ints) -> Floats:
        """The thresholds after some positions."""
        feature = self._features[column]
        values = self._problem.columns[feature]
        low, high = (values[keys[at] & kernels.ROW_MASK].astype(float) for at in (cuts, cuts + 1))
        is_moment = self._problem.features[feature].kind != "number"
        return thresholds_between(low, high, np.full(len(cuts), is_moment))

    def _split(self, column: int) -> tuple[str, float]:
        """A column's best split in words, and its threshold if it is a number."""
        feature, work = self._problem.features[self._features[column]], self._grower.work
        keys, n_runs = self._search(column)
        ends, branches = np.array(work.run_ends[:n_runs]), np.array(work.run_branches[:n_runs])
        ranks = keys[ends - 1] >> kernels.RANK_SHIFT
        is_missing = ranks == kernels.MISSING_RANK
        if feature.kind == "category":
            texts = []
            for branch in dict.fromkeys(branches.tolist()):
                codes = ranks[(branches == branch) & ~is_missing].tolist()
                parts = [categories_text(feature, codes, most=4)] if codes else []
                texts.append(
                    " or ".join(parts + ["missing"] * int(is_missing[branches == branch].any()))
                )
            return " | ".join(texts), np.nan
        threshold = float(self._thresholds(column, keys, ends[:1] - 1)[0])
        if threshold == np.inf:
            return "not missing | missing", threshold
        aside = " or missing" if is_missing[2] and branches[2] == 0 else ""
        if feature.kind != "number":
            return f"< {value_text(feature, threshold)}{aside}", np.nan
        return f"≤ {exact_text(threshold)}{aside}", threshold
