"""From a corpus to the network's file: pieces, examples, back-translation and training."""

import logging
from pathlib import Path

import numpy as np
import torch

from tiaoxu.network.shape import Shape
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.network import batches
from tiaoxu.training.network.back_translation import back_translate, reversed_examples
from tiaoxu.training.network.batches import Examples
from tiaoxu.training.network.examples import Text, english_examples, learn_pieces, parallel_examples
from tiaoxu.training.network.files import Trainable, load_network, save_network
from tiaoxu.training.network.fitting import Schedule, fit
from tiaoxu.training.network.starting_vectors import start_vectors
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.util.arrays import Array

SHAPE = Shape()
_DROPOUT = 0.05
_RATE = 0.003
_MOST_PASSES = 60
# Training on from a base, which must not forget what it knows.
_FURTHER_RATE = 0.0005
_FURTHER_PASSES = 3
_FURTHER_BATCH = 0.5  # since a few pairs would give few steps
# The network that translates from English. It is not shipped, so it can be larger.
_REVERSE_SHAPE = Shape(size=512, inner=2048, encoders=6, decoders=3)
_REVERSE_DROPOUT = 0.1
_REVERSE_RATE = 0.002
_REVERSE_SHARE = 0.2  # of the time
_SYNTHETIC_SHARE = 0.9  # pieces of back-translated pairs, for each of real ones
_log = logging.getLogger(__name__)


def _weighted_size(examples: Examples) -> float:
    return float(examples.weights @ np.diff(examples.target.starts))


def _with_synthetic(
    pairs: Examples, lines: Examples, shape: Shape, seconds: float, kept: Path
) -> Examples:
    swapped = _REVERSE_SHAPE._replace(
        source_pieces=shape.target_pieces, target_pieces=shape.source_pieces
    )
    reverse = Transformer(swapped, _REVERSE_DROPOUT)
    schedule = Schedule(seconds, _MOST_PASSES, _REVERSE_RATE)
    fit(reverse, reversed_examples(pairs), schedule, kept / "reverse.pt")
    synthetic = back_translate(reverse, lines)
    size = _weighted_size(synthetic)
    weights = synthetic.weights * min(_SYNTHETIC_SHARE * _weighted_size(pairs) / max(size, 1), 1)
    return batches.concatenate([pairs, synthetic._replace(weights=weights)])


def _new_network(text: Text) -> Trainable:
    source = learn_pieces(text.source_words, text.corpus.source, SHAPE.source_pieces, english=False)
    forms = [form.lower() for form in text.forms]
    target = learn_pieces(forms, text.english, SHAPE.target_pieces, english=True)
    shape = SHAPE._replace(source_pieces=len(source), target_pieces=len(target))
    return Trainable(Transformer(shape, _DROPOUT), source, target)


def train_network(
    text: Text,
    links: Links,
    english_weights: Array,
    path: Path,
    *,
    seconds: float,
    kept: Path,
    base: Path | None = None,
    back_translates: bool = False,
) -> None:
    """Train from scratch, or on from the network in the file `base`. The folder `kept` holds what
    a second run resumes from."""
    torch.manual_seed(0)
    trained = load_network(base, _DROPOUT) if base else _new_network(text)
    network, source, target = trained
    examples = parallel_examples(text, links, source, target)
    lines = english_examples(text, english_weights, target)
    saved = kept / "network.pt"
    if not (base or saved.exists()):
        start_vectors(network, examples, batches.concatenate_sides([examples.target, lines.target]))
    if back_translates:
        examples = _with_synthetic(examples, lines, network.shape, _REVERSE_SHARE * seconds, kept)
        seconds *= 1 - _REVERSE_SHARE
    further = Schedule(seconds, _FURTHER_PASSES, _FURTHER_RATE, _FURTHER_BATCH)
    schedule = further if base else Schedule(seconds, _MOST_PASSES, _RATE)
    done = fit(network, examples, schedule, saved)
    _log.info("The translation network made %.1f passes over the corpus.", done)
    save_network(path, trained)
