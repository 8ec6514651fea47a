"""A round of best responses against a trained spam filter, and its networks on a GPU."""

import time
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import misreport
from benchmarks.harness import Figure, data_file, duration, seconds
from misreport.base.arrays import Array
from misreport.mechanisms.classification.concepts.trained import Trained
from misreport.mechanisms.classification.dynamics import until_settled
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.rules import Erm


def _truth(model: str) -> Poll:
    corpus = {"path": data_file("SMSSpamCollection"), "label": 0, "text": 1}
    keys = {"profile.corpus": corpus, "profile.managers": 12, "concepts.model": model}
    return misreport.build_model(misreport.load("trained-filter", keys)).truth


def _round(truth: Poll, concepts: Trained) -> None:
    """The managers take turns, as in a round of the game."""

    def propose(poll: Poll, labelers: Array) -> Array:
        return Erm().best_responses(poll, labelers, truth.costs[labelers]).reports

    until_settled(
        Poll(concepts, truth.reports, truth.weights), np.arange(len(truth.weights)), propose
    )


def _against_a_loop(model: str, plain: Any) -> Figure:
    truth = _truth(model)
    items, asked, penalty = truth.concepts.items, {}, truth.concepts.penalty
    plain.set_params(C=round(1 / penalty, 1))

    class Recording(Trained):
        def minimise(self, slopes: Array) -> Array:
            for slope, found in zip(slopes, fits := super().minimise(slopes), strict=True):
                asked[(slope.round(13) + 0.0).tobytes()] = slope, found
            return fits

    _round(truth, Recording(items, model, penalty))
    fresh = [Trained(items, model, penalty) for _ in range(3)]  # which know no fit yet
    ours = seconds(lambda: _round(truth, fresh.pop()), clock=time.process_time)
    seen, agreeing = ~truth.concepts.held_out, []
    features = TfidfVectorizer().fit(np.array(items.text)[seen]).transform(items.text)
    training = features[seen]

    def loop() -> None:
        for slope, found in asked.values():
            weights = np.abs(slope[seen])
            plain.fit(training, slope[seen] < 0, weights / weights[weights > 1e-13].mean())
            agreeing.append(np.mean(plain.predict(features) == found))

    theirs = seconds(loop, clock=time.process_time)
    alike = f"{np.mean(agreeing):.2%} of labels alike"
    what = f"{model}: a round of 12 managers, {len(asked)} fits, {alike}"
    baseline = f"{duration(theirs)}, a loop of `{plain}`"
    return Figure(what, duration(ours), baseline, theirs / ours)


def _on_a_gpu() -> list[Figure]:
    import torch

    if not torch.cuda.is_available():
        return []
    truth, times, fits = _truth("logistic"), {}, {}
    for device in ("cuda", "cpu"):
        concepts = Trained(truth.concepts.items, "mlp", device=device)
        concepts.minimise(truth.slope[None])  # starts the device
        start = time.perf_counter()
        fits[device] = concepts.minimise(truth.costs.slope)
        times[device] = time.perf_counter() - start
    what = f"mlp: 12 fits on a GPU, {np.mean(fits['cuda'] == fits['cpu']):.2%} of labels alike"
    baseline = f"{duration(times['cpu'])}, one core"
    return [Figure(what, duration(times["cuda"]), baseline, times["cpu"] / times["cuda"])]


def measure() -> list[Figure]:
    with threadpool_limits(1):
        return [
            _against_a_loop("logistic", LogisticRegression()),
            _against_a_loop("linear-svm", LinearSVC()),
            *_on_a_gpu(),
        ]
