"""How good and how small the default tree is, beside scikit-learn, YDF's CART and R's rpart.

Run `python -m benchmarks.accuracy`, or add `tuning` for the tables on which the defaults were
tuned. Every learner gets the same five folds.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtviz
from benchmarks import real_tables

RPART = """
library(rpart)
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
fold <- rows$fold
rows$fold <- NULL
for (held_out in sort(unique(fold))) {
  tree <- rpart(y ~ ., rows[fold != held_out, ], method = "class")
  test <- rows[fold == held_out, ]
  right <- as.character(predict(tree, test, type = "class")) == as.character(test$y)
  cat(mean(right), sum(tree$frame$var == "<leaf>"), "\\n")
}
"""
SIZES = [2, 4, 6, 8, 12, 16, 24, 32, 64]
MEASURES = {"accuracy": accuracy_score, "AUC": roc_auc_score, "R²": r2_score}


def by_fold(fit_and_predict, measure, frame, y, folds):
    """The score and the number of leaves in each fold."""
    results = []
    for test in (folds == fold for fold in np.unique(folds)):
        answers, leaves = fit_and_predict(frame[~test], y[~test], frame[test])
        results.append((MEASURES[measure](y[test], answers), leaves))
    return results


def answers_of(model, measure, test):
    return model.predict_proba(test)[:, 1] if measure == "AUC" else model.predict(test)


def with_dtviz(measure, frame, y, folds, **options):
    def fit_and_predict(train, targets, test):
        task = "regression" if measure == "R²" else "classification"
        model = dtviz.fit(train, targets, task=task, **options)
        return answers_of(model, measure, test), model.n_leaves

    return by_fold(fit_and_predict, measure, frame, y, folds)


def with_sklearn(measure, frame, y, folds, **options):
    def fit_and_predict(train, targets, test):
        kind = DecisionTreeRegressor if measure == "R²" else DecisionTreeClassifier
        tree = kind(random_state=0, **options).fit(train, targets)
        return answers_of(tree, measure, test), tree.get_n_leaves()

    return by_fold(fit_and_predict, measure, pd.get_dummies(frame), y, folds)


def with_grid_search(measure, frame, y, folds):
    def fit_and_predict(train, targets, test):
        tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=20, random_state=0)
        shuffled = StratifiedKFold(5, shuffle=True, random_state=0)
        search = GridSearchCV(tree, {"max_leaf_nodes": SIZES}, scoring="roc_auc", cv=shuffled)
        best = search.fit(train, targets).best_estimator_
        return answers_of(best, measure, test), best.get_n_leaves()

    return by_fold(fit_and_predict, measure, pd.get_dummies(frame), y, folds)


def with_ydf(measure, frame, y, folds):
    import ydf

    def fit_and_predict(train, targets, test):
        task = ydf.Task.REGRESSION if measure == "R²" else ydf.Task.CLASSIFICATION
        model = ydf.CartLearner(label="y", task=task).train(train.assign(y=targets), verbose=0)
        answers = model.predict_class(test) if measure == "accuracy" else model.predict(test)
        if measure == "AUC" and model.label_classes()[1] != max(targets):
            answers = -answers
        return answers, (model.num_nodes() + 1) // 2

    return by_fold(fit_and_predict, measure, frame, y, folds)


def with_rpart(measure, frame, y, folds):
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "rpart.R"), Path(folder, "table.csv")
        script.write_text(RPART)
        frame.assign(y=y, fold=folds).to_csv(table, index=False)
        printed = subprocess.run(["Rscript", script, table], check=True, capture_output=True).stdout
    return np.array(printed.split(), float).reshape(-1, 2)


def learners_for(measure):
    learners = {"dtviz": with_dtviz, "scikit-learn": with_sklearn, "YDF": with_ydf}
    if measure == "accuracy":
        learners["rpart"] = with_rpart
    if measure == "AUC":
        learners["scikit-learn, grid search"] = with_grid_search
    for size in (8, 16):
        learners[f"dtviz, {size} leaves"] = partial(with_dtviz, max_leaves=size)
        learners[f"scikit-learn, {size} leaves"] = partial(with_sklearn, max_leaf_nodes=size)
    return learners


def report(measure, lines):
    """A row for each table, with each learner's score and leaves, and then their means."""
    learners = learners_for(measure)
    print(f"\n| {measure} | {' | '.join(learners)} |\n|---|{'--:|' * len(learners)}")

    def print_row(name, figures):
        cells = [f"{score:.4f} ({leaves:,.1f})" for score, leaves in figures]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    results = []
    for line in lines:
        table = real_tables.load(line)
        results.append([np.mean(each(measure, *table), axis=0) for each in learners.values()])
        print_row(line.split()[1], results[-1])
    scores, leaves = np.transpose(results)
    means = zip(scores.mean(axis=1), np.exp(np.log(leaves).mean(axis=1)), strict=True)
    print_row(f"mean of {len(lines)} (geometric mean of leaves)", means)


def main():
    if sys.argv[1:] == ["tuning"]:
        report("AUC", real_tables.TUNING_TWO_CLASSES)
        report("accuracy", real_tables.TUNING_TWO_CLASSES + real_tables.TUNING_MORE_CLASSES)
        report("R²", real_tables.TUNING_REGRESSIONS)
    else:
        report("AUC", real_tables.TWO_CLASSES)
        report("accuracy", real_tables.CLASSIFICATIONS)
        report("R²", real_tables.REGRESSIONS)


if __name__ == "__main__":
    main()
