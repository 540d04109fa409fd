"""The network's own search, from left to right; and its view of translations that it is given."""

from typing import NamedTuple

import numpy as np

from tiaoxu.network.guide import ORDER, Guide, add_rewards, advance
from tiaoxu.network.pieces import CARRIERS, END
from tiaoxu.network.transformer import (
    ROOT,
    Encoded,
    Prefixes,
    add_prefix,
    decode,
    new_prefixes,
)
from tiaoxu.network.weights import IMPOSSIBLE, Weights
from tiaoxu.nn.layers import add, assign
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel, subroutine

# A piece of a translation. Translations lie end to end, and each one's last piece is `END`.
WRITTEN = np.dtype(
    [
        ("piece", "i2"),
        ("link", "i2"),
        ("capital", "f4"),
        ("log", "f4"),  # of its probability
        ("agreement", "f4", ORDER),  # with the guide
    ]
)
_CHOICE = np.dtype([("score", "f4"), ("parent", "i4"), ("piece", "i4")])
_FIRST_CARRIER = CARRIERS.start
_CARRIER_COUNT = len(CARRIERS)


class Settings(NamedTuple):
    """What one search may write, and what it gains by that. Scores are in the network's nats."""

    width: int
    margin: float  # a hypothesis that is further behind the best is dropped
    longest: int  # pieces
    gains: Array  # for each piece: in the middle of a word, and where one must start
    rewards: Array  # for agreeing with the guide, by the length of the match
    # Sets of carriers, as bits. Each is written exactly once.
    carriers: int
    ordered: int  # those that must keep their order


def translations(written: Array) -> list[Array]:
    """Some pieces, cut after each `END`."""
    return np.split(written, np.flatnonzero(written["piece"] == END) + 1)[:-1]


class _Hypotheses(NamedTuple):
    """Each array has a row for each node of the prefixes."""

    prefixes: Prefixes
    written: Array
    guided: Array  # the state of the guide


@subroutine
def _new_hypotheses(weights: Weights, guide: Guide, capacity: int) -> _Hypotheses:
    guided = np.zeros((capacity, len(guide.pieces)), np.uint8)
    return _Hypotheses(new_prefixes(weights, capacity), np.zeros(capacity, WRITTEN), guided)


@inlined
def _grow(tree: _Hypotheses, guide: Guide, node: int, parent: int, piece: int) -> None:
    add_prefix(tree.prefixes, node, parent, piece)
    tree.written[node].piece = piece
    advance(guide, tree.guided[parent], piece, tree.guided[node], tree.written[node].agreement)


@subroutine
def _read_off(tree: _Hypotheses, last_nodes: list[int]) -> Array:
    prefixes = tree.prefixes
    nodes = [
        node for last in last_nodes for node in prefixes.paths[last, 1 : prefixes.lengths[last]]
    ]
    written = np.empty(len(nodes), WRITTEN)
    for place, node in enumerate(nodes):
        written[place] = tree.written[node]
        written[place].link = prefixes.links[node]
        written[place].capital = prefixes.capitals[node]
    return written


@allocating
def follow(weights: Weights, source: Encoded, guide: Guide, pieces: Array) -> tuple[Array, Array]:
    """What the network makes of one translation, whose last piece is `END`; and at each place, the
    log probability of every piece."""
    tree = _new_hypotheses(weights, guide, len(pieces) + 1)
    for place, piece in enumerate(pieces):
        _grow(tree, guide, place + 1, place, piece)
    logs = decode(weights, source, tree.prefixes, ROOT, len(pieces))
    for place, piece in enumerate(pieces):
        tree.written[place + 1].log = logs[place, piece]
    return _read_off(tree, [len(pieces)]), logs


@kernel
def _forbid(scores: Array, owed: int, ordered: int) -> None:
    """Only carriers that are still `owed` may come next, and the end only when none is."""
    waiting = owed & ordered
    too_early = waiting & (waiting - 1)  # all but the first
    for bit in range(_CARRIER_COUNT):
        if not (owed & ~too_early) >> bit & 1:
            scores[_FIRST_CARRIER + bit] = IMPOSSIBLE
    if owed:
        scores[END] = IMPOSSIBLE


@inlined
def _offer(choices: Array, scores: Array, parent: int, so_far: float) -> None:
    """Keep the best ways to go on in `choices`, best first."""
    least = np.float32(choices[-1].score - so_far)
    for piece in range(len(scores)):
        if scores[piece] <= least:
            continue
        score = np.float32(so_far + scores[piece])
        place = len(choices) - 1
        while place and choices[place - 1].score < score:
            choices[place] = choices[place - 1]
            place -= 1
        choices[place].score, choices[place].parent, choices[place].piece = score, parent, piece
        least = np.float32(choices[-1].score - so_far)


@allocating
def search(weights: Weights, source: Encoded, guide: Guide, settings: Settings) -> Array:
    """Up to `settings.width` translations."""
    capacity = settings.width * (settings.longest + 1) + 1
    tree = _new_hypotheses(weights, guide, capacity)
    totals = np.zeros(capacity, np.float32)
    owed = np.full(capacity, settings.carriers)
    scores = np.empty(len(weights.biases), np.float32)
    matches = np.zeros(len(scores), np.uint8)
    finished = [ROOT][:0]
    best_finished = IMPOSSIBLE / 2
    first, end = ROOT, ROOT + 1
    for _ in range(settings.longest + 1):
        logs = decode(weights, source, tree.prefixes, first, end)
        choices: Array = np.zeros(settings.width - len(finished), _CHOICE)
        choices["score"][:] = IMPOSSIBLE / 2
        for node in range(first, end):
            starts_word = tree.prefixes.pieces[node] < _FIRST_CARRIER + _CARRIER_COUNT
            assign(scores, logs[node - first])
            add(scores, settings.gains[int(starts_word)])
            add_rewards(scores, guide, tree.guided[node], settings.rewards, matches)
            _forbid(scores, owed[node], settings.ordered)
            _offer(choices, scores, node, totals[node])

        # Those that end get their nodes first, so that the others lie together.
        least = max(max(choices[0].score, best_finished) - settings.margin, IMPOSSIBLE / 4)
        parents = first
        for ending in (True, False):
            first = end
            for choice in choices:
                if choice.score < least or (choice.piece == END) != ending:
                    continue
                _grow(tree, guide, end, choice.parent, choice.piece)
                tree.written[end].log = logs[choice.parent - parents, choice.piece]
                totals[end] = choice.score
                bit = choice.piece - _FIRST_CARRIER
                owed[end] = owed[choice.parent] & ~(1 << bit if 0 <= bit < _CARRIER_COUNT else 0)
                if ending:
                    finished.append(end)
                    best_finished = max(best_finished, choice.score)
                end += 1
        if first == end:
            break
    return _read_off(tree, finished)
