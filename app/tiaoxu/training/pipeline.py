"""`tiaoxu train`: the steps from raw pairs to a model folder, each kept until the model is done."""

import hashlib
import heapq
import json
import logging
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from tiaoxu import components
from tiaoxu.bundle import file_checksum, read_manifest, require_free, seal, write_manifest
from tiaoxu.errors import InputError
from tiaoxu.files import DEFAULT_ENCODING, open_bytes, read_lines
from tiaoxu.folders import staged
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import write_binary
from tiaoxu.manifest import Manifest, TextSettings
from tiaoxu.progress import bar
from tiaoxu.training import alignment, corpus, defaults, ngrams, scoring, shrinking, tuning
from tiaoxu.training.pairs import Pair, read_pairs, read_test_pairs
from tiaoxu.translator import Translator
from tiaoxu.version import __version__

_MOST_HELD_OUT, _FEWEST_HELD_OUT = 1000, 50  # a tenth of the pairs, within these bounds
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    corpora: Sequence[Path]
    dev: Path | None = None
    mono: Sequence[Path] = ()
    encoding: str = DEFAULT_ENCODING
    megabytes: float | None = None  # prune and pack the model to this size
    text: TextSettings = field(default_factory=TextSettings)


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(repr(parts).encode(errors="surrogatepass"), digest_size=8).digest()


def _fingerprint(path: Path) -> str:
    with open_bytes(path):  # a missing file is reported before any work is done
        return file_checksum(path)


class Training:
    """A step's folder is named for all that it depends on, so a rerun redoes only what it must."""

    def __init__(self, recipe: Recipe, work: Path) -> None:
        self._recipe, self._work = recipe, work
        sets = (recipe.corpora, recipe.mono, [recipe.dev] if recipe.dev else [])
        self._inputs = [[_fingerprint(path) for path in paths] for paths in sets]

    def _step(self, name: str, inputs: object, make: Callable[[Path], None]) -> Path:
        folder = self._work / f"{name}-{_digest(__version__, inputs).hex()}"
        if folder.exists():
            _log.info("Reusing the %s from an earlier run.", name)
        else:
            with staged(folder) as draft:
                draft.mkdir()
                make(draft)
        return folder

    def _hold_out(self) -> list[Pair]:
        """The same pairs on every run: those with the smallest hashes."""
        recipe, total = self._recipe, 0

        def candidates() -> Iterator[Pair]:
            nonlocal total
            for path in recipe.corpora:
                for pair in read_pairs(path, recipe.encoding):
                    total += 1
                    if len(pair[0]) >= 6 and pair[1]:  # dictionary entries teach tuning nothing
                        yield pair

        chosen = list(dict.fromkeys(heapq.nsmallest(_MOST_HELD_OUT, candidates(), key=_digest)))
        chosen = chosen[: total // 10]
        return chosen if len(chosen) >= _FEWEST_HELD_OUT else []

    def _read_corpus(self, folder: Path) -> None:
        recipe, dropped = self._recipe, Counter[str]()
        dev = read_test_pairs(recipe.dev, recipe.encoding) if recipe.dev else self._hold_out()
        with bar("Reading", len(recipe.corpora) + len(recipe.mono)) as advance:

            def pairs() -> Iterator[Pair]:
                held_out = set(dev)
                for path in recipe.corpora:
                    seen: set[bytes] = set()
                    for pair in read_pairs(path, recipe.encoding):
                        if pair in held_out:
                            dropped["held out for tuning"] += 1
                        elif (key := _digest(pair)) in seen:
                            dropped["repeated in their file"] += 1
                        else:
                            seen.add(key)
                            yield pair
                    advance(1)

            def english() -> Iterator[str]:
                for path in recipe.mono:
                    yield from read_lines(path, recipe.encoding)
                    advance(1)

            unusable = corpus.prepare(pairs(), english(), recipe.text, folder)
        (folder / "reading.json").write_text(
            json.dumps({"dev": dev, "dropped": dropped + unusable})
        )

    def run(self, name: str) -> Path:
        """Build the model inside the work folder, and say where."""
        recipe = self._recipe
        text = self._step("corpus", (self._inputs, recipe.encoding, recipe.text), self._read_corpus)
        reading, sentences = (
            json.loads((text / "reading.json").read_bytes()),
            corpus.load_corpus(text),
        )
        reasons = "".join(f"; {count:,}: {why}" for why, count in reading["dropped"].items())
        dropped = sum(reading["dropped"].values())
        _log.info(
            "Training on %s pairs; dropped %s%s.", f"{sentences.pairs:,}", f"{dropped:,}", reasons
        )
        source, target = (
            Vocabulary.load(text / side)
            for side in (components.SOURCE_WORDS, components.TARGET_WORDS)
        )

        def align(folder: Path) -> None:
            with bar("Aligning"):
                links = alignment.align(sentences, source.words, target.words, folder)
                np.savez(folder / "links.npz", **links._asdict())

        def extract(folder: Path) -> None:
            with np.load(aligned / "links.npz") as saved:
                links = alignment.Links(**saved)
            with bar("Extracting rules", 1.2 * len(sentences.source)) as advance:
                table = scoring.extract_table(
                    sentences, links, (source.words, target.words), folder, advance
                )
                components.save_table(folder / defaults.TABLE, table)

        def estimate(folder: Path) -> None:
            with bar("Language model"):
                levels = ngrams.estimate(sentences.target, sentences.target_starts, len(target))
                if recipe.megabytes:
                    shrinking.save_levels(folder, levels)
                else:
                    orders = ngrams.as_ngrams(levels)
                    del levels
                    write_binary(folder / components.LM, orders, target)

        def assemble(folder: Path) -> None:
            with bar("Packing" if recipe.megabytes else "Writing the model"):
                if recipe.megabytes:
                    shrinking.shrink(text, rules, counted, recipe.megabytes, folder)
                else:
                    for part in (rules, counted):
                        shutil.copytree(part, folder, copy_function=_share, dirs_exist_ok=True)
                    for words in components.WORD_LISTS:
                        _share(text / words, folder / words)
                    components.link_to_language_model(folder, [defaults.TABLE])
                seal(folder, defaults.manifest(name, recipe.text, packed=bool(recipe.megabytes)))

        aligned = self._step("alignment", text.name, align)
        rules = self._step("rules", aligned.name, extract)
        counted = self._step("n-grams", (text.name, bool(recipe.megabytes)), estimate)
        model = self._step("model", (rules.name, counted.name, recipe.megabytes, name), assemble)
        if reading["dev"]:
            write_manifest(model, tuned_manifest(model, [(zh, en) for zh, en in reading["dev"]]))
        else:
            _log.info("There are too few pairs to tune on, so the weights are the defaults.")
        return model


def _share(source: str | Path, destination: str | Path) -> None:
    try:
        os.link(source, destination)
    except OSError:  # the file system has no hard links
        shutil.copyfile(source, destination)


def tuned_manifest(
    model: Path, dev: list[Pair], decoder: str | None = None, reordering: str | None = None
) -> Manifest:
    translator = Translator(model)
    choice = translator.choose(decoder, reordering)
    return read_manifest(model).with_weights(*choice, tuning.tune(translator, dev, *choice))


def train(recipe: Recipe, output: Path) -> None:
    """`output` appears only once it is whole. After an interruption, the same call resumes."""
    output = output.resolve()
    require_free(output)
    work = output.with_name(f".{output.name}.training")
    training = Training(recipe, work)
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", blocking=False):
            for abandoned in work.glob(".*.draft"):
                shutil.rmtree(abandoned)
            training.run(output.name).replace(output)
    except Timeout as error:
        raise InputError(f"another run is already training {output}") from error
    except InputError:
        if not any(path.is_dir() for path in work.iterdir()):
            shutil.rmtree(work)
        raise
    shutil.rmtree(work)
