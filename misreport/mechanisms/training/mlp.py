"""The paper's network (Appendix E.1): Linear(d, 32), ReLU, Linear(32, one output a class).

A vector lists the parameters as torch does: each layer's weights by row, then its biases.
"""

from typing import Any

import numpy as np

from misreport.base.arrays import Array, chunks
from misreport.base.errors import InputError, missing_extra
from misreport.mechanisms.training.trainer import Trainer

HIDDEN = 32
VALIDATION_SHARE = 0.1


class Mlp(Trainer, built_in=True):
    """A neural network with 32 hidden ReLU units, stopped early; needs the torch extra."""

    name = "mlp"
    regresses = True

    @property
    def outputs(self) -> int:
        return max(1, self.task.classes)

    @property
    def size(self) -> int:
        return sum(self._block_sizes)

    def start(self, samples: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """The initial vector, and each sample's training rows and validation rows.

        All models start from the one vector, drawn as torch would draw it. Otherwise their hidden
        units would not correspond, and the mean of their parameters would be a useless model.
        """
        if samples.shape[1] < 2:
            raise InputError(
                "the mlp model needs a row to train on and one to validate. Raise `rows`."
            )
        inputs = np.repeat([self.task.features] * 2 + [HIDDEN] * 2, self._block_sizes)
        initial = rng.uniform(-1, 1, self.size) / np.sqrt(inputs)
        # Copies of a row stay together: validating on rows it trained on would reward overfitting.
        table_rows = samples.max() + 1
        shuffled = np.array([rows[rng.permutation(table_rows)[rows].argsort()] for rows in samples])
        held = max(1, round(VALIDATION_SHARE * samples.shape[1]))
        return initial, shuffled[:, held:], shuffled[:, :held]

    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        device = torch_device(self.task.device)
        from misreport.mechanisms.training.descent import Objective, descend

        rng = np.random.default_rng(seed)
        initial, training, validation = self.start(samples, rng)
        if self.task.classes:
            weights = self._class_weights(labels, samples)
            objective = Objective(features, labels, weights, self._block_sizes, device)
            return descend(objective, initial, training, validation, rng)
        # Adam's steps have a fixed size, so learn a standardised target and scale the last layer.
        centre, scale = labels.mean(), labels.std() or 1.0
        objective = Objective(features, (labels - centre) / scale, None, self._block_sizes, device)
        vectors = descend(objective, initial, training, validation, rng)
        vectors[:, -HIDDEN - 1 :] *= scale
        vectors[:, -1] += centre
        return vectors

    def _class_weights(self, labels: Array, samples: Array) -> Array:
        weights = np.ones((len(samples), self.task.classes))
        for by_class, rows in zip(weights, samples, strict=True):
            by_class[labels[rows].astype(int)] = self.row_weights(labels[rows])
        return weights

    @property
    def _block_sizes(self) -> list[int]:
        return [HIDDEN * self.task.features, HIDDEN, self.outputs * HIDDEN, self.outputs]

    @property
    def _cells_per_prediction(self) -> int:
        return HIDDEN + self.outputs

    def _blocks(self, vectors: Array) -> list[Array]:
        return np.split(vectors, np.cumsum(self._block_sizes[:-1]), axis=-1)

    def _scores(self, vectors: Array, features: Array) -> Array:
        first, first_bias, second, second_bias = self._blocks(vectors)
        hidden = first.reshape(-1, self.task.features) @ features.T
        hidden += first_bias.reshape(-1, 1)
        hidden = np.maximum(hidden, 0, out=hidden).reshape(len(vectors), HIDDEN, -1)
        return second.reshape(-1, self.outputs, HIDDEN) @ hidden + second_bias[..., None]

    def _mean_score_gradient(self, vector: Array, features: Array, contrast: Array) -> Array:
        first, first_bias, second, _ = self._blocks(vector)
        pull = contrast @ second.reshape(-1, HIDDEN)
        total = np.zeros(self.size - self.outputs)
        for rows in chunks(len(features), HIDDEN):
            hidden = np.maximum(features[rows] @ first.reshape(HIDDEN, -1).T + first_bias, 0)
            back = (hidden > 0) * pull
            blocks = (
                back.T @ features[rows],
                back.sum(axis=0),
                np.outer(contrast, hidden.sum(axis=0)),
            )
            total += np.concatenate(blocks, axis=None)
        return np.append(total / len(features), contrast)


def torch_device(name: str) -> Any:
    try:
        import torch
    except ImportError:
        raise missing_extra("the mlp model", "torch") from None
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # each of torch's backends fails with a type of its own
        reason = str(error).split("\n")[0].split(". ")[0].rstrip(".")
        raise InputError(
            f'`device` is {name!r}, which torch cannot use here ({reason}). Use "cpu".'
        ) from None
    return torch.device(name)
