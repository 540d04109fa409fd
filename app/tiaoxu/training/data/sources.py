"""The first stage: a recipe's files to a numbered corpus, and the pairs to tune on."""

import heapq
import json
import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tiaoxu.formats.pairs import Locales, Pair, read_pairs, read_test_pairs
from tiaoxu.model.bundle import Bundle
from tiaoxu.training.checkpoints import checkpoint, digest, fingerprint
from tiaoxu.training.data import corpus, glosses
from tiaoxu.training.recipe import Recipe
from tiaoxu.util.files import read_lines
from tiaoxu.util.progress import bar

# A tenth of the pairs is held out, within these bounds.
_MOST_HELD_OUT = 1000
_FEWEST_HELD_OUT = 50
_REPORT = "reading.json"
_log = logging.getLogger(__name__)


def _hold_out(recipe: Recipe) -> list[Pair]:
    """The same pairs on every run: those with the smallest hashes."""
    total = 0

    def candidates() -> Iterator[Pair]:
        nonlocal total
        for path in recipe.corpora:
            for pair in read_pairs(path, recipe.encoding):
                total += 1
                if len(pair[0]) >= 6 and pair[1]:  # dictionary entries teach tuning nothing
                    yield pair

    chosen = list(dict.fromkeys(heapq.nsmallest(_MOST_HELD_OUT, candidates(), key=digest)))
    chosen = chosen[: total // 10]
    return chosen if len(chosen) >= _FEWEST_HELD_OUT else []


def _read_entries(path: Path | Locales, encoding: str, left_out: Counter[str]) -> Iterator[Pair]:
    for chinese, gloss in read_pairs(path, encoding, left_out):
        for english in glosses.translations(chinese, gloss):
            yield chinese, english


def _read_corpus(recipe: Recipe, base: Bundle | None, hold_out: bool, folder: Path) -> None:
    known = (base.source.words, base.target.words) if base else None
    dropped = Counter[str]()
    dev = [read_test_pairs(path, recipe.encoding) for path in recipe.dev] or [_hold_out(recipe)]
    paths = [*recipe.corpora, *recipe.dictionaries]
    with bar("Reading", len(paths) + len(recipe.mono)) as advance:

        def pairs() -> Iterator[tuple[corpus.Origin, Pair]]:
            held_out = {pair for pairs in dev for pair in pairs if hold_out}
            for number, path in enumerate(paths):
                file = corpus.Origin(number, is_dictionary=number >= len(recipe.corpora))
                read = _read_entries if file.is_dictionary else read_pairs
                seen: set[bytes] = set()
                for pair in read(path, recipe.encoding, dropped):
                    if pair in held_out:
                        dropped["held out for tuning"] += 1
                    elif (key := digest(pair)) in seen:
                        dropped["repeated in their file"] += 1
                    else:
                        seen.add(key)
                        yield file, pair
                advance(1)

        def english() -> Iterator[str]:
            for path in recipe.mono:
                yield from read_lines(path, recipe.encoding)
                advance(1)

        unusable = corpus.prepare(pairs(), english(), recipe.text, folder, known, dev)
    (folder / _REPORT).write_text(json.dumps({"dev": dev, "dropped": dropped + unusable}))


def corpus_folder(
    recipe: Recipe, work: Path, base: Bundle | None = None, hold_out: bool = True
) -> Path:
    """Read the corpus into a folder under `work`. A base model's words keep their numbers.
    Without `hold_out`, the pairs to tune on are in it too."""
    corpora = [
        path for each in recipe.corpora for path in (each if isinstance(each, Locales) else [each])
    ]
    groups = corpora, recipe.dictionaries, recipe.mono, recipe.dev
    files = [[*map(fingerprint, paths)] for paths in groups]
    inputs = files, recipe.encoding, recipe.text, base and base.checksum, hold_out
    return checkpoint(work, "corpus", inputs, partial(_read_corpus, recipe, base, hold_out))


def report(folder: Path) -> None:
    """Say what was read into a folder."""
    reading = json.loads((folder / _REPORT).read_bytes())
    reasons = "".join(f"; {count:,}: {why}" for why, count in reading["dropped"].items())
    counts = corpus.load_corpus(folder).pairs, sum(reading["dropped"].values())
    _log.info("Training on %s pairs; dropped %s%s.", *(f"{count:,}" for count in counts), reasons)


def tuning_sets(folder: Path) -> list[list[Pair]]:
    """The sets of pairs to tune on."""
    sets = json.loads((folder / _REPORT).read_bytes())["dev"]
    return [[(chinese, english) for chinese, english in pairs] for pairs in sets if pairs]
