"""Joint parsing and translation (Liu and Liu 2010): the rules' source sides are a probabilistic
tree-substitution grammar, parsed over the bare words with a prefix-trie chart.

An item has the *inside* score of its best parse, and a *merit*: the score of its best translation
together with that one's parse, without n-gram context. Pruning goes by merit, so a rule that
translates well can save an unlikely parse.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, override

import numpy as np

from tiaoxu.decoders.base import Builder, Clause
from tiaoxu.decoders.glue import GLUE_GRAMMAR, JOIN, OWN_GRAMMAR, TABLE_GRAMMAR, rules_with
from tiaoxu.decoders.matches import (
    LONGEST_PHRASE,
    Matches,
    add_match,
    add_variable,
    new_matches,
    overflowed,
    renumber,
)
from tiaoxu.decoders.syntactic import SyntacticDecoder
from tiaoxu.grammar.columns import SyntaxColumn
from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, word_child
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.layers import row_of
from tiaoxu.nn.weights import load_weights
from tiaoxu.search.grammars import PARSE, Grammar, Scoring
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.search.inside_outside import best_heuristic
from tiaoxu.search.searcher import lm_weight
from tiaoxu.syntax.forest import NODE
from tiaoxu.syntax.fragments import PHRASE, SHAPE, TREE_VARIABLES, root_label
from tiaoxu.syntax.labels import LABELS, SEQUENCE
from tiaoxu.syntax.penn import Bracket, write_penn
from tiaoxu.util.arrays import Array, Record, frozen, with_enough_room
from tiaoxu.util.kernels import allocating, inlined, subroutine

WORD_LABELS = "labels.npz"
COST_UNIT = 0.25  # in that file, minus a log probability is stored in steps of this many nats
_LABELS = len(LABELS)
_MOST_SCOPE = 3  # how many of a rule's boundaries no word fixes, which keeps parsing cubic
_GLUE_COST = 6.0  # in nats, for each piece of a clause that no one tree spans
# A source side matched part of the way. `scope` takes it to go on with a word.
_PREFIX = np.dtype(
    [
        ("state", "i4"),
        ("end", "i4"),
        ("score", "f4"),
        ("merit", "f4"),
        ("scope", "i4"),
        ("open", "i4"),  # whether it ends in a variable, or is empty
        ("arity", "i4"),
        ("tails", "i4", TREE_VARIABLES),
    ]
)


class SourceGrammar(NamedTuple):
    """The rules' source sides and the words' labels, as a grammar to parse with."""

    trie: Trie
    fragments: Array  # for each rule, the log probability of its source side given its root label
    words: Array  # [word, label]: the log probability of the word; the last row is for rare ones


class _Translator(NamedTuple):
    """How the system scores rules."""

    phrases: Trie
    grammars: tuple[Grammar, ...]
    scoring: Scoring
    threshold: float  # as a score


class _Chart(NamedTuple):
    """Items are numbered by length, start and label."""

    insides: Array  # [length, start, label]
    merits: Array
    runs: Array  # [length, start]: the score of the best phrases in order
    words: Array
    labels: int  # that a span keeps


@inlined
def _item(chart: _Chart, start: int, end: int, label: int) -> int:
    return ((end - start) * len(chart.words) + start) * _LABELS + label


@inlined
def _extend(
    prefix: Record, longer: Record, state: int, end: int, item: int, scores: tuple[float, float]
) -> None:
    longer.state = state
    longer.end = end
    longer.score = prefix.score + scores[0]
    longer.merit = prefix.merit + scores[1]
    longer.open = item != ABSENT
    longer.scope = prefix.scope + (prefix.open and longer.open)
    longer.arity = prefix.arity + longer.open
    for place in range(longer.arity):
        longer.tails[place] = prefix.tails[place] if place < prefix.arity else item


@inlined
def _extend_by_items(
    trie: Trie, chart: _Chart, prefixes: Array, number: int, end: int, count: int
) -> int:
    prefix = prefixes[number]
    if prefix.arity == TREE_VARIABLES or prefix.scope + prefix.open > _MOST_SCOPE:
        return count
    for label in range(SEQUENCE):
        inside = chart.insides[end - prefix.end, prefix.end, label]
        state = word_child(trie, prefix.state, PHRASE + label) if inside > -np.inf else NO_NODE
        if state != NO_NODE:
            item = _item(chart, prefix.end, end, label)
            scores = inside, chart.merits[end - prefix.end, prefix.end, label]
            _extend(prefix, prefixes[count], state, end, item, scores)
            count += 1
    return count


@inlined
def _add_fragment(
    matches: Matches,
    grammar: SourceGrammar,
    translator: _Translator,
    chart: _Chart,
    start: int,
    prefix: Record,
    state: int,
) -> None:
    """A match holds its inside score in place of its cost, for now."""
    label = root_label(grammar.trie.labels[state])
    first, end = grammar.trie.first_rule[state], grammar.trie.first_rule[state + 1]
    scoring = translator.scoring
    merit = prefix.merit + scoring.context_weights[PARSE] * grammar.fragments[first]
    merit += best_heuristic(translator.grammars[OWN_GRAMMAR], scoring, first, end)
    score = prefix.score + grammar.fragments[first]
    cell = prefix.end - start, start, label
    chart.insides[cell] = max(chart.insides[cell], score)
    if merit > chart.merits[cell] - translator.threshold:
        chart.merits[cell] = max(chart.merits[cell], merit)
        item = _item(chart, start, prefix.end, label)
        match = add_match(matches, item, (start, prefix.end), (first, end), score)
        for tail in prefix.tails[: prefix.arity]:
            add_variable(match, tail)


@inlined
def _complete(
    matches: Matches,
    grammar: SourceGrammar,
    translator: _Translator,
    chart: _Chart,
    start: int,
    prefix: Record,
) -> None:
    """Add the fragments that have a prefix as their leaves. A shape takes one symbol or two."""
    trie = grammar.trie
    state = prefix.state
    for child in range(trie.first_child[state + 1] - 1, trie.first_child[state] - 1, -1):
        if trie.labels[child] < SHAPE or prefix.scope + prefix.open > _MOST_SCOPE:
            break
        first, end = trie.first_child[child], trie.first_child[child + 1]
        for last in range(first, end) if first < end else range(child, child + 1):
            _add_fragment(matches, grammar, translator, chart, start, prefix, last)


@inlined
def _keep_best_labels(translator: _Translator, chart: _Chart, start: int, length: int) -> None:
    """Phrases may translate a span under any label that parses it."""
    insides, merits = chart.insides[length, start], chart.merits[length, start]
    for label in range(SEQUENCE):
        if insides[label] > -np.inf:
            parse = translator.scoring.context_weights[PARSE] * insides[label]
            merits[label] = max(merits[label], chart.runs[length, start] + parse)
    for label in range(SEQUENCE):
        better = 0
        for other in range(SEQUENCE if insides[label] > -np.inf else 0):
            lead = merits[other] - merits[label]
            better += chart.labels if lead > translator.threshold else lead > 0
        if better >= chart.labels:
            insides[label] = -np.inf


@inlined
def _score_runs(translator: _Translator, chart: _Chart) -> None:
    """A word with no rule scores the same in every translation."""
    scoring = translator.scoring
    join = best_heuristic(translator.grammars[GLUE_GRAMMAR], scoring, JOIN, JOIN + 1)
    size = len(chart.words)
    for start in range(size - 1, -1, -1):
        for length in range(1, min(LONGEST_PHRASE, size - start) + 1):
            first, end = rules_with(translator.phrases, chart.words[start : start + length])
            score = 0.0 if length == 1 else -np.inf
            if first < end:
                score = best_heuristic(translator.grammars[TABLE_GRAMMAR], scoring, first, end)
            for total in range(length, min(len(chart.runs) - 1, size - start) + 1):
                rest = join + chart.runs[total - length, start + length] if total > length else 0.0
                chart.runs[total, start] = max(chart.runs[total, start], score + rest)


@inlined
def _parse_from(
    matches: Matches,
    grammar: SourceGrammar,
    translator: _Translator,
    chart: _Chart,
    start: int,
    prefixes: Array,
) -> bool:
    """Fill the cells that begin at `start`; false if `prefixes` is too short."""
    trie = grammar.trie
    words = chart.words
    empty = prefixes[0]
    count = 1
    empty.state = TRIE_ROOT
    empty.end = start
    empty.score = empty.merit = 0
    empty.scope = 0
    empty.open = 1
    empty.arity = 0
    for label in range(_LABELS):
        chart.insides[1, start, label] = grammar.words[
            row_of(words[start], len(grammar.words)), label
        ]
    for end in range(start + 1, min(start + len(chart.insides) - 1, len(words)) + 1):
        earlier = count
        for number in range(earlier):
            prefix = prefixes[number]
            if count + 2 * _LABELS >= len(prefixes):
                return False
            if prefix.end == end - 1 and words[end - 1] > 0:
                state = word_child(trie, prefix.state, words[end - 1])
                if state != NO_NODE:
                    _extend(prefix, prefixes[count], state, end, ABSENT, (0.0, 0.0))
                    count += 1
            if number:
                count = _extend_by_items(trie, chart, prefixes, number, end, count)
        kept = earlier
        for number in range(earlier, count):
            _complete(matches, grammar, translator, chart, start, prefixes[number])
            first = trie.first_child[prefixes[number].state]
            if trie.labels[first] < SHAPE:  # it can go on
                prefixes[kept] = prefixes[number]
                kept += 1
        _keep_best_labels(translator, chart, start, end - start)
        count = _extend_by_items(trie, chart, prefixes, 0, end, kept)
    return True


@subroutine
def _top_gaps(chart: _Chart) -> Array:
    """For each item, how far the best parse that has it as a piece falls short of the best."""
    size = len(chart.words)
    insides = chart.insides
    before, after = np.full(size + 1, -np.inf), np.full(size + 1, -np.inf)
    before[0] = after[size] = 0.0
    for done in range(1, size + 1):
        rest = size - done
        for length in range(1, min(len(insides) - 1, done) + 1):
            ahead = before[done - length] + insides[length, done - length].max()
            behind = after[rest + length] + insides[length, rest].max()
            before[done] = max(before[done], ahead - _GLUE_COST)
            after[rest] = max(after[rest], behind - _GLUE_COST)
    gaps = np.full(insides.shape, np.inf)
    for length in range(1, len(insides)):
        for start in range(size - length + 1):
            around = before[start] + after[start + length] - _GLUE_COST
            for label in range(_LABELS):
                gaps[length, start, label] = before[size] - around - insides[length, start, label]
    return gaps.ravel()


@subroutine
def _items(chart: _Chart, found: Array) -> tuple[Array, Array]:
    """The items that were kept, each with its parse's gap, and their matches."""
    gaps = _top_gaps(chart)
    insides = chart.insides.ravel()
    kept = np.zeros(len(found), np.bool_)
    for number in range(len(found) - 1, -1, -1):
        match = found[number]
        match.cost = insides[match.item] - match.cost
        kept[number] = insides[match.item] > -np.inf
        for tail in match.tails[: match.arity if kept[number] else 0]:
            gaps[tail] = min(gaps[tail], gaps[match.item] + match.cost)
    alive = np.flatnonzero(insides > -np.inf)
    items = np.empty(len(alive), NODE)
    numbers = np.empty(len(gaps), np.int32)
    for number, item in enumerate(alive):
        cell = item // _LABELS
        node = items[number]
        numbers[item] = number
        node.start = cell % len(chart.words)
        node.label = item % _LABELS
        node.gap = gaps[item]
        node.end = node.start + cell // len(chart.words)
    found = found[kept]
    renumber(found, numbers)
    return items, found


@allocating
def _match(
    grammar: SourceGrammar,
    translator: _Translator,
    words: Array,
    longest: int,
    labels: int,
    room: int,
) -> tuple[Array, Array] | None:
    insides = np.full((min(longest, len(words)) + 1, len(words), _LABELS), -np.inf)
    chart = _Chart(insides, insides.copy(), np.full(insides.shape[:2], -np.inf), words, labels)
    _score_runs(translator, chart)
    matches = new_matches(room * 400 * len(words))
    prefixes = np.empty(room * 4096, _PREFIX)
    for start in range(len(words) - 1, -1, -1):
        fits = _parse_from(matches, grammar, translator, chart, start, prefixes)
        if not fits or overflowed(matches):
            return None
    return _items(chart, matches.found[: matches.size[0]])


def _read_word_labels(path: Path) -> Array:
    return frozen(load_weights(path)["costs"] * -COST_UNIT, np.float32)


class Joint(SyntacticDecoder):
    """Needs no parser: its rules parse the words."""

    files = (WORD_LABELS,)
    trainer = "tiaoxu.training.trainers:word_labels"
    labels = 3  # that a span keeps

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        self._grammar = SourceGrammar(
            trie=self.rules.trie,
            fragments=frozen(self.column(SyntaxColumn.FRAGMENT_GIVEN_ROOT)),
            words=bundle.load(WORD_LABELS, _read_word_labels),
        )

    @override
    def weigh(self, grammars: tuple[Grammar, ...], scoring: Scoring) -> None:
        threshold = self.settings.threshold * lm_weight(scoring)
        self._translator = _Translator(self.trie, grammars, scoring, threshold)

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        limits = self.settings.max_span, self.labels
        attempt = partial(_match, self._grammar, self._translator, clause.source.words, *limits)
        yield self.builder(clause, *with_enough_room(attempt, 1))

    @override
    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str:
        """What phrases translate stays flat."""
        table = self._grammar.words
        rows = [word if 0 <= word < len(table) else -1 for word in clause.source.words.tolist()]
        labels = dict(enumerate(table[rows].argmax(axis=1).tolist()))
        labels |= {start: label for start, end, label in used if end == start + 1}
        return write_penn(written, [LABELS[label] for label in labels.values()], used)
