"""Raw text to arrays of word numbers, on every core."""

import multiprocessing
import os
import signal
import threading
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from enum import IntEnum
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.errors import InputError
from tiaoxu.formats.pairs import Pair
from tiaoxu.grammar.vocabulary import SOURCE_RESERVED, TARGET_RESERVED, Numbering, Vocabulary
from tiaoxu.model import layout
from tiaoxu.model.manifest import TextSettings
from tiaoxu.text import boundaries, tokens
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import TokenKind
from tiaoxu.training.data import english, weighting
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.parallel import CORES, READ_AHEAD

LONGEST_SENTENCE = 120
_LONGEST_LINE = 5000  # characters; checked first, so that no line can take long
_BATCH = 5000
_MONOLINGUAL_STRETCH = 100_000  # lines
# The English as it was written, in a numbering of its own.
CASED_FORMS = "cased.words"
CASED_TEXT = "cased.npy"
type Words = tuple[Sequence[str], Sequence[str]]  # that each side's vocabulary starts with


class Genre(IntEnum):
    """What a pair is."""

    PROSE = 0
    LABEL = 1  # of an interface, or a heading
    ENTRY = 2  # of a dictionary


class Origin(NamedTuple):
    """A pair's file."""

    number: int
    is_dictionary: bool = False


class Corpus(NamedTuple):
    """Both sides as word numbers, end to end, with the place where each sentence starts."""

    source: Array
    source_starts: Array
    opens_clause: Array  # for each source token
    partners: Array  # for each source token that is a class, its place in the English sentence
    target: Array  # the pairs' English, and after it the monolingual text
    target_starts: Array
    # For each pair.
    files: Array  # the number of the file that it came from
    genres: Array
    weights: Array  # how much it counts

    @property
    def pairs(self) -> int:
        """How many there are."""
        return len(self.source_starts) - 1

    def english_sources(self) -> Array:
        """The line where each source of English starts, and then where the last one ends. A source
        is a file of pairs, or a stretch of the monolingual text."""
        files = np.flatnonzero(np.diff(self.files, prepend=-1))
        lines = len(self.target_starts) - 1
        return np.array([*files, *range(self.pairs, lines, _MONOLINGUAL_STRETCH), lines])


def load_corpus(folder: Path) -> Corpus:
    """Map the corpus that `prepare` wrote."""
    return Corpus(*(layout.map_array(folder / f"{name}.npy") for name in Corpus._fields))


class _Side:
    """Sentences of one language, in a numbering of their own."""

    def __init__(self) -> None:
        self.numbering = Numbering()
        self.words = array("i")
        self.lengths = array("i")

    def add(self, words: Sequence[str]) -> None:
        self.words.extend(map(self.numbering.__getitem__, words))
        self.lengths.append(len(words))

    def merge(self, other: _Side) -> None:
        numbers = np.fromiter(map(self.numbering.__getitem__, other.numbering), np.int32)
        self.words.frombytes(numbers[np.asarray(other.words)].tobytes())
        self.lengths.extend(other.lengths)


class _Batch:
    def __init__(self) -> None:
        self.source, self.target = _Side(), _Side()
        self.opens_clause = bytearray()
        self.partners = array("b")
        self.files = array("i")
        self.genres = bytearray()
        self.dropped: Counter[str] = Counter()

    def merge(self, other: _Batch) -> None:
        self.source.merge(other.source)
        self.target.merge(other.target)
        self.opens_clause += other.opens_clause
        self.partners.extend(other.partners)
        self.files.extend(other.files)
        self.genres += other.genres
        self.dropped += other.dropped

    def add_pair(self, file: Origin, pair: Pair, settings: TextSettings) -> str | None:
        """Add a pair, or say why not."""
        if max(map(len, pair)) > _LONGEST_LINE:
            return f"over {LONGEST_SENTENCE} words"
        source = tokenize(pair[0], settings.segmentation)
        target, partners = english.tokenize(pair[1], source)
        shorter, longer = sorted((len(source), len(target)))
        if not shorter:
            return "an empty side"
        if longer > LONGEST_SENTENCE:
            return f"over {LONGEST_SENTENCE} words"
        if longer > 4 * shorter + 6:
            return "sides of very different lengths"
        if not any(token.kind == TokenKind.WORD and token.word.isalpha() for token in source):
            return "no Chinese words"
        if pair[0] == pair[1]:
            return "not translated"
        self.source.add([token.word for token in source])
        self.target.add(target)
        self.partners.extend(partners)
        self.files.append(file.number)
        label = boundaries.is_label(len(source), source[-1].word)
        self.genres.append(
            Genre.ENTRY if file.is_dictionary else Genre.LABEL if label else Genre.PROSE
        )
        for start, end in boundaries.clauses(source, settings.clause_marks):
            self.opens_clause += b"\1" + bytes(end - start - 1)
        return None


def _tokenize_pairs(settings: TextSettings, pairs: Sequence[tuple[Origin, Pair]]) -> _Batch:
    batch = _Batch()
    batch.dropped.update(filter(None, [batch.add_pair(*each, settings) for each in pairs]))
    return batch


def _tokenize_english(lines: Sequence[str]) -> _Batch:
    batch = _Batch()
    for line in lines:
        for start in range(0, len(line), _LONGEST_LINE):
            if words := english.tokenize(line[start : start + _LONGEST_LINE].strip())[0]:
                batch.target.add(words)
    return batch


def _by_frequency(words: list[str], counts: Array, reserved: Sequence[str]) -> Numbering:
    """Small numbers for common words compress well."""
    totals: Counter[str] = Counter()
    for word, count in zip(words, counts.tolist(), strict=False):
        if count:
            totals[word] += count
    return Numbering(dict.fromkeys([*reserved, *(word for word, _ in totals.most_common())]))


def _pair_weights(batch: _Batch, samples: Sequence[Sequence[str]]) -> Array:
    """A dictionary is like no text, so its entries keep the weight of one."""
    numbers = batch.source.numbering
    numbered = [np.array([numbers[word] for word in each if word in numbers]) for each in samples]
    files = np.asarray(batch.files)
    running = np.repeat(np.asarray(batch.genres) != Genre.ENTRY, batch.source.lengths)
    words = np.asarray(batch.source.words)[running]
    owners = np.repeat(files, batch.source.lengths)[running]
    return np.asarray(weighting.file_weights(words, owners, numbered, files.max() + 1)[files])


def _save(batch: _Batch, folder: Path, known: Words, samples: Sequence[Sequence[str]]) -> None:
    source = np.asarray(batch.source.words)
    cased = np.asarray(batch.target.words)
    source_words = list(batch.source.numbering)
    source_numbers = _by_frequency(source_words, np.bincount(source), known[0])
    source_starts, target_starts = (
        offsets(s.lengths, np.int64) for s in (batch.source, batch.target)
    )

    forms = list(batch.target.numbering)
    lower = [form.lower() for form in forms]
    parallel = cased[: target_starts[len(source_starts) - 1]]
    target_numbers = _by_frequency(lower, np.bincount(parallel), known[1])
    # No rule can write a word that only the monolingual text has, and most of those are names.
    name = target_numbers[tokens.NAME]
    lowered = np.array([target_numbers.get(word, name) for word in lower], np.int32)

    corpus = Corpus(
        np.array([source_numbers[word] for word in source_words], np.int32)[source],
        source_starts,
        np.asarray(batch.opens_clause),
        np.asarray(batch.partners),
        lowered[cased],
        target_starts,
        np.asarray(batch.files),
        np.asarray(batch.genres),
        _pair_weights(batch, samples),
    )
    for field, values in corpus._asdict().items():
        np.save(folder / f"{field}.npy", values)
    Vocabulary(source_numbers).save(folder / layout.SOURCE_WORDS)
    Vocabulary(target_numbers).save(folder / layout.TARGET_WORDS)
    Vocabulary(forms).save(folder / CASED_FORMS)
    np.save(folder / CASED_TEXT, cased)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def prepare(
    pairs: Iterable[tuple[Origin, Pair]],
    mono: Iterable[str],
    settings: TextSettings,
    folder: Path,
    known: Words | None = None,
    tuning: Sequence[Sequence[Pair]] = (),
) -> Counter[str]:
    """Write the corpus and its word lists into `folder`; return why pairs were dropped. Files
    are weighted by how like the sets of `tuning` pairs they are."""
    whole = _Batch()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(CORES, context, _follow_parent) as pool:
        work = partial(_tokenize_pairs, settings)
        for batch in pool.map(work, batched(pairs, _BATCH, strict=False), buffersize=READ_AHEAD):
            whole.merge(batch)
        if not whole.source.lengths:
            raise InputError(f"there is no usable pair to train on; dropped: {dict(whole.dropped)}")
        lines = batched(mono, _BATCH, strict=False)
        for batch in pool.map(_tokenize_english, lines, buffersize=READ_AHEAD):
            whole.merge(batch)
    samples = [
        [token.word for chinese, _ in each for token in tokenize(chinese, settings.segmentation)]
        for each in tuning
    ]
    _save(whole, folder, known or (SOURCE_RESERVED, TARGET_RESERVED), samples)
    return whole.dropped
