"""Models as parameter vectors. Importing this package registers the built-in ones."""

from misreport.mechanisms.training import linear, mlp  # noqa: F401
from misreport.mechanisms.training.trainer import Task, Trainer

__all__ = ["Task", "Trainer"]
