"""Dawid–Skene on a generated crowd, against crowd-kit, and as the crowd grows."""

import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd

import misreport
from benchmarks.footprint import PEAK
from benchmarks.harness import Figure, SkippedError, duration, seconds

LABELS, CLASSES, PER_ITEM = 1_000_000, 5, 5


def crowd(labels: int, as_text: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers and the truth, with text or a whole number for every name."""
    rng, items, labelers = np.random.default_rng(0), labels // PER_ITEM, labels // 500
    truth, skills = rng.integers(CLASSES, size=items), rng.beta(6, 3, labelers)
    item = np.arange(items).repeat(PER_ITEM)
    apart = rng.integers(1, labelers // PER_ITEM, (items, PER_ITEM)).cumsum(axis=1)
    labeler = ((rng.integers(labelers, size=(items, 1)) + apart) % labelers).ravel()
    wrong = (truth[item] + rng.integers(1, CLASSES, labels)) % CLASSES
    label = np.where(rng.random(labels) < skills[labeler], truth[item], wrong)

    def named(prefix: str, places: np.ndarray) -> np.ndarray:
        texts = np.array([f"{prefix}{n}" for n in range(places.max() + 1)], object)
        return texts[places] if as_text else places

    answers = {"task": named("t", item), "worker": named("w", labeler), "label": named("c", label)}
    key = {"task": named("t", np.arange(items)), "truth": named("c", truth)}
    return pd.DataFrame(answers), pd.DataFrame(key)


def run(answers: pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float]:
    """The seconds and the accuracy. Reading both tables, and scoring, are included."""
    began = time.perf_counter()
    result = misreport.run(
        {
            "game": "crowd",
            "mechanism": "dawid-skene",
            "profile": {"path": answers, "truth": {"path": truth}},
        }
    )
    return time.perf_counter() - began, result.summary["accuracy"]


def _alone(labels: int) -> tuple[float, float]:
    """In a process of its own: the seconds of a run, and the megabytes beyond a small run's."""
    code = f"from benchmarks.crowds import *; run(*crowd(5000)); {PEAK}; "
    code += f"print(run(*crowd({labels}))[0]); {PEAK}"
    before, taken, after = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
    return taken, (after - before) * 1024 / 1e6


def _against_crowd_kit(as_text: bool) -> Figure:
    """The best of three for each, in turns. The rows' order changes, so nothing is remembered."""
    try:
        from crowdkit.aggregation.classification.dawid_skene import DawidSkene
    except ImportError:
        raise SkippedError("install it with: pip install --no-deps crowd-kit") from None

    (answers, truth), ours, theirs = crowd(LABELS, as_text), [], []
    for turn in range(3):
        answers = pd.concat([answers[turn:], answers[:turn]], ignore_index=True)
        ours.append(run(answers, truth))
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            labels = DawidSkene().fit_predict(answers)
        theirs.append(time.perf_counter() - began)
    (taken, accuracy), right = min(ours), labels[truth["task"]].to_numpy() == truth["truth"]
    return Figure(
        f"A `run` of Dawid–Skene on {LABELS:,} labels from a DataFrame, with "
        f"{'text' if as_text else 'whole-number'} ids: speed-up",
        f"{duration(taken)}, accuracy {accuracy:.4f}",
        f"{duration(min(theirs))}, accuracy {right.mean():.4f}, crowd-kit",
        min(theirs) / taken,
    )


def _audit_of_many_classes() -> Figure:
    def audit(classes: int) -> float:
        names = [f"class {number}" for number in range(classes)]
        scenario = misreport.load("pet-photos", {"profile.classes": names})
        return seconds(lambda: misreport.audit(scenario), 1, time.process_time)

    few, many = audit(3), audit(50)
    what = "`audit` of `pet-photos` with 50 classes, against 3"
    return Figure(what, duration(many), duration(few), many / few)


def _step_with_regret() -> Figure:
    def step(regret: bool) -> float:
        scenario = misreport.load("pet-photos", {"record.regret": regret, "rounds": 10})
        env = misreport.parallel_env(scenario)
        actions = {
            name: (seen + (name < "labeler_2")) % 3 for name, seen in env.reset(0)[0].items()
        }
        return seconds(lambda: env.step(actions), 5, time.process_time)

    without, unread = step(False), step(True)
    what = "A step of `parallel_env` on `pet-photos` with regret unread, against none"
    return Figure(what, duration(unread), duration(without), unread / without)


def measure() -> list[Figure]:
    run(*crowd(5000))  # imports
    speeds = [_against_crowd_kit(as_text) for as_text in (False, True)]
    small, large = (min(_alone(size) for _ in range(3)) for size in (LABELS // 2, 5 * LABELS))
    return [
        *speeds,
        _audit_of_many_classes(),
        _step_with_regret(),
        Figure(
            "Its time for 5,000,000 labels, against 500,000",
            duration(large[0]),
            duration(small[0]),
            large[0] / small[0],
        ),
        Figure(
            "Its memory, the DataFrame included",
            f"{large[1]:.0f} MB",
            f"{small[1]:.0f} MB",
            large[1] / small[1],
        ),
    ]
