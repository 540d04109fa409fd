"""Quicker forms of the network's layers, for training on a processor with no 16-bit floats."""

from typing import Any, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import Function

from tiaoxu.network.rotary import HALF, TURNS, inverse_length, turn_heads
from tiaoxu.network.shape import HEAD
from tiaoxu.nn.layers import add, dot, exponentiate
from tiaoxu.training.models.networks.descent import array, has_short_floats
from tiaoxu.training.network import sparse_attention
from tiaoxu.training.network.batches import UNLABELLED
from tiaoxu.training.network.rough_products import (
    BLOCK,
    NEAREST,
    RUN,
    Rounded,
    Signed,
    multiply,
    right_operand,
    round_columns,
    round_rows,
    unbiased,
)
from tiaoxu.training.network.sparse_attention import Triple
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import vectorised

_SUITED = torch.cpu.get_capabilities().get("avx2", False) and not has_short_floats()


def apply_to(module: nn.Module, inputs: Tensor) -> bool:
    """Whether a module should take its shortcut."""
    return bool(_SUITED and module.training and inputs.is_cpu)


def _product(left: Rounded, right: Signed) -> Tensor:
    out = torch.empty(left.steps[:, 0].size, right.steps[:, 0].size)
    multiply(left, right, out.numpy())
    return out


def _rows(matrix: Tensor) -> Signed:
    return right_operand(round_rows(array(matrix), NEAREST))


def _columns(matrix: Tensor) -> Signed:
    return right_operand(round_columns(array(matrix), NEAREST))


class Linear(Function):
    """`inputs @ weight.T`, of two matrices."""

    @staticmethod
    @override
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(round_rows(array(inputs), NEAREST), _rows(weight))

    @staticmethod
    @override
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor, ...]:
        inputs, weight = ctx.saved_tensors
        slope = array(slopes[0])
        return (
            _product(round_rows(slope, unbiased()), _columns(weight)),
            _product(round_columns(slope, unbiased()), _columns(inputs)),
        )


class Attention(Function):
    """Of `Triple`'s three, and which keys each query sees."""

    @staticmethod
    @override
    def forward(ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
        given = Triple(array(queries), array(keys), array(values)), array(visible[:, 0])
        mixed = torch.zeros(queries.shape)
        ctx.kept = *given, sparse_attention.attend(*given, mixed.numpy())
        return mixed

    @staticmethod
    @override
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        inputs, visible, shares = ctx.kept
        found = [torch.zeros(each.shape) for each in inputs]
        out = Triple(*map(array, found))
        sparse_attention.add_gradient(inputs, visible, shares, array(slopes[0]), out)
        return *found, None


@vectorised
def _turn_rows(vectors: Array, turns: Array, positions: Array) -> None:
    for row, position in enumerate(positions):
        turn_heads(vectors[row], turns[position])


@vectorised
def _turn_back(slopes: Array, vectors: Array, turns: Array, positions: Array) -> None:
    """Replace the gradient of the turned vectors by that of `vectors`."""
    for row, position in enumerate(positions):
        turn = turns[position]
        for start in range(0, vectors.shape[1], HEAD):
            slope, head = slopes[row, start : start + HEAD], vectors[row, start : start + HEAD]
            scale = inverse_length(head)
            for place in range(HALF):
                across, up = slope[place] * scale, slope[HALF + place] * scale
                cosine, sine = turn[place], turn[HALF + place]
                slope[place] = across * cosine + up * sine
                slope[HALF + place] = up * cosine - across * sine
            along = np.float32(dot(slope, head) * scale * scale / HEAD)  # which changes nothing
            for place in range(HEAD):
                slope[place] -= along * head[place]


class Turn(Function):
    """Of a matrix of queries or keys, and the position of each row."""

    @staticmethod
    @override
    def forward(ctx: Any, vectors: Tensor, positions: Tensor) -> Tensor:
        ctx.kept = array(vectors), TURNS, array(positions)
        turned = vectors.clone()
        _turn_rows(turned.numpy(), TURNS, array(positions))
        return turned

    @staticmethod
    @override
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        found = slopes[0].clone(memory_format=torch.contiguous_format)
        _turn_back(found.numpy(), *ctx.kept)
        return found, None


@vectorised
def _to_errors(logits: Array, biases: Array, labels: Array, smoothing: float) -> float:
    """Replace each row by its gradient, and return the loss."""
    loss = 0.0
    even = np.float32(smoothing / len(biases))
    for number, label in enumerate(labels):
        row = logits[number, : len(biases)]  # the rest is padding, and zero
        if label == UNLABELLED:
            row[:] = 0
            continue
        add(row, biases)
        loss -= (1 - smoothing) * row[label] + even * row.sum()
        top, total = exponentiate(row, row)
        loss += top + np.log(total)
        share = np.float32(1 / total)
        for piece in range(len(row)):
            row[piece] = row[piece] * share - even
        row[label] -= 1 - smoothing
    return loss


class Entropy(Function):
    """The summed cross-entropy of `states @ vectors.T + biases`, with smoothed labels. It finds
    its gradient as it goes, so that the logits are never all held."""

    @staticmethod
    @override
    def forward(
        ctx: Any, states: Tensor, vectors: Tensor, biases: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        pieces = len(biases)
        padded = nn.functional.pad(vectors, (0, 0, 0, -pieces % BLOCK))
        by_piece, by_dimension = _rows(padded), _columns(padded)
        loss = torch.zeros(())
        of_states, of_biases, errors = [], torch.zeros(len(padded)), []
        parts = states.split(RUN), labels.split(RUN)
        for own, right in zip(*parts, strict=True):
            logits = _product(round_rows(array(own), NEAREST), by_piece)
            loss += _to_errors(logits.numpy(), array(biases), array(right), smoothing)
            of_states.append(_product(round_rows(logits.numpy(), unbiased()), by_dimension))
            of_biases += logits.sum(dim=0)
            errors.append(round_columns(logits.numpy(), unbiased()))
        joined = Rounded(*(np.concatenate(each, axis=1) for each in zip(*errors, strict=True)))
        of_vectors = _product(joined, _columns(states))
        ctx.found = torch.cat(of_states), of_vectors[:pieces], of_biases[:pieces]
        return loss

    @staticmethod
    @override
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        return *(each.mul_(slopes[0]) for each in ctx.found), None, None
