"""Ask another library's fitted model about probe rows, through its own `predict`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature
from dtviz.model.arrays import Array, Bools
from dtviz.verification.answers import Answers

if TYPE_CHECKING:
    import pandas as pd


class Source:
    """`shape` gives the columns that `fitted` takes, and its classes. It answers no row."""

    def __init__(self, fitted: Any, shape: Ensemble) -> None:
        self._fitted, self._shape = fitted, shape
        self._libraries = {base.__module__.partition(".")[0] for base in type(fitted).__mro__}
        if not hasattr(fitted, "predict") or "pyspark" in self._libraries:
            raise DtvizError(
                f"verify cannot call a {type(fitted).__name__} on a table. To compare with it as "
                "dtviz reads it, pass dtviz.load(other)."
            )
        # Some libraries want pandas' category type, some refuse it, and some kept only codes.
        forms = ["categories", "objects", "objects with None"]
        if self._libraries & {"xgboost", "lightgbm"}:
            forms = ["categories", "codes"]
        self._numbers = np.float32 if shape.fitted_on_float32 else np.float64
        self._ordinary = {feature.name: _ordinary_value(feature) for feature in shape.features}
        for self._form in forms:
            if (error := self._refusal({})) is None:
                break
        else:
            raise DtvizError(
                f"This {type(fitted).__name__} does not take the model's columns: {error}"
            )

    def try_none_for_blanks(self) -> bool:
        """Give blank categories as None from now on, which scikit-learn tells from NaN."""
        self._form = "objects with None"
        return "sklearn" in self._libraries and self._refusal({}) is None

    def acceptable(self, rows: "pd.DataFrame") -> tuple["pd.DataFrame", Bools]:
        """The rows with an ordinary value for each that is refused, and which rows had one."""
        rows = rows.copy()
        changed = np.zeros(len(rows), bool)
        for name, cells in list(self._suspects(rows)):
            if self._refusal({name: rows[name][cells].iloc[0]}):
                rows.loc[cells, name] = self._ordinary[name]
                changed |= cells
        return rows, changed

    def _suspects(self, rows: "pd.DataFrame") -> Iterator[tuple[str, Bools]]:
        """By column, the cells of each kind that some library refuses."""
        for feature in self._shape.features:
            column = rows[feature.name]
            blank = column.isna().to_numpy()
            kinds = [blank]
            if feature.kind == "category":
                kinds.append(~blank & ~column.isin(feature.categories).to_numpy())
            elif column.dtype == np.float64:  # Scaling may take these past float32's range.
                kinds.append(abs(column.to_numpy()) > 1e30)
            yield from ((feature.name, cells) for cells in kinds if cells.any())

    def _refusal(self, cells: dict[str, Any]) -> str | None:
        import pandas as pd

        try:
            self._predictions(pd.DataFrame([self._ordinary | cells] * 2, dtype=object))
        except Exception as error:  # Each library has errors of its own.
            return str(error).strip().partition("\n")[0] or repr(error)
        return None

    def answers(self, rows: "pd.DataFrame") -> Answers:
        try:
            predictions, shares = self._predictions(rows)
        except Exception as error:
            name = type(self._fitted).__name__
            raise DtvizError(f"This {name} fails on the probe rows: {error}") from error
        if shares is None:
            return Answers(predictions)
        classes = np.asarray(getattr(self._fitted, "classes_", ())).tolist() or self._shape.classes
        return Answers(predictions, dict(zip(classes, shares.T, strict=False)))

    def _predictions(self, rows: "pd.DataFrame") -> tuple[Array, Array | None]:
        fitted, classes = self._fitted, self._shape.classes
        table = self._table(rows)
        if "catboost" in self._libraries and type(fitted).__name__ == "CatBoost":
            if classes:  # Unlike its subclasses, this one predicts raw scores unless told.
                return fitted.predict(table, "Class").ravel(), fitted.predict(table, "Probability")
            kind = "Exponent" if self._shape.link == "exp" else "RawFormulaVal"
            return fitted.predict(table, kind), None
        if type(fitted).__name__ != "Booster":
            shares = fitted.predict_proba(table) if hasattr(fitted, "predict_proba") else None
            return np.ravel(fitted.predict(table)), shares
        if "xgboost" in self._libraries:
            import xgboost

            table = xgboost.DMatrix(table, enable_categorical=True)
            output = fitted.predict(table, validate_features=False)
        else:
            output = fitted.predict(table)
        if not classes or (output.ndim == 1 and not self._shape.is_binary_margin):
            return output, None
        shares = np.column_stack((1 - output, output)) if output.ndim == 1 else output
        return np.array(classes, object)[shares.argmax(axis=1)], shares

    def _table(self, rows: "pd.DataFrame") -> Any:
        import pandas as pd

        columns = {each.name: self._column(each, rows[each.name]) for each in self._shape.features}
        table = pd.DataFrame(columns)
        return table.to_numpy() if self._form == "codes" else table

    def _column(self, feature: Feature, cells: "pd.Series[Any]") -> Any:
        import pandas as pd

        if feature.kind == "date":
            return pd.to_datetime(cells)
        if feature.kind == "number" or feature.rounding != "none":
            return cells.astype(self._numbers)
        if self._form == "objects with None":
            return cells.astype(object).where(cells.notna(), None)
        if self._form == "objects":
            return cells.astype(object).where(cells.notna(), np.nan)
        if feature.categories and all(isinstance(each, str) for each in feature.categories):
            # XGBoost 3.2 mistakes an unseen name for the next one in the alphabet, if there is one.
            last = max(map(str, feature.categories))
            cells = cells.where(cells.isna() | cells.isin(feature.categories), f"{last}?")
        known = pd.Index(list(dict.fromkeys([*feature.categories, *cells.dropna().unique()])))
        coded = pd.Series(pd.Categorical(cells, known), cells.index)
        if self._form == "codes":
            return coded.cat.codes.where(cells.notna()).astype(np.float64)
        return coded


def _ordinary_value(feature: Feature) -> Any:
    if feature.kind == "date":
        return np.datetime64("2000-01-01", "us")
    return feature.categories[0] if feature.categories else 0 if feature.kind == "category" else 0.0
