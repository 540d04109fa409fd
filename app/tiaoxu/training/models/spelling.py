"""Learns to spell foreign names from those in the dictionaries. See `text/speller.py`."""

import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Numbering, Vocabulary
from tiaoxu.lm.arpa import write_arpa
from tiaoxu.text import names
from tiaoxu.text.sounds import likeness
from tiaoxu.text.speller import LONGEST_NAME, SPELLING
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.training.models import ngrams
from tiaoxu.util.arrays import Array, offsets

LEAST_NAMES = 2000  # with fewer, pinyin is the safer guess
_ORDER = 3
_MOST_LETTERS = 5  # for one character
_ROUNDS = 8
_LEAST_LIKENESS = 0.6
_LEAST_USES = 2  # of a unit; one that is rarer is most often a slip of the alignment
_NAME = re.compile("[A-Z][a-z]+")
# These end many entries and stand for no letters: 拉罗汤加岛 is "Rarotonga".
_KINDS_OF_THING = "省市县区郡镇乡村州城山峰河江湖岛湾港站宫人族语教队号星属"
type Name = tuple[str, str]  # its characters, and its letters in lower case


def _is_spelt_by_sound(chinese: str, english: str) -> bool:
    """Pinyin is no foreign spelling."""
    sounds = sum(map(names.spells_sounds, chinese))
    return (
        2 <= len(chinese) <= LONGEST_NAME
        and sounds >= max(len(chinese) - 1, 2)
        and chinese[-1] not in _KINDS_OF_THING
        and bool(_NAME.fullmatch(english))
        and len(chinese) <= len(english) <= _MOST_LETTERS * len(chinese)
        and english.lower() != "".join(names.syllables(chinese))
        and likeness(chinese, english) >= _LEAST_LIKENESS
    )


def listed_names(
    corpus: Corpus, source: Sequence[str], forms: Sequence[str], cased: Array
) -> Iterator[Name]:
    """Those of the dictionaries' entries, given names and surnames apart."""
    for pair in np.flatnonzero(corpus.genres == Genre.ENTRY).tolist():
        chinese = corpus.source[slice(*corpus.source_starts[pair : pair + 2])].tolist()
        english = cased[slice(*corpus.target_starts[pair : pair + 2])].tolist()
        parts = "".join(source[word] for word in chinese).split("·")
        for part, word in zip(parts, english, strict=True) if len(parts) == len(english) else ():
            if _is_spelt_by_sound(part, forms[word]):
                yield part, forms[word].lower()


def _lattices(group: Sequence[Name], units: Numbering) -> Array:
    """For names of one shape, the unit at [character, first letter, letters - 1, name]; or -1."""
    characters, letters = map(len, group[0])
    found = np.full((characters, letters, _MOST_LETTERS, len(group)), -1, np.int32)
    for place, first, extra in np.ndindex(found.shape[:3]):
        end, later = first + extra + 1, characters - place - 1
        if (
            place <= first <= _MOST_LETTERS * place
            and later <= letters - end <= _MOST_LETTERS * later
        ):
            found[place, first, extra] = [units[zh[place] + en[first:end]] for zh, en in group]
    return found


def _posteriors(chances: Array) -> Array:
    """The forward-backward algorithm, on the chances of the units in some lattices."""
    characters, letters, _, count = chances.shape
    forward, backward = np.zeros((2, characters + 1, letters + _MOST_LETTERS, count))
    forward[0, 0] = backward[characters, letters] = 1
    for place, extra in np.ndindex(characters, _MOST_LETTERS):
        ends, mirrored = slice(extra + 1, extra + 1 + letters), characters - 1 - place
        forward[place + 1, ends] += forward[place, :letters] * chances[place, :, extra]
        backward[mirrored, :letters] += backward[mirrored + 1, ends] * chances[mirrored, :, extra]
    after = [backward[1:, extra + 1 : extra + 1 + letters] for extra in range(_MOST_LETTERS)]
    through = forward[:-1, :letters, None] * chances * np.stack(after, axis=2)
    return np.asarray(through / backward[0, 0])


def align(listed: Sequence[Name]) -> list[list[str]]:
    """Each name as units, by expectation maximisation. Their order is not kept."""
    shapes = defaultdict(list)
    for name in listed:
        shapes[tuple(map(len, name))].append(name)
    units = Numbering()
    lattices = [_lattices(group, units) for group in shapes.values()]
    counts = np.ones(len(units))
    for _ in range(_ROUNDS):
        chances = np.append(counts / counts.sum() + 1e-20, 0)  # the last is for no unit
        counts = np.zeros(len(units))
        for lattice in lattices:
            exists = lattice >= 0
            np.add.at(counts, lattice[exists], _posteriors(chances[lattice])[exists])
    aligned = []
    texts = list(units)
    for group, lattice in zip(shapes.values(), lattices, strict=True):
        shares = _posteriors(chances[lattice]).reshape(len(lattice), -1, len(group))
        best = np.take_along_axis(lattice.reshape(shares.shape), shares.argmax(1)[:, None], 1)
        for (_, english), numbers in zip(group, best[:, 0].T.tolist(), strict=True):
            own = [texts[number] for number in numbers]
            if "".join(unit[1:] for unit in own) == english:  # or else no one path stands out
                aligned.append(own)
    return aligned


def learn_spelling(listed: Sequence[Name], folder: Path) -> None:
    """Write the speller's file, if there are enough names."""
    if len(listed) < LEAST_NAMES:
        return
    aligned = align(listed)
    uses = Counter(chain.from_iterable(aligned))
    kept = [name for name in aligned if min(map(uses.__getitem__, name)) >= _LEAST_USES]
    units = Numbering(TARGET_RESERVED)
    words = np.array([units[unit] for name in kept for unit in name], np.int32)
    levels = ngrams.estimate(words, offsets(list(map(len, kept))), len(units), longest=_ORDER)
    # The longest n-grams that were seen once would double the file, and spell no better.
    keep = [np.full(len(level.words), True) for level in levels[:-1]] + [levels[-1].counts > 1]
    path = folder / SPELLING
    write_arpa(path, ngrams.as_ngrams(ngrams.select(levels, keep)), Vocabulary(units))
    path.write_bytes(lzma.compress(path.read_bytes()))
