"""N-gram probabilities as arrays, and their text form, which is all that KenLM builds from."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.util.arrays import Array, frozen, offsets
from tiaoxu.util.kernels import inlined, kernel

_CHUNK = 1 << 18
_NUMBER_BYTES = 12


class Ngrams(NamedTuple):
    """The n-grams of one order, sorted. Unigrams are the target vocabulary and then `<unk>`."""

    contexts: Array  # each one's first words, as a place in the order below
    words: Array
    log10s: Array
    backoffs: Array


@inlined
def _put_number(text: Array, size: int, value: float) -> int:
    if value < 0:
        text[size] = 45  # "-"
        size += 1
    digits = int(abs(value) * 1e5 + 0.5)
    unit = 1_000_000
    while unit:
        text[size] = 48 + digits // unit % 10
        size += 1
        if unit == 100_000:
            text[size] = 46  # "."
            size += 1
        unit //= 10
    return size


@kernel
def _format(
    rows: Array, ngrams: Ngrams, top: bool, letters: Array, starts: Array, text: Array
) -> int:
    size = 0
    for row in range(len(rows)):
        size = _put_number(text, size, ngrams.log10s[row])
        for column in range(rows.shape[1]):
            text[size] = 32 if column else 9
            size += 1
            word = rows[row, column]
            for position in range(starts[word], starts[word + 1]):
                text[size] = letters[position]
                size += 1
        if not top and ngrams.backoffs[row] != 0:
            text[size] = 9
            size = _put_number(text, size + 1, ngrams.backoffs[row])
        text[size] = 10
        size += 1
    return size


def _spell_out(orders: list[Ngrams], places: Array) -> Array:
    columns = []
    for ngrams in reversed(orders):
        columns.append(ngrams.words[places])
        places = ngrams.contexts[places]
    return np.stack(columns[::-1], axis=1).astype(np.int32)


def write_arpa(path: Path, orders: list[Ngrams], vocabulary: Vocabulary) -> None:
    """Write n-grams in the ARPA text format."""
    words = ["<s>", "</s>", *vocabulary.words[len(TARGET_RESERVED) :], "<unk>"]
    encoded = [word.encode() for word in words]
    letters = frozen(bytearray(b"".join(encoded)))
    starts = offsets(list(map(len, encoded)))
    lengths = np.diff(starts)
    with path.open("wb") as out:
        counts = "".join(f"ngram {n}={len(order.words)}\n" for n, order in enumerate(orders, 1))
        out.write(f"\\data\\\n{counts}".encode())
        for n, ngrams in enumerate(orders, 1):
            out.write(f"\n\\{n}-grams:\n".encode())
            for start in range(0, len(ngrams.words), _CHUNK):
                places = np.arange(start, min(start + _CHUNK, len(ngrams.words)))
                rows = _spell_out(orders[:n], places)
                text = np.empty(lengths[rows].sum() + len(rows) * (n + 2 * _NUMBER_BYTES), np.uint8)
                chunk = Ngrams(*(column[places] for column in ngrams))
                out.write(
                    text[: _format(rows, chunk, n == len(orders), letters, starts, text)].data
                )
        out.write(b"\n\\end\\\n")


def write_binary(path: Path, orders: list[Ngrams], vocabulary: Vocabulary) -> None:
    """Have KenLM build its probing binary, the fastest to query."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        arpa = Path(scratch, "lm.arpa")
        write_arpa(arpa, orders, vocabulary)
        LanguageModel(arpa, write_binary=path)
