"""`tiaoxu train`: from raw pairs to a tuned model folder, by way of data, rules and models."""

import logging
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from tiaoxu.decoders.specs import DECODERS
from tiaoxu.engine.model import LoadedModel
from tiaoxu.errors import InputError
from tiaoxu.features.registry import FEATURES
from tiaoxu.formats.pairs import Pair
from tiaoxu.lm.arpa import write_binary
from tiaoxu.model import layout
from tiaoxu.model.bundle import Bundle, read_manifest, require_free, seal, write_manifest
from tiaoxu.model.manifest import Manifest
from tiaoxu.syntax.io import read_trees
from tiaoxu.training import adaptation, defaults
from tiaoxu.training.checkpoints import checkpoint, share
from tiaoxu.training.data import sources
from tiaoxu.training.models import ngrams, pruning
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules.scoring import TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.training.tuning import loop, network
from tiaoxu.util.arrays import offsets
from tiaoxu.util.progress import bar

_LATER_ROUNDS = 3  # for a system that starts from tuned weights
_log = logging.getLogger(__name__)


def _estimate(stages: Stages, folder: Path) -> None:
    with bar("Language model"):
        words = stages.corpus.target
        starts = stages.corpus.target_starts
        weights = stages.english_weights()
        if (most := stages.budget.english_words(len(words))) < len(words):
            lengths = np.diff(starts)
            kept = np.random.default_rng(0).random(len(lengths)) < most / len(words)
            words = words[np.repeat(kept, lengths)]
            starts = offsets(lengths[kept], np.int64)
            weights = weights[kept]
        levels = ngrams.estimate(words, starts, len(stages.target), weights)
        if stages.recipe.megabytes:
            pruning.save_levels(folder, levels)
        else:
            orders = ngrams.as_ngrams(levels)
            del levels
            write_binary(folder / layout.LM, orders, stages.target)


def _train_components(stages: Stages, name: str) -> tuple[Manifest, list[Path]]:
    """The manifest, and the folders of the files that its features and decoders load."""
    folders: list[Path] = []
    features = []
    for feature in FEATURES:
        trained = stages.train(feature.trainer) if feature.trainer else []
        if trained or not feature.trainer:
            features.append(feature)
            folders += trained
    trainers = [DECODERS[system.decoder].decoder.trainer for system in stages.recipe.systems]
    for trainer in dict.fromkeys(filter(None, trainers)):
        folders += stages.train(trainer)
    if stages.recipe.network_minutes:
        folders.append(stages.network)
    return defaults.manifest(name, stages.recipe, features), list(dict.fromkeys(folders))


def _from_scratch(recipe: Recipe, work: Path, text: Path, name: str) -> Path:
    stages = Stages(recipe, work, text)
    packed = bool(recipe.megabytes)
    tables = [stages.rules]
    counted = stages.run("n-grams", (text.name, packed, stages.budget), partial(_estimate, stages))
    manifest, components = _train_components(stages, name)
    if syntactic := [table for table in manifest.tables() if table != TABLE]:
        tables.append(stages.syntactic_rules(syntactic))
    components += [stages.senses, stages.spelling]
    words = stages.word_lists
    del stages  # and with it the aligned corpus

    def assemble(folder: Path) -> None:
        with bar("Packing" if packed else "Writing the model"):
            for part in components if packed else (*components, *tables, counted):
                shutil.copytree(part, folder, copy_function=share, dirs_exist_ok=True)
            if recipe.megabytes:
                found = {path.name: path for part in tables for path in part.iterdir()}
                pruning.shrink(words, found, counted, recipe.megabytes, folder)
            else:
                for file in layout.WORD_LISTS:
                    share(words / file, folder / file)
                layout.link_to_language_model(folder, manifest.tables())
            seal(folder, manifest)

    inputs = (
        [part.name for part in (words, *tables, counted, *components)],
        recipe.megabytes,
        manifest,
    )
    return checkpoint(work, "model", inputs, assemble)


def _tune_all(folder: Path, dev: list[list[Pair]]) -> None:
    """Each system starts from the first one's weights."""
    model = LoadedModel(folder)
    manifest = model.bundle.manifest
    start = None
    for system in manifest.systems():
        rounds = loop.ROUNDS if start is None else _LATER_ROUNDS
        weights = loop.tune(model, dev, system, start, rounds)
        manifest = manifest.with_weights(system, weights)
        start = start or defaults.shared(weights)
    write_manifest(folder, manifest)
    network.tune_in_place(folder, dev)


def _adapt(base: Bundle, recipe: Recipe, work: Path, text: Path, name: str) -> Path:
    """Weights are tuned on a mapped model in the work folder, which leaves nothing in the cache."""
    manifest = adaptation.starting_manifest(base.manifest, recipe, name)
    dev = sources.tuning_sets(text)
    whole = text  # and with it any pairs that were held out, which the finished model learns too
    if dev and not recipe.dev:
        whole = sources.corpus_folder(recipe, work, base, hold_out=False)
        if adaptation.is_outweighed(whole, base):
            _log.info("The base was adapted to more text than this, so it keeps its weights.")
            text, dev = whole, []
    adapted = adaptation.Adaptation(base, recipe, work, text)
    trained_network = adapted.stages.network if manifest.network else None
    if dev:
        trial = adapted.model(manifest.model_copy(update={"packed": False}), trained_network)
        _tune_all(trial, dev)
        manifest = read_manifest(trial).model_copy(update={"packed": True})
    if whole != text:
        sources.report(whole)
        adapted = adaptation.Adaptation(base, recipe, work, whole)
    return adapted.model(manifest, trained_network)


def build(recipe: Recipe, work: Path, name: str) -> Path:
    """Build the model inside the work folder, and say where."""
    for path in (*recipe.treebanks, *recipe.trees):
        read_trees(path, recipe.encoding)  # a mistake is reported before any work is done
    base = adaptation.open_base(recipe.base) if recipe.base else None
    text = sources.corpus_folder(recipe, work, base)
    sources.report(text)
    dev = sources.tuning_sets(text)
    if not dev:
        _log.info("There are too few pairs to tune on, so the weights are not tuned.")
    if base:
        return _adapt(base, recipe, work, text, name)
    model = _from_scratch(recipe, work, text, name)
    if dev:
        _tune_all(model, dev)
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
