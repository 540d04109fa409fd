"""What the rules made of a passage's clauses, as a guide for the network."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from tiaoxu.engine.nbest import NBest
from tiaoxu.network.guide import Guide
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import UNKNOWN
from tiaoxu.proposals.passages import Passage
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.text.boundaries import Range
from tiaoxu.text.tokens import CLASSES
from tiaoxu.util.arrays import offsets


def _searches(nbest: NBest) -> Iterator[NBest]:
    """Inner ones first."""
    for each in nbest.inputs:
        if isinstance(each.options, NBest):
            yield from _searches(each.options)
    yield nbest


def clause_lists(sentence: NBest) -> dict[Range, NBest]:
    """The translations of each clause in a sentence."""
    if not sentence.constraints.joins:  # then its length depends on how many were asked for
        sentence = sentence.select([0])
    clauses = (each for each in _searches(sentence) if not each.constraints.joins)
    return {(each.inputs[0].start, each.inputs[-1].end): each for each in clauses}


def _spell(clause: NBest, passage: Passage, network: Network) -> Iterator[list[int]]:
    """Each translation as pieces. The English of a carried token becomes its carrier."""
    vocabulary = clause.system.bundle.target.words
    found = clause.found
    spellings = {
        symbol: network.target_pieces(vocabulary[symbol]) if symbol < len(vocabulary) else [UNKNOWN]
        for symbol in set(found.words.tolist())
    }
    spelt: list[Sequence[int]] = list(map(spellings.__getitem__, found.words.tolist()))
    for number, each in enumerate(clause.inputs):
        if each.end - each.start > 1 or each.start not in passage.carriers:
            continue
        last = ABSENT - 1
        for position in np.flatnonzero(found.places == number).tolist():
            if each.options is not None or vocabulary[found.words[position]] in CLASSES:
                spelt[position] = [passage.carriers[each.start]] if position > last + 1 else []
                last = position
    for start, end in pairwise(found.first_word.tolist()):
        yield [piece for word in spelt[start:end] for piece in word]


def make_guide(clauses: Sequence[NBest], passage: Passage, network: Network) -> Guide:
    """`clauses` are the lists of the passage's own."""
    lines = [line for clause in clauses for line in _spell(clause, passage, network)]
    return Guide(
        pieces=np.array([piece for line in lines for piece in line], np.int16),
        starts=offsets(list(map(len, lines))),
        posteriors=np.concatenate([clause.posteriors() for clause in clauses], dtype=np.float32),
    )
