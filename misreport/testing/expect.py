"""Assertions that hold under `python -O` too."""

import pickle
from typing import Any, TypeVar

import cloudpickle
import numpy as np

T = TypeVar("T")


def expect(holds: Any, subject: object, promise: str) -> None:
    if not holds:
        raise AssertionError(f"'{subject}' breaks its contract: {promise}")


def alike(these: Any, those: Any) -> bool:
    same_shape = np.shape(these) == np.shape(those)
    return same_shape and np.allclose(these, those, rtol=0, atol=1e-9, equal_nan=True)


def travelled(subject: T) -> T:
    """As it would arrive in a worker process."""
    try:
        return pickle.loads(cloudpickle.dumps(subject))
    except (pickle.PicklingError, TypeError) as error:
        raise AssertionError(f"'{subject}' breaks its contract: it must pickle ({error})") from None
