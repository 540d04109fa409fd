"""The functions that features and decoders name as their `trainer`.

Each takes the run's `Stages`, and returns folders whose files go into the model. If a feature's
returns none, a new model goes without that feature, and an adapted one keeps its base's files.
"""

from pathlib import Path

import numpy as np

from tiaoxu.decoders.attaching import ATTACHMENT
from tiaoxu.decoders.joint import WORD_LABELS
from tiaoxu.features.fuzzy import CLAUSES, Clauses, load_clauses
from tiaoxu.features.lexical import WORD_MODEL, load_word_model
from tiaoxu.model import layout
from tiaoxu.model.manifest import NO_REORDERING
from tiaoxu.nn.weights import save_weights
from tiaoxu.training.data.parses import label_costs
from tiaoxu.training.models.attachment import train_attachment
from tiaoxu.training.models.classifiers import train_classifiers
from tiaoxu.training.models.clauses import cut_clauses
from tiaoxu.training.rules.scoring import TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.util.progress import bar
lazy from tiaoxu.training.models.networks.lexical import train_word_model

_WORD_MODEL_CORPUS = 100_000  # source words; fewer teach it nothing that holds for new text


def word_model(stages: Stages) -> list[Path]:
    """From scratch, or on from the base's."""
    if len(stages.corpus.source) < _WORD_MODEL_CORPUS:
        return []

    def train(folder: Path) -> None:
        base = load_word_model(stages.base) if stages.base else None
        train_word_model(stages.phrases, folder / WORD_MODEL, base)

    return [stages.run("word model", stages.alignment.name, train)]


def clauses(stages: Stages) -> list[Path]:
    """A team's, for fuzzy matches: any that the base has, and then the corpus's."""
    base = stages.base
    if not base:
        return []

    def write(folder: Path) -> None:
        parts = [cut_clauses(stages.corpus, stages.phrases)]
        if CLAUSES in base.manifest.files:
            parts.insert(0, load_clauses(base.folder / CLAUSES))
        joined = Clauses(*map(np.concatenate, zip(*parts, strict=True)))
        save_weights(folder / CLAUSES, joined._asdict())

    return [stages.run("clauses", stages.alignment.name, write)]


def decoder_classifiers(stages: Stages, decoder: str, names: list[str]) -> Path:
    """Some of one decoder's reordering classifiers."""
    lbfgs = stages.recipe.lbfgs

    def train(folder: Path) -> None:
        trie = layout.map_table(stages.rules / TABLE).trie
        train_classifiers(stages.phrases, trie, decoder, names, stages.budget, lbfgs, folder)

    return stages.run(f"{decoder} classifiers", (stages.rules.name, sorted(names), lbfgs), train)


def classifiers(stages: Stages) -> list[Path]:
    """Each decoder's. A base's carry over unchanged."""
    if stages.base:
        return []
    folders = []
    for decoder, reorderings in stages.recipe.reorderings().items():
        if names := [name for name in reorderings if name != NO_REORDERING]:
            folders.append(decoder_classifiers(stages, decoder, names))
    return folders


def parser(stages: Stages) -> list[Path]:
    """The one that the corpus is parsed with."""
    return [stages.parser]


def attachment(stages: Stages) -> list[Path]:
    """The parser, and the attachment model of its trees."""

    def train(folder: Path) -> None:
        with bar("Attachment model"):
            save_weights(folder / ATTACHMENT, train_attachment(stages.phrases, stages.parses()))

    inputs = stages.alignment.name, stages.parsed.name
    return [stages.parser, stages.run("attachment model", inputs, train)]


def word_labels(stages: Stages) -> list[Path]:
    """For `joint`, the probability of each word given each label."""

    def count(folder: Path) -> None:
        costs = label_costs(stages.corpus.source, stages.parses().tags)
        save_weights(folder / WORD_LABELS, {"costs": costs})

    return [stages.run("word labels", stages.parsed.name, count)]
