"""Every speed and memory figure, each beside its baseline: python -m benchmarks [NAME ...]"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import SkippedError, measured

SUITES = (
    "everyday",
    "engine",
    "footprint",
    "solvers",
    "peer",
    "remedies",
    "equilibria",
    "pairs",
    "concepts",
    "training",
    "refits",
    "crowds",
    "leaderboards",
    "lending",
    "sweeps",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(SUITES)}")
    names = parser.parse_args().names or SUITES
    if unknown := set(names) - set(SUITES):
        parser.error(f"unknown benchmark {unknown.pop()!r}; choose from {', '.join(SUITES)}")
    print("| What | Ours | Baseline | Ratio |\n|---|--:|--:|--:|", flush=True)
    for name in names:
        # A fresh process each, so that one suite's garbage does not slow the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                figures = pool.submit(measured, name).result()
            except SkippedError as reason:
                print(f"Skipped {name}: {reason}", file=sys.stderr)
                continue
        for f in figures:
            ratio = f"{f.ratio:,.0f}" if f.ratio >= 100 else f"{f.ratio:.3g}"
            print(f"| {f.what} | {f.ours} | {f.baseline} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
