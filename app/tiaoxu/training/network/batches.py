"""Examples as arrays of pieces, and batches of them packed side by side into rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tiaoxu.network.pieces import END, LONGEST, NOT_CARRIED, PADDING, WIDTH
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import kernel

type Grid = Any  # [row, column]: an array while it is packed, and a tensor in the network

UNLABELLED = -1
_FILL = 0.975  # of the rows; any fuller, and examples would often be left over


class Side(NamedTuple):
    """The sentences of one language, end to end."""

    pieces: Array
    carriers: Array  # for each piece
    starts: Array


class Examples(NamedTuple):
    """Sentence pairs."""

    source: Side
    target: Side
    # For each target piece, unless it is `UNLABELLED`.
    links: Array  # the source piece that it translates, from 1; or 0 for none
    capitals: Array  # whether its word starts with one
    # For each pair.
    openers: Array  # the piece that opens its source
    weights: Array  # how often it is drawn


class Batch(NamedTuple):
    """A row holds several examples, which `owners` tell apart."""

    source: Grid
    carriers: Grid
    source_positions: Grid
    source_owners: Grid
    inputs: Grid
    outputs: Grid
    positions: Grid
    owners: Grid
    links: Grid  # of the inputs, as columns
    capitals: Grid


_EMPTY = Batch(PADDING, NOT_CARRIED, 0, -1, PADDING, UNLABELLED, 0, -1, UNLABELLED, UNLABELLED)


def unlabelled(source: Side, target: Side, openers: Array, weights: Array) -> Examples:
    """Pairs whose links and capitals are not known."""
    labels = np.full(len(target.pieces), UNLABELLED, np.int8)
    return Examples(source, target, labels, labels, openers, weights)


def concatenate_sides(sides: Sequence[Side]) -> Side:
    """One side after another."""
    pieces, carriers, starts = zip(*sides, strict=True)
    lengths = np.concatenate([np.diff(each) for each in starts])
    return Side(np.concatenate(pieces), np.concatenate(carriers), offsets(lengths, np.int64))


def concatenate(sets: Sequence[Examples]) -> Examples:
    """One set of examples after another."""
    sources, targets, *others = zip(*sets, strict=True)
    sides = concatenate_sides(sources), concatenate_sides(targets)
    return Examples(*sides, *map(np.concatenate, others))


@kernel
def _place(
    examples: Examples, number: int, batch: Batch, row: int, used: Array, owner: int
) -> None:
    source, target = examples.source, examples.target
    first = source.starts[number]
    length = source.starts[number + 1] - first
    opener = used[0]
    batch.source[row, opener] = examples.openers[number]
    for place in range(length):
        batch.source[row, opener + 1 + place] = source.pieces[first + place]
        batch.carriers[row, opener + 1 + place] = source.carriers[first + place]
    batch.source[row, opener + 1 + length] = END
    for place in range(length + 2):
        batch.source_positions[row, opener + place] = place
        batch.source_owners[row, opener + place] = owner
    used[0] += length + 2

    first = target.starts[number]
    length = target.starts[number + 1] - first
    start = used[1]
    batch.inputs[row, start] = batch.outputs[row, start + length] = END
    for place in range(length):
        carrier = target.carriers[first + place]
        piece = target.pieces[first + place] if carrier == NOT_CARRIED else carrier
        batch.outputs[row, start + place] = batch.inputs[row, start + place + 1] = piece
        batch.capitals[row, start + place + 1] = examples.capitals[first + place]
        if examples.links[first + place] != UNLABELLED:
            batch.links[row, start + place + 1] = opener + examples.links[first + place]
    for place in range(length + 1):
        batch.positions[row, start + place] = place
        batch.owners[row, start + place] = owner
    used[1] += length + 1


@kernel
def _pack(examples: Examples, numbers: Array, batch: Batch, used: Array) -> None:
    """Put each example where it leaves most room, if it fits. The last column stays empty, so
    that padding always has something to attend to."""
    for owner, number in enumerate(numbers):
        source = examples.source.starts[number + 1] - examples.source.starts[number] + 2
        target = examples.target.starts[number + 1] - examples.target.starts[number] + 1
        row, least = 0, WIDTH
        for other in range(len(used)):
            full = max(used[other, 0] + source, used[other, 1] + target)
            if full < least:
                row, least = other, full
        if least < WIDTH:
            _place(examples, number, batch, row, used[row], owner)


def pack(examples: Examples, numbers: Array, rows: int) -> Array:
    """Some examples as the fields of a `Batch`, in one array."""
    fields = np.empty((len(_EMPTY), rows, WIDTH), np.int16)
    fields[:] = np.array(_EMPTY)[:, None, None]
    _pack(examples, numbers, Batch(*fields), np.zeros((rows, 2), np.int64))
    return fields


def usable_weights(examples: Examples) -> Array:
    """An example that is too long for the network has none."""
    lengths = np.maximum(np.diff(examples.source.starts), np.diff(examples.target.starts))
    return np.asarray(examples.weights * (lengths <= LONGEST))


def draw_batches(
    examples: Examples, rows: int, random: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Pass after pass over the examples, each as often as its weight says. A batch comes with its
    share of a pass."""
    source, target = np.diff(examples.source.starts), np.diff(examples.target.starts)
    weights = usable_weights(examples)
    sizes = max(source + 2, target + 1, key=weights.dot)  # of the side that fills up first
    while True:
        repeats = (weights + random.random(len(weights))).astype(np.int64)
        order = random.permutation(np.repeat(np.arange(len(weights)), repeats))
        if not len(order):  # by chance, of a few light examples
            continue
        batch_of = np.cumsum(sizes[order]) // int(_FILL * rows * WIDTH)
        for numbers in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1):
            longest_first = numbers[np.argsort(-source[numbers] - target[numbers])]
            yield pack(examples, longest_first, rows), len(numbers) / len(order)
