"""What is built from a scenario is kept, so that arms and replications build it once."""

import json
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from misreport.base.naming import added_classes
from misreport.scenarios.schema import Scenario

T = TypeVar("T")
KEPT = 8
_built: OrderedDict[tuple[Any, ...], Any] = OrderedDict()


def fingerprint(scenario: Scenario, *keys: str) -> str:
    """These keys' values, and the contents of the scenario's files."""
    values = scenario.model_dump(mode="json", include=set(keys) or None)
    digests = [scenario.files.digest(path) for path in scenario.paths()]
    return json.dumps([values, digests], sort_keys=True)


def remembered(content: str, build: Callable[[], T]) -> T:
    key = (content, *added_classes())  # a class redefined in a notebook keeps its name
    built = _built.pop(key) if key in _built else build()
    _built[key] = built
    while len(_built) > KEPT:
        _built.popitem(last=False)
    return built
