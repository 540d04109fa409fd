"""Word alignment: eflomal in both directions, joined by grow-diag-final-and."""

import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import eflomal

from tiaoxu.grammar.vocabulary import Numbering
from tiaoxu.text.tokens import CLASSES
from tiaoxu.training.data.corpus import LONGEST_SENTENCE, Corpus
from tiaoxu.training.data.english import UNPAIRED
from tiaoxu.training.data.known_words import KnownWords
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

_STEM = 5  # letters; English words that share them are aligned as one
_FORWARD, _REVERSE, _CHOSEN = 1, 2, 4  # bits of a cell in the grid of links
_KNOWN_LINKS = 20  # that a base's translations of a word count for in all


class Links(NamedTuple):
    """Each pair's links, as places in its two sentences."""

    starts: Array
    sources: Array
    targets: Array


class ClassWords(NamedTuple):
    """For each word of each vocabulary, whether it is a class such as ⟦number⟧."""

    source: Array
    target: Array


def _write_side(path: Path, words: Array, starts: Array) -> int:
    """Return the size of its vocabulary."""
    numbers = words[: starts[-1]].astype(np.uint32)
    size = int(numbers.max()) + 1
    with path.open("wb") as out:
        eflomal.write_text(out, tuple(np.split(numbers, starts[1:-1])), size)
    return size


def _write_priors(path: Path, known: KnownWords, stem_of: Array, sizes: tuple[int, int]) -> None:
    """As eflomal reads them. It numbers words from 1, and takes none beyond `sizes`."""
    pairs = np.column_stack([known.sources, stem_of[known.targets]])
    within = (pairs < sizes).all(axis=1)
    pairs, places = np.unique(pairs[within], axis=0, return_inverse=True)
    links = _KNOWN_LINKS * np.bincount(places, known.chances[within])
    header = f"{sizes[0] + 1} {sizes[1] + 1} {len(pairs)} 0 0 0 0"
    np.savetxt(path, np.column_stack([pairs + 1, links]), "%d %d %g", header=header, comments="")


@allocating
def _parse_links(text: Array, pairs: int) -> Links:
    count = int(np.count_nonzero(text == 45))
    links = Links(
        np.zeros(pairs + 1, np.int64), np.empty(count, np.uint8), np.empty(count, np.uint8)
    )
    count = 0
    pair = 0
    number = -1
    for byte in text:
        if 48 <= byte <= 57:
            number = max(number, 0) * 10 + byte - 48
            continue
        if byte == 45:  # "-"
            links.sources[count] = number
        elif number >= 0:
            links.targets[count] = number
            count += 1
        if byte == 10:
            pair += 1
            links.starts[pair] = count
        number = -1
    return links


@inlined
def _choose(grid: Array, taken: Array, source: int, target: int) -> None:
    grid[source, target] |= _CHOSEN
    taken[0, source] = taken[1, target] = True


@inlined
def _touches_chosen(grid: Array, source: int, target: int) -> bool:
    for row in range(max(source - 1, 0), source + 2):
        for column in range(max(target - 1, 0), target + 2):
            if grid[row, column] & _CHOSEN:
                return True
    return False


@kernel
def _grow(grid: Array, taken: Array, proposed: Array) -> None:
    """Grow-diag-final-and over `proposed`, the links of either direction."""
    for link in range(len(proposed)):
        if grid[proposed[link, 0], proposed[link, 1]] == _FORWARD | _REVERSE:
            _choose(grid, taken, proposed[link, 0], proposed[link, 1])
    grown = True
    while grown:
        grown = False
        for link in range(len(proposed)):
            source, target = proposed[link, 0], proposed[link, 1]
            if not (taken[0, source] and taken[1, target]) and _touches_chosen(
                grid, source, target
            ):
                _choose(grid, taken, source, target)
                grown = True
    for link in range(len(proposed)):
        if not taken[0, proposed[link, 0]] and not taken[1, proposed[link, 1]]:
            _choose(grid, taken, proposed[link, 0], proposed[link, 1])


@allocating
def symmetrise(corpus: Corpus, classes: ClassWords, forward: Links, reverse: Links) -> Links:
    """A class is linked to its partner and to nothing else. A pair with a one-word side is a
    dictionary entry, so all of it is linked."""
    size = len(corpus.source) + corpus.target_starts[len(forward.starts) - 1]
    links = Links(np.zeros_like(forward.starts), np.empty(size, np.uint8), np.empty(size, np.uint8))
    grid = np.zeros((LONGEST_SENTENCE + 1, LONGEST_SENTENCE + 1), np.uint8)
    taken = np.zeros((2, LONGEST_SENTENCE), np.bool_)
    proposed = np.empty((2 * len(grid), 2), np.int64)
    for pair in range(len(forward.starts) - 1):
        first = corpus.source_starts[pair]
        source = corpus.source[first : corpus.source_starts[pair + 1]]
        target = corpus.target[corpus.target_starts[pair] : corpus.target_starts[pair + 1]]
        count = 0
        for direction, bit in ((forward, _FORWARD), (reverse, _REVERSE)):
            for link in range(direction.starts[pair], direction.starts[pair + 1]):
                row, column = direction.sources[link], direction.targets[link]
                if not classes.source[source[row]] and not classes.target[target[column]]:
                    grid[row, column] |= bit
                    proposed[count, 0] = row
                    proposed[count, 1] = column
                    count += 1
        for row in range(len(source)):
            if corpus.partners[first + row] != UNPAIRED:
                _choose(grid, taken, row, corpus.partners[first + row])
        _grow(grid, taken, proposed[:count])
        count = links.starts[pair]
        entry = min(len(source), len(target)) == 1
        for row in range(len(source)):
            for column in range(len(target)):
                plain = not classes.source[source[row]] and not classes.target[target[column]]
                if grid[row, column] & _CHOSEN or (entry and plain):
                    links.sources[count] = row
                    links.targets[count] = column
                    count += 1
                grid[row, column] = 0
        links.starts[pair + 1] = count
        taken[:] = False
    return Links(links.starts, links.sources[: links.starts[-1]], links.targets[: links.starts[-1]])


def class_words(source_words: list[str], target_words: list[str]) -> ClassWords:
    """Flag the classes in both vocabularies."""
    return ClassWords(
        *(np.array([w in CLASSES for w in side]) for side in (source_words, target_words))
    )


def align(
    corpus: Corpus,
    source_words: list[str],
    target_words: list[str],
    scratch: Path,
    known: KnownWords,
) -> Links:
    """The `known` translations, if there are any, are the aligner's priors."""
    stems = Numbering()
    stem_of = np.array([stems[w if w in CLASSES else w[:_STEM]] for w in target_words], np.int32)
    # eflomal's own schedule, with a ceiling so that a small corpus is quick too.
    rounds = min(max(round(5000 / math.sqrt(corpus.pairs)), 8), 200)
    # On little data one sampler can settle on a wrong alignment, and more cost next to nothing.
    samplers = min(max(300_000 // len(corpus.source), 1), 9)
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        source, target, priors, forward, reverse = (
            Path(name, part) for part in ("zh", "en", "priors", "fwd", "rev")
        )
        sizes = (
            _write_side(source, corpus.source, corpus.source_starts),
            _write_side(target, stem_of[corpus.target], corpus.target_starts[: corpus.pairs + 1]),
        )
        _write_priors(priors, known, stem_of, sizes)
        eflomal.align(
            str(source),
            str(target),
            links_filename_fwd=str(forward),
            links_filename_rev=str(reverse),
            priors_filename=str(priors) if len(known.sources) else None,
            n_iterations=(max(rounds // 4, 3), max(rounds // 4, 3), rounds),
            n_samplers=samplers,
        )
        found = [
            _parse_links(np.fromfile(path, np.uint8), corpus.pairs) for path in (forward, reverse)
        ]
    return symmetrise(corpus, class_words(source_words, target_words), *found)
