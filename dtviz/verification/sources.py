"""Ask another library's fitted model about probe rows, through its own `predict`."""

from collections.abc import Iterator
from datetime import time
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature
from dtviz.model.arrays import Array, Bools
from dtviz.verification.answers import Answers

if TYPE_CHECKING:
    import pandas as pd

_HUGE = 1e30  # A scaler may take a larger number out of float32's range, which libraries refuse.


class _CategoryForm(Enum):
    """How a category column is handed to the source. Libraries differ in what they take."""

    OBJECTS_WITH_NAN = auto()
    OBJECTS_WITH_NONE = auto()
    PANDAS_CATEGORY = auto()
    CODES = auto()


class Source:
    """A fitted model. `as_read` gives its columns and classes, and is never asked to predict."""

    def __init__(self, fitted: Any, as_read: Ensemble) -> None:
        self._fitted, self._as_read = fitted, as_read
        self._libraries = {base.__module__.partition(".")[0] for base in type(fitted).__mro__}
        if not hasattr(fitted, "predict") or "pyspark" in self._libraries:
            raise DtvizError(
                f"verify cannot call a {type(fitted).__name__} on a table. To compare with it as "
                "dtviz reads it, pass dtviz.load(other)."
            )
        self._number_type = np.float32 if as_read.fitted_on_float32 else np.float64
        self._ordinary_row = {each.name: _ordinary_value(each) for each in as_read.features}
        self._choose_category_form()

    def _choose_category_form(self) -> None:
        """Take the first form in which the source accepts an ordinary row."""
        if self._libraries & {"xgboost", "lightgbm"}:
            forms = [_CategoryForm.PANDAS_CATEGORY, _CategoryForm.CODES]
        else:
            forms = [_CategoryForm.OBJECTS_WITH_NAN, _CategoryForm.PANDAS_CATEGORY]
        for form in forms:
            self._form = form
            if (error := self._refusal({})) is None:
                return
        name = type(self._fitted).__name__
        raise DtvizError(f"This {name} does not take the model's columns: {error}")

    def try_none_for_blanks(self) -> bool:
        """Give blank categories as None from now on, which scikit-learn tells from NaN."""
        self._form = _CategoryForm.OBJECTS_WITH_NONE
        return "sklearn" in self._libraries and self._refusal({}) is None

    def acceptable(self, rows: "pd.DataFrame") -> tuple["pd.DataFrame", Bools]:
        """The rows with an ordinary value for each that is refused, and which rows had one."""
        accepted, changed = rows.copy(), np.zeros(len(rows), bool)
        for feature in self._as_read.features:
            name = feature.name
            for cells in _unusual_cells(feature, rows[name]):
                if cells.any() and self._refusal({name: rows[name][cells].iloc[0]}):
                    accepted.loc[cells, name] = self._ordinary_row[name]
                    changed |= cells
        return accepted, changed

    def _refusal(self, cells: dict[str, Any]) -> str | None:
        """What the source says, if it raises on the ordinary row with these cells put in."""
        import pandas as pd

        try:
            self._predictions(pd.DataFrame([self._ordinary_row | cells] * 2, dtype=object))
        except Exception as error:  # Each library has errors of its own.
            return str(error).strip().partition("\n")[0] or repr(error)
        return None

    def answers(self, rows: "pd.DataFrame") -> Answers:
        try:
            predictions, probabilities = self._predictions(rows)
        except Exception as error:
            name = type(self._fitted).__name__
            raise DtvizError(f"This {name} fails on the probe rows: {error}") from error
        if probabilities is None:
            return Answers(predictions)
        own_classes = np.asarray(getattr(self._fitted, "classes_", ())).tolist()
        classes = own_classes or self._as_read.classes
        return Answers(predictions, dict(zip(classes, probabilities.T, strict=False)))

    def _predictions(self, rows: "pd.DataFrame") -> tuple[Array, Array | None]:
        """The predictions, and the class probabilities if the source gives them."""
        fitted, table = self._fitted, self._table(rows)
        if type(fitted).__name__ == "CatBoost":
            return self._catboost_predictions(table)
        if type(fitted).__name__ == "Booster":
            return self._booster_predictions(table)
        probabilities = fitted.predict_proba(table) if hasattr(fitted, "predict_proba") else None
        return np.ravel(fitted.predict(table)), probabilities

    def _catboost_predictions(self, table: Any) -> tuple[Array, Array | None]:
        """Unlike its subclasses, the class `CatBoost` predicts raw scores unless told otherwise."""
        predict = self._fitted.predict
        if self._as_read.classes:
            return predict(table, "Class").ravel(), predict(table, "Probability")
        return predict(table, "Exponent" if self._as_read.link == "exp" else "RawFormulaVal"), None

    def _booster_predictions(self, table: Any) -> tuple[Array, Array | None]:
        """For classes, a `Booster` of XGBoost or LightGBM mostly predicts their probabilities."""
        if "xgboost" in self._libraries:
            import xgboost

            matrix = xgboost.DMatrix(table, enable_categorical=True)
            output = self._fitted.predict(matrix, validate_features=False)
        else:
            output = self._fitted.predict(table)
        classes = self._as_read.classes
        if not classes or (output.ndim == 1 and not self._as_read.is_binary_margin):
            return output, None
        probabilities = np.column_stack((1 - output, output)) if output.ndim == 1 else output
        return np.array(classes, object)[probabilities.argmax(axis=1)], probabilities

    def _table(self, rows: "pd.DataFrame") -> Any:
        import pandas as pd

        features = self._as_read.features
        table = pd.DataFrame({each.name: self._column(each, rows[each.name]) for each in features})
        return table.to_numpy() if self._form is _CategoryForm.CODES else table

    def _column(self, feature: Feature, cells: "pd.Series[Any]") -> Any:
        """Text that marks a missing number or date becomes a blank, which is all a source takes."""
        import pandas as pd

        if feature.kind == "time":
            return cells
        if feature.kind == "date":
            return pd.to_datetime(cells, errors="coerce")
        if feature.kind == "number" or feature.rounding != "none":
            return pd.to_numeric(cells, errors="coerce").astype(self._number_type)
        if self._form is _CategoryForm.OBJECTS_WITH_NONE:
            return cells.astype(object).where(cells.notna(), None)
        if self._form is _CategoryForm.OBJECTS_WITH_NAN:
            return cells.astype(object).where(cells.notna(), np.nan)
        if "lightgbm" not in self._libraries:
            cells = _with_unseen_names_last(feature, cells)
        known = pd.Index(list(dict.fromkeys([*feature.categories, *cells.dropna().unique()])))
        coded = pd.Series(pd.Categorical(cells, known), cells.index)
        if self._form is _CategoryForm.CODES:
            return coded.cat.codes.where(cells.notna()).astype(np.float64)
        return coded


def _ordinary_value(feature: Feature) -> Any:
    """A value that no source should refuse."""
    if feature.categories:
        return feature.categories[0]
    by_kind = {
        "number": 0.0,
        "category": 0,
        "date": np.datetime64("2000-01-01", "us"),
        "time": time(12),
    }
    return by_kind[feature.kind]


def _unusual_cells(feature: Feature, column: "pd.Series[Any]") -> Iterator[Bools]:
    """A mask for each kind of value that some sources refuse: blank, unseen or out of range."""
    import pandas as pd

    if feature.kind == "number":
        column = pd.to_numeric(column, errors="coerce")
        # A dtviz estimator refuses a number above the ceiling of a column of percentages.
        yield (column.abs() > (feature.notation.ceiling or _HUGE)).to_numpy()
    blank = column.isna().to_numpy()
    yield blank
    if feature.kind == "category":
        yield ~blank & ~column.isin(feature.categories).to_numpy()


def _with_unseen_names_last(feature: Feature, cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """XGBoost 3.2 mistakes an unseen name for the next one in the alphabet, if there is one."""
    if not feature.categories or not all(isinstance(each, str) for each in feature.categories):
        return cells
    last = max(map(str, feature.categories))
    return cells.where(cells.isna() | cells.isin(feature.categories), f"{last}?")
