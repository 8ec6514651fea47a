"""A model that has learned nothing cannot be steered, and would pass for a safe one."""

from misreport.base.metrics import percent
from misreport.sim.intervals import Measured


def poor_fit_warnings(fit: Measured, constant: Measured, model_key: str) -> list[str]:
    """From the held-out errors of the honest model, and of one that always gives the same label."""
    if (constant - fit).estimate().side > 0:
        return []
    return [
        "On held-out items, the model of the honest labels is not clearly better than always "
        f"giving the commoner label: their errors are {percent(fit.mean)} and "
        f"{percent(constant.mean)}. So these results say little about lying. Add items or "
        f"features, or try another {model_key}."
    ]
