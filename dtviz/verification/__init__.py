"""Compare a model with another predictor, on rows that probe every split."""

from dtviz.verification.comparison import verify
from dtviz.verification.result import Disagreement, Verification

__all__ = ["Disagreement", "Verification", "verify"]
