"""Linear programs by HiGHS, with tolerances fit for users who are held exactly indifferent."""

from typing import Any

from misreport.arrays import Array

TOLERANCE = 1e-10
MOST_SECONDS = 20.0  # Programs are sized to take a tenth of this, but now and then HiGHS stalls.
NUMERICAL_TROUBLE = 4


def minimised(
    costs: Array,
    at_most: tuple[Any, Array],
    equal: tuple[Any, Array | None],
    bounds: Any = (0, None),
    interior: bool = False,
) -> Any:
    """SciPy's result, or None if there is none. Each constraint is a matrix and its right side.

    The simplex method crawls on a large degenerate program, so `interior` tries the other first.
    """
    from scipy.optimize import linprog

    rows = at_most if len(at_most[1]) else (None, None)
    options = {f"{side}_feasibility_tolerance": TOLERANCE for side in ("primal", "dual")}
    # Presolving saves these programs no time, and at such tolerances it fails on a few.
    options |= {"presolve": False, "time_limit": MOST_SECONDS}
    for method in ("highs-ipm", "highs-ds") if interior else ("highs-ds", "highs-ipm"):
        found = linprog(costs, *rows, *equal, bounds, method, options=options)
        if found.status != NUMERICAL_TROUBLE:
            break
    return found if found.status == 0 else None
