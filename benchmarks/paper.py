"""The experiment of *Learning with Conflicts of Interest* as Markdown tables; see docs/paper.md."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from benchmarks.harness import SkippedError, data_file
from benchmarks.paper_trials import BIASES, MODELS, NOISES, SPLITS, TABLES, Split, Trial, run_split
from misreport.base.errors import InputError

GAIN_SCALE = 1e3
Row = dict[str, str]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"


def _mean(values: Iterable[float], scale: float = 1.0) -> str:
    return _number(scale * float(np.mean(list(values))))


def _spread(values: Iterable[float], scale: float = 1.0) -> str:
    """The mean and the sample standard deviation."""
    scaled = scale * np.array(list(values))
    return f"{_number(scaled.mean())} ± {_number(scaled.std(ddof=1))}"


def _count(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{sum(listed)}/{len(listed)}"


def _biased(splits: list[Split]) -> list[Trial]:
    return [trial for split in splits for trial in split.biased]


def _noisy(splits: list[Split]) -> list[Trial]:
    return [trial for split in splits for trial in split.noisy]


def _times(splits: list[Split]) -> Row:
    return {
        **{
            key.title(): f"{splits[0].description[key]:,}"
            for key in ("rows", "features", "parameters")
        },
        "Accuracy": _mean(split.accuracy for split in splits),
        "Prior and held-out models (s)": _mean(split.prior_seconds for split in splits),
        "Own model (s)": _mean(split.own_seconds for split in splits),
        "Noiseless solve (ms)": _spread((trial.seconds for trial in _biased(splits)), 1e3),
        "Noisy solve (ms)": _spread((trial.seconds for trial in _noisy(splits)), 1e3),
    }


def _gains(trials: list[Trial]) -> Row:
    return {
        "Influential": _count(trial.influential for trial in trials),
        "Ex ante": _mean((trial.ex_ante for trial in trials), GAIN_SCALE),
        "Held out": _mean((trial.held_out for trial in trials), GAIN_SCALE),
        "After the fact": _spread((trial.after_the_fact for trial in trials), GAIN_SCALE),
        "Wins": _count(trial.after_the_fact > 0 for trial in trials),
        "Losses": _count(trial.after_the_fact < 0 for trial in trials),
    }


def _information(splits: list[Split]) -> Row:
    row = {}
    for name, levels, trials in (
        ("Bias", BIASES, _biased(splits)),
        ("Noise", NOISES, _noisy(splits)),
    ):
        for level in levels:
            shares = [trial.ex_ante / trial.variance for trial in trials if trial.level == level]
            row[f"{name} {level:g}"] = f"{np.mean(shares):.2f}"
    return row


def _readings(splits: list[Split]) -> Row:
    along = np.array([trial.after_the_fact for trial in _biased(splits)])
    agreed = np.array([gain for split in splits for gain in split.agreed_gains])
    cells = [slab.after_the_fact for split in splits for slab in split.slabs]
    return {
        "Own model from the mean": f"{np.mean([split.remoteness for split in splits]):.2f}",
        "Along the bias": _mean(along, GAIN_SCALE),
        "Whole vector, lifted": _mean(along + agreed, GAIN_SCALE),
        "Whole vector, cells only": _mean(cells, GAIN_SCALE),
        "Wins, cells only": _count(gain > 0 for gain in cells),
    }


def _certificates(splits: list[Split]) -> Row:
    noisy = _noisy(splits)
    return {
        "Noiseless regret": f"{max(t.regret / t.variance for t in _biased(splits)):.2g}",
        "Noisy, exact": _count(trial.status == "exact" for trial in noisy),
        "Noisy regret": f"{max(t.regret / t.variance for t in noisy):.2g}",
        "Noisy residual": f"{max(t.residual / t.variance**0.5 for t in noisy):.2g}",
        "Share of s that z explains": f"{np.mean([split.explained for split in splits]):.2f}",
    }


def _partitions(splits: list[Split]) -> Row:
    slabs = [slab for split in splits for slab in split.slabs]
    return {
        "Passes": _count(not slab.epsilon for slab in slabs),
        "Passes with 2 or more cells": _count(not slab.epsilon for slab in slabs if slab.cells > 1),
        "Mean ε_IC": _mean(slab.epsilon for slab in slabs),
        "Largest ε_IC": _number(max(slab.epsilon for slab in slabs)),
        "Mean cells": _mean(slab.cells for slab in slabs),
        "Held-out loss": f"{np.mean([slab.held_out for slab in slabs]):.3f}",
    }


def _searches(splits: list[Split]) -> Row:
    pairs = [pair for split in splits for pair in zip(split.searched, split.slabs, strict=True)]
    return {
        "Passes with 2 or more cells": _count(not s.epsilon and s.cells > 1 for s, _ in pairs),
        "Mean cells": _mean(found.cells for found, _ in pairs),
        "Held-out loss": f"{np.mean([found.held_out for found, _ in pairs]):.3f}",
        "Below the paper's partition": _count(s.held_out < slab.held_out for s, slab in pairs),
    }


SECTIONS: dict[str, Callable[[list[Split]], Row]] = {
    "Sizes and processor time (a cached prior is only read)": _times,
    "Gain along the bias × 1,000, bias sweep": lambda splits: _gains(_biased(splits)),
    "Gain along the bias × 1,000, noise sweep": lambda splits: _gains(_noisy(splits)),
    "Ex-ante gain as a share of the prior variance along the bias": _information,
    "After-the-fact gain × 1,000 read three ways, bias sweep": _readings,
    "Certificates: largest regret in prior variances, residual in deviations": _certificates,
    "Cells only, the paper's partition (loss as a share of babbling's)": _partitions,
    "Cells only, searched partition (loss as a share of babbling's)": _searches,
}


def _markdown(rows: list[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _run(tables: list[str], models: list[str]) -> dict[tuple[str, str], list[Split]]:
    # Better to learn of a missing file now than after minutes of training.
    for table in tables:
        if not (path := data_file(TABLES[table].file)).is_file():
            raise SkippedError(f"{path} is missing; see docs/paper.md, or choose other --tables")
    results = {}
    for model in models:
        for source in (TABLES[table] for table in tables):
            print(f"{MODELS[model]} on {source.title}", file=sys.stderr)
            splits = [run_split(source, model, seed) for seed in range(SPLITS)]
            results[MODELS[model], source.title] = splits
    return results


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    chosen = parser.parse_args(arguments)
    try:
        results = _run(chosen.tables, chosen.models)
    except (SkippedError, InputError) as error:
        parser.error(str(error))
    for title, row_of in SECTIONS.items():
        rows = [
            {"Model": model, "Table": table, **row_of(splits)}
            for (model, table), splits in results.items()
        ]
        print(f"## {title}\n\n{_markdown(rows)}\n")
    for source in (TABLES[table] for table in chosen.tables if TABLES[table].drop):
        print(f"Dropped from {source.title}: {', '.join(source.drop)}.")
    print(f"This run took {time.process_time():.0f} s of processor time.")


if __name__ == "__main__":
    main()
