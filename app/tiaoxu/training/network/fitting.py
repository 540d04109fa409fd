"""Trains a network for a set time, on a GPU if there is one, and resumes where it was stopped."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tiaoxu.training.models.networks.descent import mixed_precision
from tiaoxu.training.network.batches import (
    UNLABELLED,
    Batch,
    Examples,
    draw_batches,
    usable_weights,
)
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.util.arrays import Array
from tiaoxu.util.folders import staged
from tiaoxu.util.progress import bar

_DECAY = 0.1
_MOMENTUM = 0.95
_WARM_UP = 0.02  # of the run
_COOL_DOWN = 0.7  # of the run; a rate that falls to nothing does what averaging checkpoints would
_FRESH_PASSES = 2  # in which nothing can be learnt by heart, so that dropout would only slow it
_SAVE_SECONDS = 120
_ROWS = {"cpu": 64, "cuda": 256}
_ROWS_AT_ONCE = 8
_ITERATION = (3.4445, -4.7750, 2.0315)  # Jordan et al.'s coefficients for Newton-Schulz


class Schedule(NamedTuple):
    """Training ends when the first of its two limits is reached."""

    seconds: float
    passes: float  # over the examples
    rate: float  # at its highest
    batch: float = 1.0  # as a share of the device's usual one


def best_device() -> torch.device:
    """A GPU, if torch finds one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Each of a stack of matrices, with all its singular values near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _ITERATION
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices


class _Muon(torch.optim.Optimizer):
    """Momentum with orthogonal updates (Jordan et al. 2024). torch's own takes one matrix at a
    time, which leaves a GPU idle when they are small; this one stacks those of a shape."""

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": each} for each in by_shape.values()], {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalised(gradients.lerp_(momentum, _MOMENTUM)).float().contiguous()
            # As large as Adam's in a square matrix, and with the same effect on each output in any.
            like_adam = 0.2 * updates.shape[1] ** 0.5
            torch._foreach_mul_(matrices, 1 - group["lr"] * _DECAY)
            torch._foreach_add_(matrices, updates.unbind(), alpha=-group["lr"] * like_adam)


def _optimisers(network: Transformer) -> list[torch.optim.Optimizer]:
    matrices = [*network.encoder.parameters(), *network.decoder.parameters()]
    inside = set(matrices)
    others = [each for each in network.parameters() if each not in inside]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=_DECAY, fused=True)
    return [_Muon(matrices), adam]


def _share_of_rate(progress: float) -> float:
    return min(progress / _WARM_UP, 1.0, (1 - progress) / _COOL_DOWN)


def _add_gradient(network: Transformer, fields: Tensor) -> None:
    with mixed_precision(network):
        loss = network(fields.to(network.positions.device, non_blocking=True))
    loss.backward()


def _add_gradients(network: Transformer, fields: Tensor) -> None:
    """A processor's cores each take a few rows at a time, which then stay in their caches."""
    if network.positions.is_cuda:
        _add_gradient(network, fields)
        return
    count = torch.get_num_threads()
    filled = (Batch(*fields).outputs != UNLABELLED).any(dim=1)  # an empty part has no mean loss
    parts = fields[:, filled].split(_ROWS_AT_ONCE, dim=1)
    with ThreadPoolExecutor(count, initializer=partial(torch.set_num_threads, 1)) as threads:
        list(threads.map(partial(_add_gradient, network), parts))
    torch.set_num_threads(count)  # the threads lowered it for the whole process


def _step(
    network: Transformer, optimisers: list[torch.optim.Optimizer], fields: Array, rate: float
) -> None:
    _add_gradients(network, torch.from_numpy(fields))
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate
        with mixed_precision(network):
            optimiser.step()
        optimiser.zero_grad()


def fit(network: Transformer, examples: Examples, schedule: Schedule, saved: Path) -> float:
    """Returns how many passes it made. Its state is kept in the file `saved` as it goes."""
    if not usable_weights(examples).any():
        return 0.0
    device = best_device()
    network.to(device).train()
    optimisers = _optimisers(network)
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    spent = passes = 0.0
    if saved.exists():
        spent, passes, states = torch.load(saved, device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if device.type == "cuda":
        for module in (*network.encoder, *network.decoder, network.scorer):
            module.compile(dynamic=False)

    def progress() -> float:
        return max(spent / schedule.seconds, passes / schedule.passes)

    rows = math.ceil(schedule.batch * _ROWS[device.type])
    batches = draw_batches(examples, rows, np.random.default_rng(int(spent)))
    _step(network, optimisers, next(batches)[0], 0.0)  # which compiles, and so is not timed
    with bar("Translation network", 1) as advance:
        advance(progress())
        last_saved = started = time.monotonic()
        started -= spent
        while (before := progress()) < 1:
            fields, share = next(batches)
            network.drop_out(passes >= _FRESH_PASSES)
            _step(network, optimisers, fields, schedule.rate * _share_of_rate(before))
            spent = time.monotonic() - started
            passes += share
            advance(progress() - before)
            if time.monotonic() - last_saved > _SAVE_SECONDS or progress() >= 1:
                with staged(saved) as draft:
                    torch.save((spent, passes, [part.state_dict() for part in parts]), draft)
                last_saved = time.monotonic()
    network.eval()
    return passes
