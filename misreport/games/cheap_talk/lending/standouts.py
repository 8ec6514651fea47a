"""Which suppliers report more good rows than expected, or other outcomes than were verified."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from misreport.base.errors import listing
from misreport.base.metrics import brief
from misreport.base.tables import Column, yes_or_no
from misreport.games.cheap_talk.lending.suppliers import Suppliers
from misreport.mechanisms.training.calibration import logistic_fit
from misreport.mechanisms.training.newton import sigmoid

FALSE_ALARMS = 0.01  # the chance of naming anyone at all, where no supplier differs
_count = "{:,.0f}".format


@dataclass(frozen=True)
class Outcomes:
    """One supplier's `good` rows as it reports them, against what the pooled model `expected`.

    Of its `verified` rows, it called the `overstated` ones good and the `understated` ones bad.
    """

    rows: int
    good: int
    expected: float
    z: float
    stands_out: bool
    verified: int | None
    overstated: int | None
    understated: int | None

    columns: ClassVar = (
        Column("rows", "Rows", _count),
        Column("good", "Good", _count),
        Column("expected", "Expected", _count),
        Column("z", "z", lambda z: brief(round(z, 1), signed=True)),
        Column("stands_out", "Stands out", yes_or_no),
        Column("verified", "Verified", _count),
        Column("overstated", "Called good, were bad", _count),
        Column("understated", "Called bad, were good", _count),
    )


def outcomes_by_supplier(suppliers: Suppliers) -> dict[str, Outcomes]:
    """From the most surprising excess down. A good or bad period counts for nobody."""
    from scipy.special import bdtrc

    loans = suppliers.loans
    periods = np.eye(len(loans.periods.names))[loans.periods.of]
    levels = logistic_fit(periods, loans.labels, np.ones(periods.shape[1]), suppliers.unseen)
    chances = sigmoid(suppliers.unseen + periods @ levels)
    of, sizes = loans.suppliers.of, loans.suppliers.sizes
    good, expected = np.bincount(of, loans.dataset.labels).astype(int), np.bincount(of, chances)
    z = (good - expected) / np.sqrt(np.bincount(of, chances * (1 - chances)).clip(min=1e-12))
    # A binomial tail bounds that of rows with unequal chances, and holds for a few rows too.
    stands_out = bdtrc(good - 1, sizes, expected / sizes) * len(sizes) < FALSE_ALARMS
    checked = [[None] * len(sizes)] * 3
    if loans.verified is not None:
        counts = np.bincount(of[loans.verified], minlength=len(sizes)), *loans.mismatches
        checked = [each.tolist() for each in counts]
    columns = [each.tolist() for each in (sizes, good, expected, z, stands_out)] + checked
    return {
        loans.suppliers.names[place]: Outcomes(*(each[place] for each in columns))
        for place in np.lexsort((-z, ~stands_out)).tolist()
    }


def outcomes_words(each: Mapping[str, Outcomes]) -> str:
    """Whether the table's own outcomes can be believed."""
    if next(iter(each.values())).verified is None:
        alike = "fraud and a good market look alike"
        if named := listing((f"“{name}”" for name in each if each[name].stands_out), 5):
            more = f"There are more good rows than expected at {named}"
            return f"{more}; without verified outcomes (prior.verified), {alike}."
        return f"No supplier stands out, though without verified outcomes {alike}."
    wrong = {name: (one.overstated or 0) + (one.understated or 0) for name, one in each.items()}
    worst = sorted(filter(wrong.get, wrong), key=lambda name: -(each[name].overstated or 0))
    if not worst:
        return "Every verified outcome agrees with the one reported."
    counts = (f"“{name}” ({wrong[name]:,} of {each[name].verified:,})" for name in worst)
    return f"Reported outcomes differ from the verified ones at {listing(counts, 5)}."
