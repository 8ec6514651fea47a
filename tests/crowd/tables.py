"""Crowds that several tests start from."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

import misreport
from misreport.games.crowd.profiles import profile_of

REAL = {
    "bluebirds": ("bluebirds_answer.csv", "bluebirds_truth.csv"),
    "rte": ("rte_crowd.txt", "rte_truth.txt"),
    "dog": ("dog_answer.csv", "dog_truth.csv"),
    "product": ("product_answer.csv.gz", "product_truth.csv.gz"),
}
WITH_GOLD = {
    "weather": "weather_crowdflower.csv",
    "music": "music_genre.csv",
    "polarity": "sentence_polarity.csv.gz",
}
PUBLIC = (*REAL, *WITH_GOLD)
TOPICS = ["mayor", "tax", "school", "park", "bus", "sport"]
GENERATED = {"generator": "skills", "items": 200, "labelers": 20}


def crowd(profile=GENERATED, **keys):
    return {"game": "crowd", "profile": profile, **keys}


def with_gold(table, **keys):
    """From a table whose truth is in the column `gold`, or the name of a generated one."""
    path = str(Path(__file__).with_name("files") / table) if isinstance(table, str) else table
    return crowd({"path": path, "truth": {"label": "gold"}}, **keys)


def without_truth(scenario):
    return scenario | {"profile": {k: v for k, v in scenario["profile"].items() if k != "truth"}}


def arrays(scenario):
    profile = profile_of(misreport.load(scenario))
    return profile.labels, profile.truth


def real(data, name, **keys):
    if name in WITH_GOLD:
        return with_gold(str(data / WITH_GOLD[name]), **keys)
    answers, truth = (str(data / file) for file in REAL[name])
    columns = {"item": 0, "labeler": 1, "label": 2} if name == "rte" else {}
    return crowd({"path": answers, "truth": {"path": truth}, **columns}, **keys)


def real_frame(data, name):
    options = {"sep": "\t", "header": None} if name == "rte" else {}
    return pd.read_csv(data / REAL[name][0], **options).set_axis(
        ["task", "worker", "label"], axis=1
    )


def frame(rows):
    """From rows such as "q1 ann cat"."""
    return pd.DataFrame([row.split() for row in rows], columns=["item", "worker", "label"])


def attacked(policy, share, **options):
    return [
        {"name": "attackers", "policy": policy, "share": share, "options": options},
        {"name": "others"},
    ]


def written(result, name):
    """One of a solution's files, as text, by its first column."""
    table = pd.read_csv(io.BytesIO(result.files[name]), dtype=str, keep_default_na=False)
    return table.set_index(table.columns[0])


def posts(seed=0, count=600, steerers=4, segment="mayor", **learner):
    """A scenario of generated posts with three labels each, whose busiest labelers may steer.

    Labelers differ in skill and in strictness, and a few guess.
    """
    rng = np.random.default_rng(seed)
    is_rude, topics = rng.random(count) < 0.35, rng.choice(TOPICS, count)
    tones = np.array([["thanks", "agree", "nice", "fair"], ["idiot", "stupid", "liar", "awful"]])
    tone = np.where(rng.random((count, 2)) < 0.8, is_rude[:, None], ~is_rude[:, None])
    words = tones[1 * tone, rng.integers(4, size=(count, 2))]
    text = [f"{topic.title()}: {' '.join(own)}" for topic, own in zip(topics, words, strict=True)]
    keenness, skill = (
        1 / np.arange(4, 34),
        np.where(np.arange(30) % 10 == 9, 0, rng.uniform(1, 3, 30)),
    )
    who = np.array([rng.choice(30, 3, False, keenness / keenness.sum()) for _ in range(count)])
    leaning = skill[who] * (2 * is_rude[:, None] - 1) + rng.normal(0, 0.5, 30)[who]
    said = 1 * (leaning + rng.logistic(size=who.shape) > 0)
    answers = {"item": np.arange(count).repeat(3), "worker": who.ravel(), "label": said.ravel()}
    items = pd.DataFrame({"item": range(count), "text": text, "topic": topics}).iloc[::-1]
    steer = {"policy": "steer", "options": {"segment": segment, "label": 1}}
    groups = [steer | {"members": [str(n) for n in range(steerers)]}] if steerers else []
    learner = {"path": items, **learner}
    return crowd({"path": pd.DataFrame(answers)}, learner=learner, labelers=[*groups, {}])
