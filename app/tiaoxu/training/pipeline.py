"""`tiaoxu train`: from raw pairs to a tuned model folder."""

import logging
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from tiaoxu import components
from tiaoxu.bundle import read_manifest, require_free, seal, write_manifest
from tiaoxu.errors import InputError
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.kernels import offsets
from tiaoxu.lm.arpa import write_binary
from tiaoxu.manifest import PARSING, Manifest
from tiaoxu.progress import bar
from tiaoxu.syntax.reading import read_trees
from tiaoxu.training import adaptation, corpus, defaults, ngrams, reading, shrinking, tuning
from tiaoxu.training.budget import Budget
from tiaoxu.training.pairs import Pair
from tiaoxu.training.parts import Parts
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.steps import fingerprint, share, step
from tiaoxu.translator import Translator

_LATER_PAIRS = 1600
_LATER_ROUNDS = 3  # for a choice that starts from tuned weights
_log = logging.getLogger(__name__)


def _estimate(text: Path, packed: bool, budget: Budget, folder: Path) -> None:
    sentences, target = corpus.load_corpus(text), Vocabulary.load(text / components.TARGET_WORDS)
    with bar("Language model"):
        words, starts = sentences.target, sentences.target_starts
        if (most := budget.english_words(len(words))) < len(words):
            lengths = np.diff(starts)
            kept = np.random.default_rng(0).random(len(lengths)) < most / len(words)
            words, starts = words[np.repeat(kept, lengths)], offsets(lengths[kept], np.int64)
        levels = ngrams.estimate(words, starts, len(target))
        if packed:
            shrinking.save_levels(folder, levels)
        else:
            orders = ngrams.as_ngrams(levels)
            del levels
            write_binary(folder / components.LM, orders, target)


def _networks(parts: Parts, manifest: Manifest) -> list[Path]:
    folders = [parts.word_model()] if parts.has_word_model else []
    for decoder, settings in manifest.decoders.items():
        if names := [name for name in settings.weights if name != "none"]:
            folders.append(parts.classifiers(decoder, names))
    if not manifest.decoders.keys().isdisjoint(PARSING):
        folders.append(parts.parser)
    return folders + ([parts.word_labels()] if "joint" in manifest.decoders else [])


def _from_scratch(recipe: Recipe, work: Path, text: Path, name: str) -> Path:
    parts, packed = Parts(recipe, work, text), bool(recipe.megabytes)
    manifest = defaults.manifest(name, recipe.text, packed, recipe.choices, parts.has_word_model)
    tables = [parts.rules]
    counted = step(
        work,
        "n-grams",
        (text.name, packed, parts.budget),
        partial(_estimate, text, packed, parts.budget),
    )
    networks = _networks(parts, manifest)
    if syntactic := [table for table in manifest.tables() if table != defaults.TABLE]:
        tables.append(parts.syntactic_rules(syntactic))
    del parts  # and with it the aligned corpus

    def assemble(folder: Path) -> None:
        with bar("Packing" if packed else "Writing the model"):
            for part in networks if packed else (*networks, *tables, counted):
                shutil.copytree(part, folder, copy_function=share, dirs_exist_ok=True)
            if recipe.megabytes:
                found = {path.name: path for part in tables for path in part.iterdir()}
                shrinking.shrink(text, found, counted, recipe.megabytes, folder)
            else:
                for words in components.WORD_LISTS:
                    share(text / words, folder / words)
                components.link_to_language_model(folder, manifest.tables())
            seal(folder, manifest)

    inputs = [part.name for part in (*tables, counted, *networks)], recipe.megabytes, manifest
    return step(work, "model", inputs, assemble)


def _tune_all(model: Path, dev: list[list[Pair]]) -> None:
    """Each choice starts from the first one's weights. Those of other decoders take fewer pairs."""
    translator, manifest = Translator(model), read_manifest(model)
    fewer = [pairs[:: -(-len(pairs) * len(dev) // _LATER_PAIRS)] for pairs in dev]
    start, default = None, next(iter(manifest.decoders))
    for choice in manifest.choices():
        rounds = tuning.ROUNDS if start is None else _LATER_ROUNDS
        weights = tuning.tune(
            translator, dev if choice[0] == default else fewer, choice, start, rounds
        )
        manifest = manifest.with_weights(*choice, weights)
        start = start or defaults.shared(weights)
    write_manifest(model, manifest)


def corpus_inputs(recipe: Recipe) -> object:
    sets = (recipe.corpora, recipe.mono, recipe.dev)
    return [[fingerprint(path) for path in paths] for paths in sets], recipe.encoding, recipe.text


def build(recipe: Recipe, work: Path, name: str) -> Path:
    """Build the model inside the work folder, and say where."""
    inputs = corpus_inputs(recipe)
    for path in (*recipe.treebanks, *recipe.trees):
        read_trees(path, recipe.encoding)  # a mistake is reported before any work is done
    if recipe.base:
        text, model = adaptation.adapt(recipe, work, inputs, name)
    else:
        text = step(work, "corpus", inputs, partial(reading.read_corpus, recipe))
    dev = reading.report(text)
    if not recipe.base:
        model = _from_scratch(recipe, work, text, name)
    if dev:
        _tune_all(model, dev)
    else:
        _log.info("There are too few pairs to tune on, so the weights are the defaults.")
    return model


def train(recipe: Recipe, output: Path) -> None:
    """`output` appears only once it is whole. After an interruption, the same call resumes."""
    output = output.resolve()
    require_free(output)
    work = output.with_name(f".{output.name}.training")
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", blocking=False):
            for abandoned in work.glob(".*.draft"):
                shutil.rmtree(abandoned)
            build(recipe, work, output.name).replace(output)
    except Timeout as error:
        raise InputError(f"another run is already training {output}") from error
    except InputError:
        if not any(path.is_dir() for path in work.iterdir()):
            shutil.rmtree(work)
        raise
    shutil.rmtree(work)
