"""Cuts an aligned translation into a derivation: the smallest rules that its links allow.

They have the form of hierarchical rules, with two variables at most and a source word between them.
Parts that keep their order are glued.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tiaoxu.engine.derivation import Node, Origin, origin_of
from tiaoxu.proposals.passages import Passage
from tiaoxu.text.document import Zone
from tiaoxu.text.english import is_content
from tiaoxu.text.tokens import CLASSES, Word

_SHORTEST_PHRASE = 3  # tokens between tags; a shorter range leaves its article outside


class TagError(Exception):
    """A pair of tags has no place in this translation."""


class _Block(NamedTuple):
    """Some source tokens, and some English words, with no link to any other."""

    start: int
    end: int
    first: int
    last: int  # excluded, like `end`


def is_anchored(word: Word) -> bool:
    """Whether a word's link can be relied on. Those of small words and marks often cannot."""
    return bool(word.sources) and (word.verbatim or word.text in CLASSES or is_content(word.text))


def _loosened(words: Sequence[Word], zones: Sequence[Zone]) -> list[Word]:
    """Without the links of small words that would split a tagged range's English."""
    words = list(words)
    for zone in zones:
        inside = [any(zone.start <= place < zone.end for place in word.sources) for word in words]
        own = [position for position, flag in enumerate(inside) if flag]
        if not own:
            raise TagError
        first, last = own[0], own[-1]
        others = [p for p in range(first, last) if not inside[p] and is_anchored(words[p])]
        if others and (anchored := [p for p in own if is_anchored(words[p])]):
            first, last = anchored[0], anchored[-1]
        for position, word in enumerate(words):
            if inside[position] != (first <= position <= last) and word.sources:
                if is_anchored(word):
                    raise TagError
                words[position] = word._replace(sources=())
    return words


class _Cutter:
    def __init__(self, passage: Passage, words: Sequence[Word]) -> None:
        self._passage = passage
        self._words = words
        self._links = [word.sources[0] if word.sources else None for word in words]
        self._linked_before = list(accumulate((p is not None for p in self._links), initial=0))
        self._positions: dict[int, list[int]] = {}
        for position, place in enumerate(self._links):
            if place is not None:
                self._positions.setdefault(place, []).append(position)
        # These get a rule to themselves where they can, which then shows their origin.
        self._terms = {word.sources[0] for word in words if word.verbatim}

    def derive(self, block: _Block, zones: Sequence[Zone]) -> Node:
        """`zones` are those that no node above has taken."""
        start, end, first, last = block
        zones = [zone for zone in zones if start <= zone.start and zone.end <= end]
        if zones and zones[0][:2] == (start, end) and self._fills_tags(block):
            inner = self.derive(block, zones[1:])
            return Node(start, end, Origin.GLUE, [0], [inner], markup=zones[0][2:])
        if end - start == last - first == 1:
            token = self._passage.sentence.tokens[start]
            origin = origin_of(token) if start in self._passage.carriers else Origin.NETWORK
            return Node(start, end, origin, [self._words[first]])
        enclosed = {place for zone in zones for place in range(zone.start + 1, zone.end)}
        cuts = [(start, first), *self._monotone_cuts(block, enclosed), (end, last)]
        if len(cuts) > 2:
            parts = [self.derive(_Block(s, e, f, la), zones) for (s, f), (e, la) in pairwise(cuts)]
            return Node(start, end, Origin.GLUE, list(range(len(parts))), parts)
        return self._rule(block, self._variables(block, zones, enclosed), zones)

    def _fills_tags(self, block: _Block) -> bool:
        """English with no link stays outside tags, unless they hold a phrase that opens with it."""
        passage = self._passage
        if block[:2] == (passage.start, passage.end):
            return True
        opens = block.first == 0 and block.end - block.start >= _SHORTEST_PHRASE
        tight = opens or self._links[block.first] is not None
        return tight and self._links[block.last - 1] is not None

    def _monotone_cuts(self, block: _Block, enclosed: set[int]) -> Iterator[tuple[int, int]]:
        """English with no link goes with what follows, and Chinese with what came before."""
        links = self._links[block.first : block.last]
        later = [block.end if place is None else place for place in reversed(links)]
        lowest_from = list(accumulate(later, min))[::-1]
        highest = block.start
        for offset, place in enumerate(links[:-1], 1):
            if place is None:
                continue
            highest = max(highest, place)
            if highest < lowest_from[offset] < block.end:
                free = (p for p in range(lowest_from[offset], highest, -1) if p not in enclosed)
                if (cut := next(free, None)) is not None:
                    yield cut, block.first + offset

    def _blocks_in(self, outer: _Block, zones: Sequence[Zone]) -> Iterator[_Block]:
        """Those whose first and last tokens have links, or are next to tags."""
        starts = {zone.start for zone in zones}
        ends = {zone.end for zone in zones}
        for start in range(outer.start, outer.end):
            if start not in self._positions and start not in starts:
                continue
            first, last, links = outer.last, outer.first, 0
            for end in range(start + 1, outer.end + 1):
                if positions := self._positions.get(end - 1):
                    first, last = min(first, positions[0]), max(last, positions[-1] + 1)
                    links += len(positions)
                closed = links and links == self._linked_before[last] - self._linked_before[first]
                if closed and (positions or end in ends):
                    yield _Block(start, end, first, last)

    def _variables(self, outer: _Block, zones: Sequence[Zone], enclosed: set[int]) -> list[_Block]:
        """The blocks with the most tags and terms in them, and then the longest."""
        pinned = [*(zone[:2] for zone in zones), *((place, place + 1) for place in self._terms)]

        def pins(block: _Block) -> int:
            return sum(block.start <= start and end <= block.end for start, end in pinned)

        blocks = [
            block
            for block in self._blocks_in(outer, zones)
            if block.start not in enclosed and block.end not in enclosed and block != outer
            if block[:2] != outer[:2] or block[:2] in pinned
        ]
        chosen: list[_Block] = []
        for block in sorted(blocks, key=lambda each: (-pins(each), each.start - each.end)):
            apart = all(block.end < each.start or each.end < block.start for each in chosen)
            if apart and len(chosen) < 2:
                chosen.append(block)
        for zone in zones:
            if not any(each.start <= zone.start and zone.end <= each.end for each in chosen):
                raise TagError
        return sorted(chosen)

    def _rule(self, block: _Block, variables: list[_Block], zones: Sequence[Zone]) -> Node:
        target: list[Word | int] = []
        position = block.first
        for variable in sorted(variables, key=lambda each: each.first):
            target += [*self._words[position : variable.first], variables.index(variable)]
            position = variable.last
        target += self._words[position : block.last]
        children = [self.derive(variable, zones) for variable in variables]
        return Node(block.start, block.end, Origin.NETWORK, target, children)


def cut(passage: Passage, words: Sequence[Word]) -> Node:
    """The derivation of a passage's English, each of whose words has one link at most."""
    zones = passage.zones
    whole = _Block(passage.start, passage.end, 0, len(words))
    return _Cutter(passage, _loosened(words, zones)).derive(whole, zones)
