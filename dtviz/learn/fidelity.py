"""How closely a distilled tree follows its model."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from dtviz.wording.phrases import number_text, plural, rate_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Closeness:
    """Of one tree's output to the model's: its number, or its probabilities."""

    leaves: int
    r2: float
    standard_error: float  # Of `r2`.
    rmse: float
    agreement: float | None  # The share of rows that get the model's class. None for regression.

    @property
    def r2_text(self) -> str:
        """A tree that misses anything must not round to a perfect score."""
        return ">0.999" if 0.9995 <= self.r2 < 1 - 1e-9 else f"{round(self.r2, 3) + 0.0:.3f}"

    @property
    def agreement_text(self) -> str:
        if self.agreement is None:
            return ""
        return f"{self.agreement:.1%}" if self.agreement < 0.995 else rate_text(self.agreement)


@dataclass(frozen=True, repr=False)
class Fidelity(Closeness):
    """Measured on real rows that the tree did not see, and that lent nothing to a synthetic row."""

    rows: int
    sizes: tuple[Closeness, ...]  # What smaller values of `max_leaves` give, and last the tree.

    @property
    def by_size(self) -> "pd.DataFrame":
        """`sizes`, with a row for each."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.sizes)).dropna(axis=1, how="all")

    def __repr__(self) -> str:
        output = "predictions" if self.agreement is None else "probabilities"
        lines = [
            f"Fidelity on {plural(self.rows, 'held-out row')}: R² {self.r2_text} ± "
            f"{self.standard_error:.3f} against the model's {output}, "
            f"RMSE {number_text(self.rmse, 3)}."
        ]
        if self.agreement is not None:
            lines.append(f"It gives the model's class for {self.agreement_text} of them.")
        lines += ["By size:", "  leaves      R²"]
        lines[-1] += "" if self.agreement is None else "  same class"
        for size in self.sizes:
            lines.append(f"{size.leaves:>8}{size.r2_text:>8}{size.agreement_text:>12}".rstrip())
        return "\n".join(lines)
