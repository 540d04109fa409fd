"""`tiaoxu train --base`: adds a team's pairs to a finished model, without that model's corpus."""

import json
import lzma
from itertools import chain
from pathlib import Path

from tiaoxu.checks.senses import SENSES
from tiaoxu.engine.model import component_files, open_bundle
from tiaoxu.errors import InputError
from tiaoxu.features.fuzzy import CLAUSES, FuzzyMatches, load_clauses
from tiaoxu.features.registry import features_used
from tiaoxu.formats.memory_files import remembered_pairs
from tiaoxu.formats.pairs import read_pairs
from tiaoxu.grammar.columns import AdaptedColumn, Column
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.model import layout, mixing, packing
from tiaoxu.model.bundle import Bundle, seal
from tiaoxu.model.layer import Layer, merge_layers
from tiaoxu.model.manifest import Manifest, Weights
from tiaoxu.network.weights import NETWORK
from tiaoxu.text.speller import SPELLING
from tiaoxu.training import defaults
from tiaoxu.training.data.corpus import load_corpus
from tiaoxu.training.data.house_style import learn_style
from tiaoxu.training.models import ngrams
from tiaoxu.training.models.pruning import rounded, rounded_ngrams
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules.scoring import COLUMNS, RULE_LIMIT, TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.util.progress import bar

_ORDER = 6  # of the team's n-grams, since a team repeats long phrases
_WIDENED = "hiero"
_MAX_SPAN = 20  # tokens; rules are cut from shorter phrases, but serve longer ones
_BEAM = 300  # since longer spans bring more derivations
# What a layer's values are rounded to, so that they pack well.
_FEATURE_STEP = 1 / 8
_LOG10_STEP = 1 / 64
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
    **FuzzyMatches.starting_weights,
}


def _write_memory(base: Bundle, recipe: Recipe, path: Path) -> None:
    """The base's sentences, and then the new ones."""
    new = remembered_pairs(recipe.corpora, recipe.encoding)
    old = {key: english for key, english in base.memory().items() if key not in new}
    path.write_bytes(lzma.compress(json.dumps(old | new).encode(), preset=1))


def _starting(weights: Weights) -> Weights:
    """An adapted base keeps its own. An older base lacks some features, and goes without them."""
    if AdaptedColumn.OWN in weights:
        return weights
    names = [*weights, *mixing.COLUMNS, *FuzzyMatches.names]
    return frozendict(
        {name: _WEIGHTS[name] if name in _WEIGHTS else weights[name] for name in names}
    )


def starting_manifest(base: Manifest, recipe: Recipe, name: str) -> Manifest:
    """The adapted model's, before it is tuned."""
    decoders = {}
    for decoder, reorderings in recipe.reorderings().items():
        old = base.decoders[decoder]
        changes = {
            "columns": list(dict.fromkeys([*old.columns, *mixing.COLUMNS])),
            "rule_limit": max(old.rule_limit, 2 * RULE_LIMIT),
            "weights": frozendict({each: _starting(old.weights[each]) for each in reorderings}),
        }
        if decoder == _WIDENED:
            changes["max_span"] = max(old.max_span, _MAX_SPAN)
            changes["beam"] = max(old.beam or base.beam, _BEAM)
        decoders[decoder] = old.model_copy(update=changes)
    network = (base.network or defaults.NETWORK) if recipe.network_minutes else None
    english = (line for each in recipe.corpora for _, line in read_pairs(each, recipe.encoding))
    style = learn_style(english, base.style)
    own = {"name": name, "decoders": decoders, "network": network, "style": style}
    return base.model_copy(update=own)


def open_base(folder: Path) -> Bundle:
    """A model that can be adapted: only a packed one has n-grams that can be mixed."""
    base = open_bundle(folder)
    if not base.manifest.packed:
        raise InputError(f"--base: {folder} is not packed; train it with --size, or use bundled")
    return base


def is_outweighed(text: Path, base: Bundle) -> bool:
    """Whether a base was adapted to more words than a corpus's folder has. Weights that were tuned
    for that corpus alone would then lose much of the earlier gain."""
    if CLAUSES not in base.manifest.files:
        return False
    return len(load_clauses(base.folder / CLAUSES).source) > len(load_corpus(text).source)


class Adaptation:
    """What one corpus adds to a base. The base's words keep their numbers in the corpus, so its
    networks and syntactic rules still fit."""

    def __init__(self, base: Bundle, recipe: Recipe, work: Path, text: Path) -> None:
        """`text` is the corpus's folder."""
        self._base = base
        columns = base.manifest.main_decoder().columns
        self._columns = [name for name in columns if name not in mixing.COLUMNS]
        self.stages = Stages(recipe, work, text, base)

    def _table(self) -> RuleTable:
        table = layout.map_table(self.stages.rules / TABLE)
        exact = table.features[:, [COLUMNS.index(name) for name in self._columns]]
        features = rounded(exact, _FEATURE_STEP)
        rarity = self._columns.index(Column.RARITY)
        features[:, rarity] = exact[:, rarity]  # mixing reads the counts from it
        return table._replace(features=features)

    def _layer(self) -> Layer:
        base, stages = self._base, self.stages
        corpus = stages.corpus
        casing = Vocabulary.load(stages.word_lists / layout.CASING).words
        words = [
            stages.source.words[len(base.source) :],
            stages.target.words[len(base.target) :],
            list(filter(None, casing)),
        ]
        levels = ngrams.estimate(
            corpus.target, corpus.target_starts, len(stages.target), longest=_ORDER
        )
        orders = rounded_ngrams(ngrams.as_ngrams(levels), _LOG10_STEP)
        layer = Layer(words, self._table(), orders)
        older = packing.unpack_layer(base.folder, base.manifest)
        return merge_layers(older, layer, self._columns) if older else layer

    def _components(self, manifest: Manifest) -> dict[str, Path]:
        """Where each file of the features and decoders comes from: the base, or more training."""
        optional = {SENSES, SPELLING}.intersection(self._base.manifest.files)
        origins = dict.fromkeys(component_files(manifest) | optional, self._base.folder)
        used = (features_used(system, manifest.weights(system)) for system in manifest.systems())
        for feature in dict.fromkeys(chain.from_iterable(used)):
            for folder in self.stages.train(feature.trainer) if feature.trainer else ():
                origins |= {path.name: folder for path in folder.iterdir()}
        return origins

    def model(self, manifest: Manifest, network: Path | None) -> Path:
        """The folder of a model in the manifest's form. `network` is the folder of its network."""
        base = self._base
        rules = self.stages.rules
        copied = self._components(manifest) | ({NETWORK: network} if network else {})

        def assemble(folder: Path) -> None:
            with bar("Packing" if manifest.packed else "Mixing with the base"):
                for file, origin in copied.items():
                    (origin / file).copy_into(folder)
                if manifest.packed:
                    for file in packing.file_names(manifest.tables()):
                        (base.folder / file).copy_into(folder)
                    packing.pack_layer(folder, manifest, self._layer())
                else:
                    packing.unpack(base.folder, manifest, self._layer(), folder)
                _write_memory(base, self.stages.recipe, folder / layout.MEMORY)
                seal(folder, manifest)

        return self.stages.run("model", (rules.name, manifest, network), assemble)
