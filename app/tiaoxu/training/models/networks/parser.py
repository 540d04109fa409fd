"""Trains the parser on a treebank: its own words and ours, whole sentences and single clauses."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.grammar.vocabulary import Numbering
from tiaoxu.model.manifest import TextSettings
from tiaoxu.nn.weights import save_weights, text_array
from tiaoxu.syntax.labels import TAGS, token_tag
from tiaoxu.syntax.parser import FARTHEST, Network, features_of
from tiaoxu.syntax.trees import ROOT, Tree
from tiaoxu.text.folding import narrow
from tiaoxu.training.data.parses import as_served
from tiaoxu.training.models.networks.descent import array, descend, embedding
from tiaoxu.util.arrays import Array

EPOCHS = 70
_SUMMARY = 96
_KNOWN_WORDS = 24_000
_NEIGHBOURS = 1000
_SIZE = 96
_LAYERS = 3
_VIEW = 96
_BATCH_WORDS = 500
_DROPOUT = 0.2
_WORD_DROPOUT = 0.5
_FEATURE_DROPOUT = 0.12
_GATE_ORDER = [0, 1, 3, 2]  # from torch's to the kernel's


class Scorer(nn.Module):
    """The parser's network in torch."""

    def __init__(self, neighbours: Tensor, learnt: int, relations: int) -> None:
        """`neighbours` has a row for each feature: for a word, a summary of those near it in raw
        text. Only the first `learnt` features are in the treebank, and get their own vector."""
        super().__init__()
        self.neighbours = neighbours
        self.from_neighbours = nn.Linear(_SUMMARY, 2 * _SIZE, bias=False)
        self.features = embedding(learnt, 2 * _SIZE, padding_idx=0)
        self.layers = nn.ModuleList(
            nn.LSTM(2 * _SIZE, _SIZE, batch_first=True, bidirectional=True) for _ in range(_LAYERS)
        )
        self.views = nn.Linear(2 * _SIZE, 2 * _VIEW + len(TAGS))
        self.pairing = nn.Linear(_VIEW, _VIEW)
        self.root = nn.Parameter(torch.zeros(_VIEW))
        self.distances = nn.Parameter(torch.zeros(2 * FARTHEST + 1))
        self.relations = nn.Linear(2 * _VIEW, relations, bias=False)

    def _drop(self, states: Tensor) -> Tensor:
        """The same units for all words of a sentence."""
        ones = states.new_ones(len(states), 1, states.shape[2])
        return states * functional.dropout(ones, _DROPOUT, self.training)

    def forward(self, features: Tensor, heads: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The scores of tags, of heads, and of relations to the given heads."""
        states = self.from_neighbours(self.neighbours[features[..., 0]])
        if self.training:
            states = states * (torch.rand(*features.shape[:2], 1) > _FEATURE_DROPOUT)
            chances = torch.tensor([_WORD_DROPOUT] + [_FEATURE_DROPOUT] * (features.shape[-1] - 1))
            features = features * (torch.rand(features.shape) > chances)
        states = states + self.features(features * (features < self.features.num_embeddings)).sum(2)
        for layer in self.layers:
            states = layer(self._drop(states))[0]
        views = self.views(self._drop(states))
        dependent, head = self._drop(views[..., : 2 * _VIEW].relu()).split(_VIEW, -1)
        seeking = self.pairing(dependent)
        places = torch.arange(features.shape[1])
        apart = places - places[:, None]
        arcs = torch.where(apart == 0, seeking @ self.root[:, None], seeking @ head.mT)
        arcs = arcs + self.distances[apart.clamp(-FARTHEST, FARTHEST) + FARTHEST]
        chosen = head.gather(1, heads[..., None].expand_as(head))
        return views[..., 2 * _VIEW :], arcs, self.relations(torch.cat([dependent, chosen], -1))

    def export(self) -> Network:
        """Its weights as the kernels take them."""

        def gates(*names: str) -> Array:
            parts: list[list[Any]] = [
                [
                    sum(getattr(layer, f"{name}_l0{way}") for name in names)
                    for way in ("", "_reverse")
                ]
                for layer in self.layers
            ]
            stacked = torch.stack([torch.stack(pair) for pair in parts]).unflatten(2, (4, _SIZE))
            stacked = stacked[:, :, _GATE_ORDER]
            stacked[:, :, :3] /= 2
            return array(stacked.flatten(2, 3).movedim(2, -1))

        rest = self.views.weight.T, self.views.bias, self.pairing.weight.T, self.pairing.bias
        features = self.from_neighbours(self.neighbours)
        features[: self.features.num_embeddings] += self.features.weight
        return Network(
            array(features),
            gates("weight_ih"),
            gates("weight_hh"),
            gates("bias_ih", "bias_hh"),
            *map(array, (*rest, self.root, self.distances, self.relations.weight.T)),
        )


def _neighbours(source: Array, count: int) -> Tensor:
    """For the commonest words, a low-rank summary of how often each common word is next to them."""
    columns = []
    for offset in (-2, -1, 1, 2):
        near = np.roll(source, offset)
        seen = (source < count) & (near < _NEIGHBOURS)
        cells = np.bincount(source[seen] * _NEIGHBOURS + near[seen], minlength=count * _NEIGHBOURS)
        table = torch.from_numpy(cells.reshape(count, -1)).float()
        expected = table.sum(1, keepdim=True) * table.sum(0) / table.sum().clamp(min=1)
        columns.append((table / (expected + 0.05)).log1p() / abs(offset))
    table = functional.normalize(torch.cat(columns, 1))
    vectors, strengths, _ = torch.svd_lowrank(table - table.mean(0), min(_SUMMARY, count), niter=3)
    vectors = functional.normalize(vectors * strengths.sqrt()) * 4
    return functional.pad(vectors, (0, _SUMMARY - vectors.shape[1]))


def _batches(versions: list[list[list[Tensor]]], chance: random.Random) -> Iterator[Tensor]:
    """One epoch: a version of each sentence, in batches of one length."""
    by_length = defaultdict(list)
    for sentence in versions:
        for example in chance.choice(sentence):
            by_length[len(example)].append(example)
    batches = []
    for length, examples in by_length.items():
        chance.shuffle(examples)
        count = -(-len(examples) * length // _BATCH_WORDS)
        batches += [examples[n::count] for n in range(min(count, len(examples)))]
    chance.shuffle(batches)
    return map(torch.stack, batches)


def _loss(scorer: Scorer, batch: Tensor) -> Tensor:
    features = batch[..., :-3]
    answers = batch[..., -3:].unbind(-1)
    outputs = scorer(features, answers[1])
    losses = [
        functional.cross_entropy(scores.flatten(0, 1), right.flatten(), reduction="sum")
        for scores, right in zip(outputs, answers, strict=True)
    ]
    return torch.stack(losses).sum() / _BATCH_WORDS


def train_parser(
    treebank: Sequence[Tree],
    text: TextSettings,
    source: Array,
    vocabulary: list[str],
    path: Path,
    epochs: int = EPOCHS,
) -> None:
    """`source` is unparsed text, numbered by frequency as in `vocabulary`."""
    torch.manual_seed(0)
    versions = []
    for tree in treebank:
        tags = [token_tag(narrow(word), tag) for word, tag in zip(*tree[:2], strict=True)]
        ours = as_served(tree, text)
        versions.append([[tree._replace(tags=tags)]] * 2 + [ours[:1], ours[1:]])
    words = Counter(
        word for each in versions for trees in each[1:3] for t in trees for word in t[0]
    )
    counts = Counter(
        feature for word, count in words.items() for feature in features_of(word) * min(count, 3)
    )
    features = Numbering(
        ["", *(feature for feature, count in counts.items() if feature and count > 2)]
    )
    learnt = len(features)
    common = [features[f"word {word}"] for word in vocabulary[:_KNOWN_WORDS]]
    neighbours = torch.zeros(len(features), _SUMMARY)
    neighbours[common] = _neighbours(source, len(common))
    numbers = {word: [features.get(feature, 0) for feature in features_of(word)] for word in words}
    relations = Numbering()

    def encode(tree: Tree) -> Tensor:
        rows = [
            [*numbers[word], tag, place, relations["dep"]]
            if head == ROOT
            else [*numbers[word], tag, head, relations[relation]]
            for place, (word, tag, head, relation) in enumerate(zip(*tree, strict=True))
        ]
        return torch.tensor(rows)

    encoded = [[[encode(tree) for tree in trees] for trees in each] for each in versions]
    scorer = Scorer(neighbours, learnt, len(relations))
    chance = random.Random(0)
    steps = epochs * sum(1 for _ in _batches(encoded, chance))
    losses = (_loss(scorer, batch) for _ in range(steps) for batch in _batches(encoded, chance))
    descend("Parser", scorer, losses, steps, rate=4e-3, decay=0.05)
    names = {
        "sign_names": text_array(list(features)),
        "relation_names": text_array(list(relations)),
    }
    arrays = {name: np.asarray(values) for name, values in scorer.export()._asdict().items()}
    arrays["signs"] = arrays.pop("features")
    save_weights(path, arrays | names, levels=31)
