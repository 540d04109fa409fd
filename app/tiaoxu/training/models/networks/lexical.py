"""Trains the word model to tell each word's translation from those that it has elsewhere.

Rivals are drawn from the same source word's other occurrences, so the model learns only what
context adds to the rule table, and needs no sum over the vocabulary.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.features.lexical import HISTORY, NULL_WORD, REACH, WordModel
from tiaoxu.nn.layers import row_of
from tiaoxu.nn.weights import save_weights
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.training.models.networks.descent import array, descend, embedding, mixed_precision
from tiaoxu.training.rules.phrases import NO_PHRASE, Phrases, origins_of
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import kernel

EPOCHS = 3.5
_SOURCES = 30_000
_HISTORIES = 12_000
_TARGETS = 20_000
_VECTOR = 64
_HIDDEN = 256
_NEGATIVE_SAMPLES = 6
_BATCH = 4096
_WINDOW = 2 * REACH + 1


def _examples(text: Phrases) -> tuple[Array, Array]:
    """For each English word its source word; and the source words that have no link."""
    places = origins_of(text)
    in_context = (np.diff(text.source_starts) > 1)[text.pair_of]  # as a dictionary entry is not
    dropped = np.flatnonzero(in_context & (text.reach[:, 1] == NO_PHRASE)).astype(np.int32)
    return np.where(in_context[places], places, ABSENT), dropped


@kernel
def _contexts(text: Phrases, places: Array, chosen: Array, sizes: Array, rows: Array) -> None:
    """Fill zeroed rows with each example's window and history, within its clause."""
    for number in range(len(chosen)):
        example = chosen[number]
        row = rows[number]
        place = places[example]
        first, end = place, place + 1
        while not text.opens_clause[first]:
            first -= 1
        while not text.opens_clause[end]:
            end += 1
        for word in range(max(first, place - REACH), min(end, place + REACH + 1)):
            row[REACH + word - place] = row_of(text.source[word], sizes[0])
        for back in range(min(HISTORY, example) if example < len(text.target) else 0):
            if not first <= places[example - 1 - back] < end:
                break
            row[_WINDOW + back] = row_of(text.target[example - 1 - back], sizes[1])


class Scorer(nn.Module):
    """The word model in torch."""

    def __init__(self, sources: int, histories: int, targets: int) -> None:
        super().__init__()
        self.sources = embedding(sources, _VECTOR, padding_idx=NULL_WORD)
        self.histories = embedding(histories, _VECTOR, padding_idx=NULL_WORD)
        self.targets = embedding(targets, _VECTOR + 1)  # with its bias
        self.targets.weight.data *= 0.1
        self.window = nn.Linear(_WINDOW * _VECTOR, _HIDDEN)
        self.history = nn.Linear(HISTORY * _VECTOR, _HIDDEN, bias=False)
        self.outputs = nn.ModuleList(nn.Linear(_HIDDEN, _VECTOR) for _ in range(2))

    def forward(self, contexts: Tensor, words: Tensor) -> Tensor:
        """[example, head, word]"""
        with mixed_precision(self):
            alone = self.window(self.sources(contexts[:, :_WINDOW]).flatten(1))
            both = alone + self.history(self.histories(contexts[:, _WINDOW:]).flatten(1))
            projections = [
                out(h.relu()) for out, h in zip(self.outputs, (alone, both), strict=True)
            ]
        padded = functional.pad(torch.stack(projections, 1).float(), (0, 1), value=1)
        return torch.bmm(padded, self.targets(words).mT)

    def load(self, model: WordModel) -> None:
        """The reverse of `export`."""
        parts = {
            "sources.weight": model.sources,
            "histories.weight": model.histories,
            "targets.weight": np.column_stack([model.targets, model.target_biases]),
            "window.weight": np.concatenate(model.source_layers).T,
            "window.bias": model.hidden_biases,
            "history.weight": np.concatenate(model.history_layers).T,
        }
        for head in range(2):
            parts[f"outputs.{head}.weight"] = model.outputs[head].T
            parts[f"outputs.{head}.bias"] = model.output_biases[head]
        self.load_state_dict({name: torch.tensor(values) for name, values in parts.items()})

    def export(self) -> WordModel:
        """Its weights as the kernels take them."""
        parts = (
            self.sources.weight,
            self.histories.weight,
            self.targets.weight[:, :-1],
            self.targets.weight[:, -1],
            self.window.weight.T.unflatten(0, (_WINDOW, _VECTOR)),
            self.history.weight.T.unflatten(0, (HISTORY, _VECTOR)),
            self.window.bias,
            torch.stack([out.get_parameter("weight").T for out in self.outputs]),
            torch.stack([out.get_parameter("bias") for out in self.outputs]),
        )
        return WordModel(*map(array, parts))


def train_word_model(text: Phrases, path: Path, base: WordModel | None = None) -> None:
    """From scratch, or on from a `base` that numbers its words as the text does."""
    torch.manual_seed(0)
    sizes = np.minimum(
        [_SOURCES, _HISTORIES, _TARGETS], [text.source.max() + 2, *[text.target.max() + 2] * 2]
    )
    if base:
        sizes = np.array([len(base.sources), len(base.histories), len(base.targets)])
    places, dropped = _examples(text)
    places = np.concatenate([places, dropped])
    answers = np.concatenate([text.target, np.full(len(dropped), NULL_WORD, np.int32)])
    answers = np.where((answers >= 0) & (answers < sizes[2]), answers, sizes[2] - 1)
    usable = np.flatnonzero((places >= 0) & (text.source[places] > 0)).astype(np.int32)
    chance = np.random.default_rng(0)
    # An example is there as often as its pair's weight says, on average.
    weights = text.weights[text.pair_of[places[usable]]]
    usable = np.repeat(usable, (weights + chance.random(len(usable), np.float32)).astype(np.int8))
    usable = usable[np.argsort(text.source[places[usable]], kind="stable")]
    groups = offsets(np.bincount(text.source[places[usable]]))
    by_source = answers[usable]
    scorer = Scorer(*sizes)
    if base:
        scorer.load(base)

    def losses() -> Iterator[Tensor]:
        signs = torch.tensor([1.0] + [-1.0] * _NEGATIVE_SAMPLES)
        while True:
            for chosen in np.array_split(chance.permutation(usable), -(-len(usable) // _BATCH)):
                contexts = np.zeros((len(chosen), _WINDOW + HISTORY), np.int64)
                _contexts(text, places, chosen, sizes, contexts)
                group = text.source[places[chosen], None]
                drawn = chance.integers(
                    groups[group], groups[group + 1], (len(chosen), _NEGATIVE_SAMPLES)
                )
                words = np.column_stack([answers[chosen], by_source[drawn]])
                gains = scorer(torch.from_numpy(contexts), torch.from_numpy(words))
                fits = functional.logsigmoid((gains - math.log(_NEGATIVE_SAMPLES)) * signs)
                # A dropped word has no history, so the second head never meets one.
                fits = fits * torch.from_numpy(np.stack([words >= 0, words != NULL_WORD], 1))
                yield -(fits[:, 0].sum() + fits[answers[chosen] != NULL_WORD, 1].sum()) / _BATCH

    steps = math.ceil(EPOCHS * len(usable) / _BATCH)
    descend("Word model", scorer, losses(), steps, rate=3e-3 if base else 6e-3, decay=0.03)
    # A base's coarse steps would round away much of what it has just learnt.
    save_weights(path, scorer.export()._asdict(), levels=127 if base else 15)
