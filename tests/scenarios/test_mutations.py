"""However a scenario is mangled, it runs or is refused: there is never a traceback."""

import copy
import datetime
import json
import os
import random
import tomllib
from contextlib import suppress

import pytest

import misreport
from misreport.scenarios.bundled import bundled
from tests.games import labeling, signaling, talk, vote

TRIES = int(os.environ.get("MISREPORT_MUTATIONS", "25"))
VALUES = [
    *(0, 1, 2, 3, -1, 10**13, 2**64, 0.0, 0.5, -0.5, 1.0, 1e-300, 1e-9, 1e99, 1e308),
    *(float("nan"), float("inf"), True, False, datetime.date(2020, 1, 1)),
    *(
        "",
        "x",
        "\0",
        "../..",
        "<b>",
        "truthful",
        "hedge",
        "regressor",
        "wrd",
        "optimal",
        "any",
        "cells",
    ),
    *([], [0], [0, 0], [1, 2, 3], ["a"], [[]], [[0, 1], [1]], [{}], {}, {"path": "x"}, {"sd": 1}),
]
COMMANDS = ("run", "run", "solve", "audit", "compare", "remedy")
FEATURES = {"x": [0.1, 0.5, 0.9], "text": ["a b", "b c", "c"]}
PLANE = {"support": [[0, 0], [1, 0], [0.5, 1]], "probs": [0.25, 0.25, 0.5]}
STARTS = {
    **{name: tomllib.loads(text) for name, text in bundled().items() if "[sweep]" not in text},
    "pairs": signaling(
        users="softmax", learners=[{"policy": "softmax", "options": {"practice": 3, "decay": 0.1}}]
    ),
    "noisy": talk(
        prior=PLANE, bias=[0.1, 0], noise=0.2, tolerance=0.01, events=[{"round": 2, "noise": 0.1}]
    ),
    "search": talk(
        prior=PLANE, bias={"direction": [1, 1], "norm": 0.1}, disclosure="search", cells=2
    ),
    "sphere": talk(
        prior={"spherical": "ball", "mean": [0, 1], "scale": 1}, bias=[1, 0], disclosure="split"
    ),
    "mixture": talk(
        [{"count": 3, "bias": {"distribution": "norm", "params": {"scale": 0.1}}}],
        prior={
            "mixture": [{"distribution": "norm", "params": {"loc": 1}, "weight": 2}],
            "truncate": [-1, 2],
        },
        bias=0.3,
    ),
    "checked": talk(prior={"support": [0, 0.4, 1]}, bias=0.3, checks={"cost": 0.1, "fine": 0.2}),
    "generated payoffs": signaling(
        {
            "generator": "asymmetric-loss",
            "types": 4,
            "bias": 0.1,
            "over": 2,
            "message_cost": [0, 0.01],
        },
        "q-learning",
        "adaptive",
    ),
    "counts": vote(
        [{"count": 1, "policy": "level-k"}, {"share": 0.5}], sampling={"size": 3, "epsilon": 0.2}
    ),
    "labels": labeling(
        [[1, 0, 1], [0, 0, 1]], [[1, 1, 1], [0, 0, 1]], "hedge", [3, 1], lying_cost=0.1
    ),
    "stumps": {
        "game": "labeling",
        "profile": {
            "labels": [[1, 0, 1], [0, 0, 1]],
            "features": FEATURES,
            "departments": ["a", "b"],
        },
        "concepts": {"kind": "stumps", "features": ["x"]},
    },
    "rankings": {
        "game": "labeling",
        "profile": {"rankings": [["a", "b"], ["b", "a"]], "weights": [1, 2]},
    },
    "roads": {
        "game": "labeling",
        "profile": {"locations": ["a", "c"], "graph": {"edges": [["a", "b", 2], ["b", "c"]]}},
    },
}
STARTS["pet-photos"]["stress"] = {"attacks": ["push"], "shares": [0.3], "gold": [0.1]}
for name in ("pet-photos", "paying-for-labels"):
    STARTS[name]["profile"] |= {"items": 30, "labelers": 6}
STARTS["loan-scoring"]["prior"]["draws"] = 6


def places(node):
    """Every container and key, at any depth."""
    for key, inner in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def mutated(start, rng):
    raw = json.loads(json.dumps(start))
    for _ in range(rng.choice((1, 1, 2))):
        node, key = rng.choice(list(places(raw)))
        action = rng.random()
        if action < 0.15:
            del node[key]
        elif action < 0.3 and isinstance(node, dict):
            donor, name = rng.choice(list(places(rng.choice(list(STARTS.values())))))
            node[str(name)] = json.loads(json.dumps(donor[name]))
        else:
            node[key] = copy.deepcopy(rng.choice(VALUES))
    return raw


@pytest.mark.parametrize("name", STARTS)
@pytest.mark.slow
def test_a_mutated_scenario_runs_or_is_refused(name):
    rng, ran = random.Random(name), 0
    # A short scenario seldom survives a mutation, so the tries go on until one does.
    for tried in range(10 * TRIES):
        if ran and tried >= TRIES:
            break
        raw = mutated(STARTS[name], rng)
        command = getattr(misreport, rng.choice(COMMANDS))
        print(command.__name__, raw)
        with suppress(misreport.InputError):
            result = command(misreport.load(raw, {"warmup": 0}, rounds=2, replications=1))
            json.dumps(result.to_dict(), allow_nan=False)
            ran += bool(result.panels())
    assert 0 < ran < TRIES


def test_a_scenario_file_with_damaged_text_loads_or_is_refused(tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "damaged.toml", 0
    for _ in range(10 * TRIES):
        content = bytearray(rng.choice(list(bundled().values())).encode())
        at = rng.randrange(len(content))
        content[at : at + rng.choice((0, 1, 5, 500))] = rng.choice(
            (b"", b'"', b"[", b"\n", b"\xff", b"=", b"9")
        )
        path.write_bytes(content)
        try:
            misreport.load(path)
        except misreport.InputError as error:
            refused += 1
            assert "damaged.toml: " in str(error)
    assert refused
