"""The priors that a scenario states outright: a support, distributions, or a sphere."""

from typing import Any

import numpy as np

from misreport.base.errors import InputError, listing, unknown
from misreport.games.cheap_talk import schema
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.priors import Cloud, Density, Prior, Sphere
from misreport.scenarios.memory import fingerprint, remembered


def width_of(section: Any) -> int:
    """How many numbers make a type."""
    if isinstance(section, schema.Support):
        return np.size(section.support[0])
    return len(section.mean) if isinstance(section, schema.Spherical) else 1


def is_truncated(section: Any) -> bool:
    if isinstance(section, schema.Distribution | schema.Mixture):
        parts = getattr(section, "mixture", [section])
        return bool(section.truncate) or any(np.isinf(frozen(p).support()).any() for p in parts)
    return getattr(section, "spherical", None) == "normal"


def stated_prior(scenario: schema.TalkScenario, axis: Axis) -> Prior:
    section: Any = scenario.prior
    if isinstance(section, schema.Support):
        points = np.array([np.atleast_1d(point) for point in section.support], dtype=float)
        probs = np.array(section.probs or [1.0] * len(points))
        return Cloud(axis.turn(points)[probs > 0], probs[probs > 0])
    if isinstance(section, schema.Spherical):
        return Sphere(axis.turn(np.array(section.mean)), section.scale, section.spherical == "ball")
    parts = getattr(section, "mixture", [section])
    weights = [getattr(part, "weight", 1.0) for part in parts]

    def density() -> Density:
        shares = [weight / sum(weights) for weight in weights]
        return Density(ContinuousPrior.of([frozen(p) for p in parts], shares, section.truncate))

    return remembered(fingerprint(scenario, "prior"), density)


def frozen(family: schema.Family) -> Any:
    """The scipy.stats distribution, with its parameters set."""
    from scipy import stats

    name = family.distribution
    known = {n: kind for n, kind in vars(stats).items() if isinstance(kind, stats.rv_continuous)}
    if name not in known:
        raise unknown("scipy.stats continuous distribution", name, known)
    shapes = (known[name].shapes or "").replace(",", " ").split()
    for stray in family.params.keys() - {*shapes, "loc", "scale"}:
        raise unknown(f"{name} parameter", stray, [*shapes, "loc", "scale"])
    if missing := [shape for shape in shapes if shape not in family.params]:
        raise InputError(f"params: {name} needs {listing(missing)}. Add them.")
    made = known[name](**family.params)
    with np.errstate(all="ignore"):
        if np.isnan(made.support()).any():
            raise InputError(f"params: these are out of range for {name}. Check them.")
    return made
