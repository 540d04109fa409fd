"""Steers the network towards the n-grams that the rules' translations have.

A hypothesis earns the posterior of each n-gram that it writes (Stahlberg et al. 2017). As in BLEU,
a piece of a translation can be matched only once, so repeating it earns nothing.
"""

from typing import NamedTuple

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined, kernel

ORDER = 4
# A hypothesis has a byte for each piece of the guide: the length of the match that ends there, and
# a bit for whether that piece is spent.
_LENGTH = 7
_SPENT = 8


class Guide(NamedTuple):
    """Translations of the source's clauses, as pieces."""

    pieces: Array
    starts: Array
    posteriors: Array  # of each translation, among those of its clause


@inlined
def _match_at(state: Array, start: int, place: int) -> int:
    """How long the match would be, if the guide's piece at `place` came next."""
    return int(min((state[place - 1] & _LENGTH) + 1, ORDER)) if place > start else 1


@kernel
def add_rewards(scores: Array, guide: Guide, state: Array, rewards: Array, longest: Array) -> None:
    """Add what each piece would earn next. `rewards[n]` is for a match of length n. `longest` has
    a zero for each piece, and is left so."""
    for line, posterior in enumerate(guide.posteriors):
        start, end = guide.starts[line], guide.starts[line + 1]
        for place in range(start, end):
            if not state[place] & _SPENT:
                piece = guide.pieces[place]
                longest[piece] = max(longest[piece], _match_at(state, start, place))
        for piece in guide.pieces[start:end]:
            scores[piece] += posterior * rewards[longest[piece]]
            longest[piece] = 0


@kernel
def advance(guide: Guide, state: Array, piece: int, following: Array, agreement: Array) -> None:
    """Fill in the state `following` a piece, and add up the posteriors of its n-grams by order."""
    for line, posterior in enumerate(guide.posteriors):
        start = guide.starts[line]
        best = longest = 0
        for place in range(start, guide.starts[line + 1]):
            following[place] = state[place] & _SPENT
            if guide.pieces[place] == piece:
                length = _match_at(state, start, place)
                following[place] |= length
                if length > longest and not state[place] & _SPENT:
                    best, longest = place, length
        if longest:
            following[best] |= _SPENT
        for order in range(longest):
            agreement[order] += posterior
