"""Adam with early stopping, for many networks as one batched tensor. Importing this needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from misreport.base.arrays import Array, chunks
from misreport.base.errors import InputError
from misreport.base.progress import TRAINING, advance

LEARNING_RATE = 1e-3
BATCH = 64
PATIENCE = 10
# On separable data the validation loss falls for ever.
MOST_EPOCHS = 500
# Adam's other constants, at torch's defaults.
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8


class Objective:
    """The loss of each network on its own rows of one shared table.

    Cross-entropy, with `class_weights` shaped (models, classes); squared error without them.
    """

    def __init__(
        self,
        features: Array,
        labels: Array,
        class_weights: Array | None,
        block_sizes: list[int],
        device: torch.device,
    ) -> None:
        self.device, self._block_sizes = device, block_sizes
        self._features = self.tensor(features)
        self._labels = self.tensor(labels, torch.float32 if class_weights is None else torch.long)
        self._class_weights = None if class_weights is None else self.tensor(class_weights)

    def tensor(self, values: Array, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(np.ascontiguousarray(values), dtype=dtype, device=self.device)

    def losses(self, vectors: Tensor, models: Array, rows: Tensor) -> Tensor:
        """Shaped like `rows`, (models, rows). `models` says whose the vectors are."""
        first, first_bias, second, second_bias = vectors.split(self._block_sizes, dim=1)
        units = first_bias.shape[1]
        inputs = self._features.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        hidden = first_bias[..., None].baddbmm(first.unflatten(1, (units, -1)), inputs.mT).relu_()
        scores = second_bias[..., None].baddbmm(second.unflatten(1, (-1, units)), hidden)
        labels = self._labels.take(rows)
        if self._class_weights is None:
            return (scores[:, 0] - labels).square()
        surprise = torch.nn.functional.cross_entropy(scores, labels, reduction="none")
        return surprise * self._class_weights[models].gather(1, labels)

    def mean_losses(self, vectors: Tensor, models: Array, rows: Array) -> Array:
        totals = np.zeros(len(models))
        for part in chunks(rows.shape[1], len(models) * (self._features.shape[1] + BATCH)):
            losses = self.losses(vectors, models, self.tensor(rows[:, part], torch.long))
            totals += losses.sum(dim=1).cpu().numpy()
        return totals / rows.shape[1]


class Adam:
    """Kingma and Ba's rule. Unlike torch's optimiser, it can let finished models go."""

    def __init__(self, vectors: Tensor) -> None:
        self.vectors, self._steps = vectors, 0
        self._mean, self._square = torch.zeros_like(vectors), torch.zeros_like(vectors)

    def step(self, gradients: Tensor, rate: float = LEARNING_RATE) -> None:
        self._steps += 1
        self._mean.lerp_(gradients, 1 - MEAN_DECAY)
        self._square.lerp_(gradients.square(), 1 - SQUARE_DECAY)
        correction = (1 - SQUARE_DECAY**self._steps) ** 0.5
        rate *= correction / (1 - MEAN_DECAY**self._steps)
        self.vectors.addcdiv_(
            self._mean, self._square.sqrt().add_(EPSILON * correction), value=-rate
        )

    def keep(self, kept: Array) -> None:
        self.vectors = self.vectors[kept]
        self._mean, self._square = self._mean[kept], self._square[kept]


@contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are small: threads gain little, and on a busy machine they lose a lot."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@one_thread()
@torch.enable_grad()
def descend(
    objective: Objective,
    initial: Array,
    training: Array,
    validation: Array,
    rng: np.random.Generator,
) -> Array:
    """Each model's vector at the epoch when its validation loss was least."""
    count = len(training)
    adam, running = Adam(objective.tensor(initial).repeat(count, 1)), np.arange(count)
    best = np.empty((count, len(initial)))
    least, best_epoch = np.full(count, np.inf), np.zeros(count, int)
    for epoch in range(MOST_EPOCHS):
        order = objective.tensor(rng.permuted(training[running], axis=1), torch.long)
        for rows in order.split(BATCH, dim=1):
            vectors = adam.vectors.detach().requires_grad_()
            # The models share no parameter, so the sum's gradient is each model's own.
            objective.losses(vectors, running, rows).mean(dim=1).sum().backward()
            adam.step(vectors.grad)
        losses = objective.mean_losses(adam.vectors, running, validation[running])
        if not np.isfinite(losses).all():
            raise InputError("the mlp model diverged. Look for extreme values in the features.")
        better = losses < least[running]
        improved = running[better]
        best[improved] = adam.vectors.cpu().numpy()[better]
        least[improved], best_epoch[improved] = losses[better], epoch
        patient = np.flatnonzero(epoch - best_epoch[running] < PATIENCE)
        most_left = len(patient) * (MOST_EPOCHS - epoch - 1)
        advance(TRAINING, count * MOST_EPOCHS - most_left, count * MOST_EPOCHS)
        if not len(patient):
            break
        running = running[patient]
        adam.keep(patient)
    return best
