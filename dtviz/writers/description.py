"""What an ONNX or PMML file says of its model, in the one field that it has for prose."""

from dtviz.model import Ensemble
from dtviz.wording.outcomes import costs_remark, reweighting_remark


def description(model: Ensemble) -> str:
    return " ".join(filter(None, [reweighting_remark(model), costs_remark(model), *model.notes]))
