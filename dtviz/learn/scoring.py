"""How good a model is on a table, and how good a way of fitting is on rows that it never saw."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dtviz.errors import DtvizError, DtvizWarning, check_whole, listing
from dtviz.learn.dataset import prepare_dataset
from dtviz.learn.fitting import resolved, train, warn_of_dropped_rows
from dtviz.learn.pruning import stratified_folds
from dtviz.learn.report import left_out_lines
from dtviz.learn.target import column_of, is_present
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import UNSEEN, Ensemble, Feature, Label
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.features import label_text
from dtviz.model.predict import class_indices, predict
from dtviz.options import FitOptions, ReadOptions, documents, gather
from dtviz.options.fitting import CategorySplits, ClassWeights, Costs, Criterion, Prune, Task
from dtviz.options.reading import Missing
from dtviz.progress import progress
from dtviz.tables import Column, Table, encode, read_for
from dtviz.wording.phrases import number_text, one_line, plural

if TYPE_CHECKING:
    import pandas as pd

_MOST_CLASSES_PRINTED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """The figures for a classifier or for a regression; those of the other kind are None.

    Precision, recall and F1 are plain means over the classes that occur or are predicted.
    """

    method: str
    rows: int
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    classes: tuple[Label, ...] = ()
    counts: Ints | None = None  # Actual × predicted class, summed over any repeats.
    fold_scores: tuple[float, ...] = ()  # The accuracy or RMSE of each fold.

    @cached_property
    def confusion(self) -> "pd.DataFrame":
        """A row per actual class and a column per predicted class."""
        import pandas as pd

        actual, predicted = (pd.Index(self.classes, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(self.counts, actual, predicted)

    @cached_property
    def by_class(self) -> "pd.DataFrame":
        """Each class's precision, recall, F1 and rows."""
        import pandas as pd

        figures = {} if self.counts is None else _by_class(self.counts)
        return pd.DataFrame(figures, pd.Index(self.classes, name="class"))

    def __repr__(self) -> str:
        if self.counts is None:
            figures = {"RMSE": self.rmse, "MAE": self.mae, "R²": self.r2}
            shown = {name: number_text(value or 0.0) for name, value in figures.items()}
        else:
            figures = {"Accuracy": self.accuracy, "Precision": self.precision}
            figures |= {"Recall": self.recall, "F1": self.f1}
            shown = {name: f"{value:.3f}" for name, value in figures.items()}
        if self.fold_scores:
            spread = number_text(float(f"{np.std(self.fold_scores, ddof=1):.2g}"))
            shown[next(iter(shown))] += f" (standard deviation over the folds: {spread})"
        lines = [self.method, *(f"{name:<10}{text}" for name, text in shown.items())]
        if self.classes:
            by_class = self.by_class.rename(index=_printable)
            lines += ["", frame_text(by_class, float_format="{:.3f}".format)]
        if 0 < len(self.classes) <= _MOST_CLASSES_PRINTED:
            confusion = self.confusion.rename(index=_printable, columns=_printable)
            title = "Confusion matrix (a row per actual class, a column per predicted class)"
            lines += ["", title, frame_text(confusion)]
        return "\n".join(lines)


def score(model: Ensemble, table: Any, target: Any, options: ReadOptions) -> Scores:
    """Compare a model's predictions with a table's target, by default the one it was fitted to."""
    table = read_for(model, table, options)
    answers = target_column(model, table, target)
    known = np.flatnonzero(is_present(answers))
    if not len(known):
        raise DtvizError(f"No row has a value for {answers.name!r}, so there is nothing to score.")
    warn_of_dropped_rows(table.n_rows - len(known))
    matrix = encode(table, model.features, model.used_features)
    if len(known) < table.n_rows:
        matrix, answers = matrix[known], answers.take(known)
    predicted = _predict(model, matrix)
    if n_blank := np.count_nonzero(predicted < 0 if model.classes else np.isnan(predicted)):
        raise DtvizError(
            f"The model gives no answer for {plural(int(n_blank), 'row')}. Take them out."
        )
    actual, classes = _class_positions(model, answers) if model.classes else (answers.values, ())
    method = f"Scores on {plural(len(known), 'row')} (held out only if the model never saw them)"
    return _compare(method, actual, predicted, classes)


@documents(FitOptions, ReadOptions)
def cross_validate(
    table: Any,
    target: Any,
    folds: int = 5,
    repeats: int = 1,
    *,
    task: Task = FitOptions.task,
    criterion: Criterion = FitOptions.criterion,
    category_splits: CategorySplits = FitOptions.category_splits,
    discount: bool | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = FitOptions.ignore,
    categorical: Sequence[str] = FitOptions.categorical,
    weights: Any = None,
    class_weights: ClassWeights | None = None,
    min_samples_leaf: int | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_gain: float | None = None,
    prune: Prune = FitOptions.prune,
    event: Any = None,
    costs: Costs | None = None,
    merge: bool = FitOptions.merge,
    seed: int = FitOptions.seed,
    threads: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    missing: Missing | None = None,
) -> Scores:
    """Score each row by a tree fitted, and pruned, without it. Folds are stratified by class.

    The rows are divided into `folds`, and that is done `repeats` times.
    """
    fitting, read_options = gather(FitOptions, locals()), gather(ReadOptions, locals())
    check_whole("folds", folds, 2)
    check_whole("repeats", repeats, 1)
    dataset, decisions = prepare_dataset(table, target, fitting, read_options)
    warn_of_dropped_rows(decisions.rows_without_target)
    if folds > dataset.n_rows:
        raise DtvizError(f"{folds} folds need as many rows, and there are {dataset.n_rows}.")
    fitting = resolved(fitting, dataset.n_rows)
    pairs = []
    with progress("Cross-validating", folds * repeats) as advance:
        for held_out in stratified_folds(dataset, folds, repeats, fitting.seed):
            model, _ = train(dataset.take(np.flatnonzero(~held_out)), fitting)
            rows = np.flatnonzero(held_out)
            predicted = _predict(model, dataset.encoded(rows, model.used_features))
            pairs.append((dataset.targets[rows], predicted))
            advance(1)
    method = f"Held-out scores on {plural(dataset.n_rows, 'row')}, by {folds}-fold cross-validation"
    method += f" repeated {repeats} times" if repeats > 1 else ""
    method = "\n".join(
        [*map(one_line, decisions.notes), *left_out_lines(decisions.left_out), method]
    )
    actual, predicted = map(np.concatenate, zip(*pairs, strict=True))
    by_fold = [np.mean(a == p) if dataset.classes else _rmse(a - p) for a, p in pairs]
    pooled = _compare(method, actual, predicted, dataset.classes)
    return replace(pooled, rows=dataset.n_rows, fold_scores=tuple(map(float, by_fold)))


def target_column(model: Ensemble, table: Table, target: Any) -> Column:
    """The column to judge a model by, which is by default the one that it was fitted to."""
    if target is None and model.target is None:
        raise DtvizError("The model does not name its target. Say which column it is with target.")
    given = model.target if target is None else target
    answers = column_of(table, given, "target")
    if not model.classes and (answers.kind != "number" or np.isinf(answers.values).any()):
        raise DtvizError(f"The model predicts numbers, so {answers.name!r} must hold finite ones.")
    return answers


def _predict(model: Ensemble, matrix: Floats) -> Array:
    return class_indices(model, matrix) if model.classes else predict(model, matrix)


def _class_positions(model: Ensemble, answers: Column) -> tuple[Ints, tuple[Label, ...]]:
    """Each row's class, among the model's classes followed by those that it lacks."""
    check_limit(f"classes in {answers.name!r}", answers.n_distinct, MAX_CLASSES)
    answers = answers.as_categories()
    labels = answers.feature.categories
    feature = Feature(answers.name, "category", model.classes, tolerant=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DtvizWarning)
        codes = encode({answers.name: list(labels)}, [feature], [0])[:, 0]
    unknown = np.flatnonzero((codes == UNSEEN) | np.isnan(codes))
    new_classes = tuple(labels[i] for i in unknown)
    if len(unknown) == len(labels):
        raise DtvizError(
            f"{answers.name!r} holds {listing(labels)}, but the model's classes are "
            f"{listing(model.classes)}. Check the target."
        )
    if new_classes:
        message = f"The model has no class {listing(new_classes)}, so those rows count as wrong."
        warnings.warn(message, DtvizWarning, 4)
    codes[unknown] = len(model.classes) + np.arange(len(unknown))
    return codes.astype(np.int64)[answers.values], model.classes + new_classes


def _compare(method: str, actual: Array, predicted: Array, classes: tuple[Label, ...]) -> Scores:
    if not classes:
        errors = actual - predicted
        rmse, spread = _rmse(errors), _rmse(actual - actual.mean())
        r2 = 1 - (rmse / spread) ** 2 if spread else float(rmse == 0)
        return Scores(method, len(actual), rmse=rmse, mae=float(np.abs(errors).mean()), r2=r2)
    n = len(classes)
    counts = np.bincount(actual * n + predicted, minlength=n * n).reshape(n, n)
    figures, occurs = _by_class(counts), (counts.sum(axis=0) + counts.sum(axis=1)) > 0
    means: dict[str, Any] = {
        name: float(figures[name][occurs].mean()) for name in ("precision", "recall", "f1")
    }
    accuracy = float(counts.trace() / len(actual))
    return Scores(method, len(actual), accuracy, classes=classes, counts=counts, **means)


def _rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def _by_class(counts: Ints) -> dict[str, Array]:
    right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(actual, 1),
        "f1": 2 * right / np.maximum(actual + predicted, 1),
        "rows": actual,
    }


def frame_text(frame: "pd.DataFrame", **layout: Any) -> str:
    """A whole frame, aligned even where its text has wide characters."""
    import pandas as pd

    with pd.option_context("display.unicode.east_asian_width", True):
        lines = frame.to_string(index_names=False, **layout).splitlines()
    return "\n".join(map(str.rstrip, lines))


def _printable(label: Label) -> str:
    return one_line(label_text(label))
