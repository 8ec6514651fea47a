"""Linear programs by HiGHS, with tolerances fit for users who are held exactly indifferent."""

from concurrent.futures import Future
from threading import Thread
from typing import Any

from misreport.base.arrays import Array

TOLERANCE = 1e-10
MOST_SECONDS = 20.0  # Programs are sized to take a tenth of this, but now and then HiGHS stalls.
NUMERICAL_TROUBLE = 4


def solved(*program: Any, **options: Any) -> Any:
    """SciPy's `linprog`, on a thread of its own, since HiGHS is deaf to Ctrl-C while it works."""
    from scipy.optimize import linprog

    result: Future[Any] = Future()

    def solve() -> None:
        try:
            result.set_result(linprog(*program, **options))
        except Exception as error:
            result.set_exception(error)

    # No daemon: one that came back from HiGHS while Python was closing would abort the process.
    Thread(target=solve, daemon=False).start()
    return result.result()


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
    rows = at_most if len(at_most[1]) else (None, None)
    options = {f"{side}_feasibility_tolerance": TOLERANCE for side in ("primal", "dual")}
    # Presolving saves these programs no time, and at such tolerances it fails on a few.
    options |= {"presolve": False, "time_limit": MOST_SECONDS}
    for method in ("highs-ipm", "highs-ds") if interior else ("highs-ds", "highs-ipm"):
        found = solved(costs, *rows, *equal, bounds, method, options=options)
        if found.status != NUMERICAL_TROUBLE:
            break
    return found if found.status == 0 else None
