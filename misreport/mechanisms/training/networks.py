"""Networks of one table that differ in their labels and weights. Importing this needs torch.

All start from the same parameters and see every row at every step, so a fit depends on nothing but
its own labels and weights, whichever others share its batch.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from misreport.base.arrays import Array, chunks
from misreport.mechanisms.training.descent import Adam, one_thread
from misreport.mechanisms.training.mlp import HIDDEN

STEPS, LEARNING_RATE = 100, 0.03
# Of the networks that are trained together: few enough for a processor's cache, or for a GPU.
CPU_CELLS, DEVICE_CELLS = 400_000, 50_000_000


@one_thread()
@torch.enable_grad()
def network_scores(
    features: Any,
    training: Array,
    labels: Array,
    weights: Array,
    penalty: float,
    device: torch.device,
    seed: int,
) -> Array:
    """Each network's log-odds for every row, after Adam on the `training` rows' weighted
    cross-entropy plus ½ penalty ‖w‖². It has one hidden layer of ReLU units."""

    def tensor(values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    def table(rows: Any) -> Tensor:
        if isinstance(rows, np.ndarray):
            return tensor(rows)
        cells = rows.tocoo()
        places = torch.tensor(np.array([cells.row, cells.col]), device=device)
        made = torch.sparse_coo_tensor(
            places, tensor(cells.data), rows.shape, check_invariants=True
        )
        return made.coalesce()

    width, every, seen = features.shape[1], table(features), table(features[training])
    # By row: each feature's weights, the hidden biases, the output's weights, and its bias.
    inputs = np.array([width] * (width + 1) + [HIDDEN] * 2)[:, None, None]
    initial = np.random.default_rng(seed).uniform(-1, 1, (width + 3, 1, HIDDEN)) / np.sqrt(inputs)
    decay = tensor(penalty * np.array([1] * width + [0, 1, 0])[:, None, None])
    found, cells = [], CPU_CELLS if device.type == "cpu" else DEVICE_CELLS
    for part in chunks(len(labels), HIDDEN * max(features.shape), cells):
        targets, sizes = tensor(labels[part].T), tensor(weights[part].T)
        adam = Adam(tensor(initial).repeat(1, targets.shape[1], 1))
        for step in range(STEPS):
            vectors = adam.vectors.detach().requires_grad_()
            torch.nn.functional.binary_cross_entropy_with_logits(
                _scores(vectors, seen), targets, sizes, reduction="sum"
            ).backward()
            # The rate falls to 0, so that the last steps do not blow up rounding errors.
            rate = LEARNING_RATE * (1 - step / STEPS)
            adam.step(vectors.grad.addcmul_(decay, adam.vectors), rate)
        found.append(_scores(adam.vectors, every).T.cpu().numpy())
    return np.concatenate(found)


def _scores(vectors: Tensor, rows: Tensor) -> Tensor:
    """Shaped (rows, networks)."""
    first, rest = vectors.split([len(vectors) - 3, 3])
    hidden = (rows @ first.flatten(1)).unflatten(1, (-1, HIDDEN)) + rest[0]
    return (hidden.relu_() * rest[1]).sum(dim=2) + rest[2, :, 0]
