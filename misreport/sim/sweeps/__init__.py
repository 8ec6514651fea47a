"""`sweep`: a grid over scenario keys, times replications, on local cores or a cluster."""

from misreport.sim.sweeps.experiment import sweep
from misreport.sim.sweeps.result import Sweep

__all__ = ["Sweep", "sweep"]
