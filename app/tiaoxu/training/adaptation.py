"""`tiaoxu train --base`: adds a team's pairs to a finished model, without that model's corpus."""

import json
import lzma
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import numpy as np

from tiaoxu.checks.senses import SENSES
from tiaoxu.engine.model import component_files, open_bundle
from tiaoxu.errors import InputError
from tiaoxu.features.registry import features_used
from tiaoxu.formats.pairs import read_pairs
from tiaoxu.grammar.columns import AdaptedColumn, Column
from tiaoxu.grammar.table import TRIE_ROOT, RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import write_binary
from tiaoxu.model import layout, packing
from tiaoxu.model.bundle import Bundle, seal
from tiaoxu.model.manifest import Manifest, Weights
from tiaoxu.network.weights import NETWORK
from tiaoxu.text.glossary import term_key
from tiaoxu.training import defaults, mixing
from tiaoxu.training.checkpoints import share
from tiaoxu.training.data.alignment import Hint
from tiaoxu.training.data.corpus import load_corpus
from tiaoxu.training.models import ngrams
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules.scoring import RULE_LIMIT, TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.util.arrays import Array
from tiaoxu.util.progress import bar

_HINTS = 3  # translations of each word
# Where tuning starts. In a small, narrow corpus a rule that was seen once is worth more.
_WEIGHTS: dict[str, float] = {
    AdaptedColumn.OWN: 0.25,
    AdaptedColumn.OWN_ONLY: -0.1,
    Column.SPREAD: 0.0,
    # These speak of the base's corpus: its files' weights, and which words are rare in it.
    Column.DOMAIN: 0.0,
    "words_if_rare": 0.0,
    Column.RARITY: -0.15,
    "rules": -0.2,
}


def _hints(table: RuleTable, columns: list[str], source: Array) -> list[Hint]:
    """The base's best translations of the corpus's words, which a small corpus is too thin to
    teach the aligner."""
    nodes = np.arange(*table.first_child[TRIE_ROOT : TRIE_ROOT + 2])
    hints = []
    forward = table.features[:, columns.index(Column.TARGET_GIVEN_SOURCE)]
    for node in nodes[np.isin(table.labels[nodes], source)].tolist():
        rules = np.arange(*table.first_rule[node : node + 2])
        for rule in rules[np.argsort(-forward[rules])[:_HINTS]].tolist():
            english = table.symbols[table.first_symbol[rule] : table.first_symbol[rule + 1]]
            hints.append((int(table.labels[node]), english))
    return hints


def _write_memory(recipe: Recipe, path: Path) -> None:
    """Of a sentence's translations the commonest is kept, and of those the latest."""
    seen = defaultdict(list)
    for corpus in recipe.corpora:
        for chinese, english in read_pairs(corpus, recipe.encoding):
            if english.strip() and english != chinese:
                seen[term_key(chinese)].append(" ".join(english.split()))
    memory = {key: Counter(reversed(each)).most_common(1)[0][0] for key, each in seen.items()}
    path.write_bytes(lzma.compress(json.dumps(memory).encode(), preset=1))


def _starting(weights: Weights) -> Weights:
    """An older base lacks some features, and goes without them."""
    names = [*weights, *mixing.COLUMNS]
    return frozendict(
        {name: _WEIGHTS[name] if name in _WEIGHTS else weights[name] for name in names}
    )


def _manifest(base: Manifest, recipe: Recipe, name: str) -> Manifest:
    decoders = {}
    for decoder, reorderings in recipe.reorderings().items():
        old = base.decoders[decoder]
        changes = {
            "columns": [*old.columns, *mixing.COLUMNS],
            "rule_limit": max(old.rule_limit, 2 * RULE_LIMIT),
            "weights": frozendict({each: _starting(old.weights[each]) for each in reorderings}),
        }
        decoders[decoder] = old.model_copy(update=changes)
    network = (base.network or defaults.NETWORK) if recipe.network_minutes else None
    own = {"name": name, "decoders": decoders, "network": network, "packed": False}
    return base.model_copy(update=own)


def _component_folders(stages: Stages, base: Bundle, manifest: Manifest) -> dict[str, Path]:
    """Where each file of the features and decoders comes from: the base, or further training."""
    origins = dict.fromkeys(component_files(manifest), base.folder)
    if SENSES in base.manifest.files:
        origins[SENSES] = base.folder
    used = (features_used(system, manifest.weights(system)) for system in manifest.systems())
    for feature in dict.fromkeys(chain.from_iterable(used)):
        for folder in stages.train(feature.trainer) if feature.trainer else ():
            origins |= {path.name: folder for path in folder.iterdir()}
    if manifest.network:
        origins[NETWORK] = stages.network
    return origins


def open_base(folder: Path) -> Bundle:
    """A model that can be adapted: only a packed one has n-grams that can be mixed."""
    base = open_bundle(folder)
    if not base.manifest.packed:
        raise InputError(f"--base: {folder} is not packed; train it with --size, or use bundled")
    return base


def adapt(base: Bundle, recipe: Recipe, work: Path, text: Path, name: str) -> Path:
    """The folder of the untuned model. `text` is the corpus's, in which the base's words keep
    their numbers, so its networks and syntactic rules still fit."""
    manifest = _manifest(base.manifest, recipe, name)
    table = base.table(TABLE)
    columns = base.manifest.decoders[manifest.systems()[0].decoder].columns
    corpus = load_corpus(text)
    stages = Stages(recipe, work, text, base, _hints(table, columns, corpus.source))
    rules = stages.rules
    components = _component_folders(stages, base, manifest)

    def assemble(folder: Path) -> None:
        with bar("Mixing with the base"):
            levels = ngrams.estimate(corpus.target, corpus.target_starts, len(stages.target))
            theirs = packing.unpack_ngrams(base.folder / packing.PACKED_LM)
            orders = mixing.mix_ngrams(theirs, ngrams.as_ngrams(levels))
            del theirs  # they are large
            write_binary(folder / layout.LM, orders, stages.target)

            mixed = mixing.mix_tables(table, columns, layout.map_table(rules / TABLE))
            for each in manifest.tables():
                layout.save_table(folder / each, mixed if each == TABLE else base.table(each))
            for words in (layout.SOURCE_WORDS, layout.TARGET_WORDS):
                share(text / words, folder / words)
            casing = Vocabulary.load(stages.word_lists / layout.CASING).words
            Vocabulary([*base.casing(), *filter(None, casing)]).save(folder / layout.CASING)
            for file, origin in components.items():
                (origin / file).copy_into(folder)
            _write_memory(recipe, folder / layout.MEMORY)
            layout.link_to_language_model(folder, manifest.tables())
            seal(folder, manifest)

    return stages.run("model", (rules.name, manifest), assemble)
