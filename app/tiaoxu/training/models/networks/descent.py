"""The gradient descent that all networks share."""

from collections.abc import Iterable

import torch

from tiaoxu.util.arrays import Array
from tiaoxu.util.progress import bar

_WARM_UP = 0.03  # of the steps


def descend(
    title: str,
    network: torch.nn.Module,
    losses: Iterable[torch.Tensor],
    steps: int,
    rate: float,
    decay: float = 0.01,
) -> None:
    """AdamW on each loss in turn, at a rate that rises quickly and then falls to nothing."""
    optimiser = torch.optim.AdamW(
        network.parameters(), rate, betas=(0.9, 0.98), weight_decay=decay, fused=True
    )
    torch.set_flush_denormal(True)  # the moments of rare words decay into them, which is slow
    with bar(title, steps) as advance:
        for step, loss in zip(range(steps), losses, strict=False):
            share = min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
            optimiser.param_groups[0]["lr"] = rate * share
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    torch.set_flush_denormal(False)
    network.eval()


def array(tensor: torch.Tensor) -> Array:
    """A tensor's values, outside torch."""
    return tensor.detach().contiguous().numpy()


def embedding(rows: int, size: int, padding_idx: int | None = None) -> torch.nn.Embedding:
    """A table of vectors that start small."""
    table = torch.nn.Embedding(rows, size, padding_idx)
    table.weight.data *= 0.1  # so that a word seen once is not mostly noise
    return table


def has_short_floats() -> bool:
    """Whether the processor multiplies 16-bit floats."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


def mixed_precision(network: torch.nn.Module) -> torch.autocast:
    """16-bit products on a GPU; and while training, on a CPU that has them."""
    if next(network.parameters()).is_cuda:
        return torch.autocast("cuda", torch.bfloat16)
    return torch.autocast("cpu", torch.bfloat16, enabled=network.training and has_short_floats())
