"""Fifty networks trained as one batch, against a plain torch loop that trains them one by one."""

import time
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.harness import Figure, SkippedError, data_file, duration
from misreport.base.arrays import Array
from misreport.mechanisms.training import Task
from misreport.mechanisms.training.bootstrap import stratified_draws
from misreport.mechanisms.training.encoding import Encoder
from misreport.mechanisms.training.mlp import HIDDEN, Mlp

MODELS = 50
SEED = 0


def measure() -> list[Figure]:
    if not find_spec("torch"):
        raise SkippedError("install the torch extra")
    features, labels = _credit_approval()
    trainer = Mlp(Task(features.shape[1], classes=2))
    samples = stratified_draws(labels, MODELS, len(labels), np.random.default_rng(SEED))

    def batched(samples: Array) -> Array:
        return trainer.fit(features, labels, samples, SEED)

    def one_by_one(samples: Array) -> Array:
        return plain_fits(trainer, features, labels, samples, SEED)

    validation = trainer.start(samples, np.random.default_rng(SEED))[2]
    times, losses = [], []
    for fit in (batched, one_by_one):
        fit(samples[:1])  # torch loads much of itself on first use
        start = time.perf_counter()
        vectors = fit(samples)
        times.append(time.perf_counter() - start)
        losses.append(_mean_loss(trainer.task, vectors, features[validation], labels[validation]))
    return [
        Figure(
            f"{MODELS} MLPs on Credit Approval, batched against one by one, on one thread",
            duration(times[0]),
            duration(times[1]),
            times[1] / times[0],
        ),
        Figure(
            "Their mean validation loss",
            f"{losses[0]:.4f} nats",
            f"{losses[1]:.4f} nats",
            losses[0] / losses[1],
        ),
    ]


def network(task: Task, vector: Array) -> Any:
    """The plain torch network that has these parameters."""
    import torch
    from torch import nn

    layers = nn.Sequential(
        nn.Linear(task.features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, max(1, task.classes))
    )
    nn.utils.vector_to_parameters(torch.tensor(vector, dtype=torch.float32), layers.parameters())
    return layers


def plain_fits(trainer: Mlp, features: Array, labels: Array, samples: Array, seed: int) -> Array:
    """The usual loop, from the trainer's initial weights and validation rows.

    It slices tensors directly, because a DataLoader would slow it and flatter the comparison.
    """
    import torch
    from torch.nn.functional import cross_entropy

    from misreport.mechanisms.training import descent

    rng = np.random.default_rng(seed)
    initial, training, validation = trainer.start(samples, rng)
    inputs, targets = torch.tensor(features, dtype=torch.float32), torch.tensor(labels)
    vectors = np.empty((len(samples), trainer.size))
    with descent.one_thread():
        for vector, rows, held in zip(vectors, training, validation, strict=True):
            model = network(trainer.task, initial)
            adam = torch.optim.Adam(model.parameters(), descent.LEARNING_RATE)
            least, best_epoch = np.inf, 0
            for epoch in range(descent.MOST_EPOCHS):
                for batch in torch.tensor(rng.permutation(rows)).split(descent.BATCH):
                    adam.zero_grad()
                    cross_entropy(model(inputs[batch]), targets[batch]).backward()
                    adam.step()
                with torch.no_grad():
                    loss = cross_entropy(model(inputs[held]), targets[held]).item()
                    if loss < least:
                        least, best_epoch = loss, epoch
                        vector[:] = torch.nn.utils.parameters_to_vector(model.parameters()).numpy()
                if epoch - best_epoch == descent.PATIENCE:
                    break
    return vectors


def _mean_loss(task: Task, vectors: Array, features: Array, labels: Array) -> float:
    import torch

    losses = [
        torch.nn.functional.cross_entropy(
            network(task, vector)(torch.tensor(inputs).float()), torch.tensor(targets)
        ).item()
        for vector, inputs, targets in zip(vectors, features, labels, strict=True)
    ]
    return float(np.mean(losses))


def _credit_approval() -> tuple[Array, Array]:
    import pandas as pd

    table = pd.read_csv(data_file("crx.data"), header=None, na_values="?")
    labels = (table.pop(15) == "+").to_numpy(int)
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
    return Encoder(table)(table), labels
