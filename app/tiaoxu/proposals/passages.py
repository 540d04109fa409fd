"""A *passage* is a run of clauses that the network reads at once: most often a whole sentence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np

from tiaoxu.engine.plan import Plan
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import CARRIERS, END, LONGEST, NOT_CARRIED, TEXT
from tiaoxu.text.boundaries import Range, ends_sentence
from tiaoxu.text.document import Sentence, Zone
from tiaoxu.text.spans import is_positional
from tiaoxu.text.tokens import Token
from tiaoxu.util.arrays import Array

_USUAL_PIECES = 64  # it seldom saw longer sentences, and would leave parts of one out
_LONGEST_WORD = 24  # characters; only a glossary term has more, and its start says enough


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Places are those of the sentence's tokens."""

    sentence: Sentence
    clauses: Sequence[Range]
    start: int
    end: int
    carriers: dict[int, int]  # by place
    # For each piece that the network reads.
    pieces: Array
    piece_carriers: Array
    places: Sequence[int | None]

    @property
    def tokens(self) -> Sequence[Token]:
        """Its own."""
        return self.sentence.tokens[self.start : self.end]

    @property
    def zones(self) -> list[Zone]:
        """The tagged ranges inside it."""
        zones = self.sentence.zones
        return [zone for zone in zones if self.start <= zone.start and zone.end <= self.end]

    @property
    def reading(self) -> object:
        """All that the network sees of it: not where it stands, nor what it carries."""
        return self.pieces.tobytes(), self.piece_carriers.tobytes(), self.carrier_bits()

    def carrier_bits(self) -> tuple[int, int]:
        """All of its carriers, and those that must keep their order."""
        bits = {place: 1 << CARRIERS.index(each) for place, each in self.carriers.items()}
        ordered = [bit for place, bit in bits.items() if is_positional(self.sentence.tokens[place])]
        return sum(bits.values()), sum(ordered)


def is_carried(token: Token) -> bool:
    """Whether a token's English is settled."""
    return token.literal is not None


class _Finder:
    def __init__(self, sentence: Sentence, network: Network) -> None:
        self._sentence = sentence
        self._pieces = [
            network.source_pieces(token.word[:_LONGEST_WORD]) for token in sentence.tokens
        ]
        self._carried = list(map(is_carried, sentence.tokens))
        self._pieces_before = list(accumulate(map(len, self._pieces), initial=0))
        self._carried_before = list(accumulate(self._carried, initial=0))

    def _size(self, start: int, end: int) -> int:
        return self._pieces_before[end] - self._pieces_before[start]

    def _fits(self, start: int, end: int) -> bool:
        carried = self._carried_before[end] - self._carried_before[start]
        return self._size(start, end) <= LONGEST and carried <= len(CARRIERS)

    def runs(self, plan: Plan) -> Iterator[list[Range]]:
        """A clause that is too long is left to the rules, but for the tagged ranges in it."""
        parts = plan.parts if plan.constraints.joins else [plan]
        clauses = [part for part in parts if isinstance(part, Plan)]
        for fits, group in groupby(clauses, lambda clause: self._fits(clause.start, clause.end)):
            if fits:
                yield from self._even_runs([(clause.start, clause.end) for clause in group])
                continue
            for part in (part for clause in group for part in clause.parts):
                yield from self.runs(part) if isinstance(part, Plan) else ()

    def _even_runs(self, clauses: list[Range]) -> Iterator[list[Range]]:
        total = self._size(clauses[0][0], clauses[-1][1])
        share = total / math.ceil(total / _USUAL_PIECES)
        run = clauses[:1]
        for start, end in clauses[1:]:
            first = run[0][0]
            full = self._size(first, start) + self._size(start, end) / 2 > share
            if (
                full
                or ends_sentence(self._sentence.tokens[start - 1])
                or not self._fits(first, end)
            ):
                yield run
                run = []
            run.append((start, end))
        yield run

    def has_words(self, clauses: list[Range]) -> bool:
        tokens = self._sentence.tokens[clauses[0][0] : clauses[-1][1]]
        return any(token.word.isalpha() and not is_carried(token) for token in tokens)

    def passage(self, clauses: list[Range]) -> Passage:
        start, end = clauses[0][0], clauses[-1][1]
        carried = [place for place in range(start, end) if self._carried[place]]
        carriers = dict(zip(carried, CARRIERS, strict=False))
        pieces = [piece for each in self._pieces[start:end] for piece in each]
        inner = [place for place in range(start, end) for _ in self._pieces[place]]
        places = [None, *inner, None]
        by_piece = [
            NOT_CARRIED,
            *(carriers.get(place, NOT_CARRIED) for place in inner),
            NOT_CARRIED,
        ]
        return Passage(
            sentence=self._sentence,
            clauses=clauses,
            start=start,
            end=end,
            carriers=carriers,
            pieces=np.array([TEXT, *pieces, END], np.int16),
            piece_carriers=np.array(by_piece, np.int16),
            places=places,
        )


def find_passages(sentence: Sentence, plan: Plan, network: Network) -> list[Passage]:
    """Those with something to translate, in order."""
    finder = _Finder(sentence, network)
    return [finder.passage(run) for run in finder.runs(plan) if finder.has_words(run)]
