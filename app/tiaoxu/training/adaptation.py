"""`tiaoxu train --base`: adds a team's pairs to a finished model, without that model's corpus."""

import json
import lzma
import shutil
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from tiaoxu import components, packing
from tiaoxu.bundle import Bundle, seal
from tiaoxu.errors import InputError
from tiaoxu.grammar.table import ROOT, RuleTable
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.kernels import Array
from tiaoxu.lm.arpa import write_binary
from tiaoxu.manifest import Manifest
from tiaoxu.progress import bar
from tiaoxu.text.glossary import term_key
from tiaoxu.training import defaults, mixing, ngrams, reading
from tiaoxu.training.alignment import Hint
from tiaoxu.training.corpus import load_corpus
from tiaoxu.training.pairs import read_pairs
from tiaoxu.training.parts import Parts
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.scoring import RULE_LIMIT
from tiaoxu.training.steps import share, step

_HINTS = 3  # translations of each word
# Where tuning starts. In a small, narrow corpus a rule that was seen once is worth more.
_WEIGHTS = {"own": 0.25, "own_only": -0.1, "spread": 0.0, "rarity": -0.15, "rules": -0.2}


def _hints(table: RuleTable, source: Array) -> list[Hint]:
    """The base's best translations of the corpus's words, which a small corpus is too thin to
    teach the aligner."""
    nodes, hints = np.arange(*table.first_child[ROOT : ROOT + 2]), []
    for node in nodes[np.isin(table.labels[nodes], source)].tolist():
        rules = np.arange(*table.first_rule[node : node + 2])
        for rule in rules[np.argsort(-table.features[rules, 0])[:_HINTS]].tolist():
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


def _manifest(base: Manifest, recipe: Recipe, name: str) -> Manifest:
    decoders = {}
    for decoder in dict(recipe.choices):
        old = base.decoders[decoder]
        kept = [choice for each, choice in recipe.choices if each == decoder]
        changes = {
            "columns": [*old.columns, *mixing.COLUMNS],
            "rule_limit": max(old.rule_limit, 2 * RULE_LIMIT),
            "weights": {choice: old.weights[choice] | _WEIGHTS for choice in kept},
        }
        decoders[decoder] = old.model_copy(update=changes)
    return base.model_copy(update={"name": name, "decoders": decoders, "packed": False})


def adapt(recipe: Recipe, work: Path, inputs: object, name: str) -> tuple[Path, Path]:
    """Return the folders of the corpus and of the untuned model. The base's words keep their
    numbers, so its networks and syntactic rules still fit."""
    assert recipe.base
    base = Bundle(recipe.base)
    if not base.manifest.packed:
        raise InputError(
            f"--base: {recipe.base} is not packed; train it with --size, or use bundled"
        )
    manifest, table = _manifest(base.manifest, recipe, name), base.table(defaults.TABLE)
    read = partial(reading.read_corpus, recipe, known=(base.source.words, base.target.words))
    text = step(work, "corpus", (inputs, base.checksum), read)
    corpus = load_corpus(text)
    parts = Parts(recipe, work, text, _hints(table, corpus.source))
    rules, networks = parts.rules, dict.fromkeys(components.network_names(manifest), base.folder)
    if parts.has_word_model and components.WORD_MODEL in networks:
        networks[components.WORD_MODEL] = parts.word_model(base.word_model)

    def assemble(folder: Path) -> None:
        with bar("Mixing with the base"):
            target = Vocabulary.load(text / components.TARGET_WORDS)
            own = ngrams.as_ngrams(
                ngrams.estimate(corpus.target, corpus.target_starts, len(target))
            )
            orders = mixing.mix_ngrams(packing.unpack_ngrams(base.folder / packing.PACKED_LM), own)
            write_binary(folder / components.LM, orders, target)
            columns = base.manifest.decoders[next(iter(manifest.decoders))].columns
            mixed = mixing.mix_tables(table, columns, components.map_table(rules / defaults.TABLE))
            for each in manifest.tables():
                components.save_table(
                    folder / each, mixed if each == defaults.TABLE else base.table(each)
                )
            for words in (components.SOURCE_WORDS, components.TARGET_WORDS):
                share(text / words, folder / words)
            casing = Vocabulary.load(text / components.CASING).words
            Vocabulary([*base.casing(), *filter(None, casing)]).save(folder / components.CASING)
            for network, origin in networks.items():
                shutil.copyfile(origin / network, folder / network)
            _write_memory(recipe, folder / components.MEMORY)
            components.link_to_language_model(folder, manifest.tables())
            seal(folder, manifest)

    return text, step(work, "model", (rules.name, manifest), assemble)
