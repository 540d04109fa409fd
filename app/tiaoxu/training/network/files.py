"""A network in torch, to and from its file in a model."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tiaoxu.network.pieces import Pieces
from tiaoxu.network.shape import Shape
from tiaoxu.network.weights import ROTARY, SOURCE_PIECES, TARGET_PIECES, count_layers, upgraded
from tiaoxu.nn.weights import load_weights, save_weights
from tiaoxu.training.models.networks.descent import array
from tiaoxu.training.network.transformer import Transformer

_LEVELS = 31  # on each side of zero; few of a byte's values, so that the file compresses


class Trainable(NamedTuple):
    """A network, and the pieces that it reads and writes."""

    network: Transformer
    source: Pieces
    target: Pieces


def save_network(path: Path, trained: Trainable) -> None:
    """With every matrix in 8 bits."""
    arrays = {name: array(each.cpu()) for name, each in trained.network.state_dict().items()}
    arrays[SOURCE_PIECES] = np.frombuffer(trained.source.model, np.uint8)
    arrays[TARGET_PIECES] = np.frombuffer(trained.target.model, np.uint8)
    arrays[ROTARY] = np.array([trained.network.shape.rotary])
    save_weights(path, arrays, _LEVELS, large=0)


def load_network(path: Path, dropout: float = 0.0) -> Trainable:
    """What `save_network` wrote, to train on from."""
    arrays = upgraded(load_weights(path))
    source, target = (Pieces(arrays.pop(name).tobytes()) for name in (SOURCE_PIECES, TARGET_PIECES))
    inner, size = arrays["encoder.0.widen.weight"].shape
    layers = count_layers(arrays, "encoder"), count_layers(arrays, "decoder")
    rotary = bool(arrays.pop(ROTARY)[0])
    network = Transformer(Shape(len(source), len(target), size, inner, *layers, rotary), dropout)
    network.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
    return Trainable(network, source, target)
