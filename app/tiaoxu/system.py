"""One decoder of a model under one set of weights: tokens in, derivations out."""

import queue
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tiaoxu.bundle import Bundle
from tiaoxu.decoders import glue, hiero
from tiaoxu.grammar.vocabulary import TARGET_RESERVED
from tiaoxu.kernels import Array, frozen, offsets
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.manifest import Features
from tiaoxu.search.books import (
    NO_FEATURE,
    UNLISTED,
    UNRANKED,
    Book,
    Scoring,
    add_rule_features,
    estimate_rules,
    rank_book,
)
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.engine import Cancellation, Searcher, effort_for
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.tree import Node, Word

NO_WORD = -1


@dataclass(slots=True)
class Choices:
    """Translations that a unit brings with it, which the search takes as rules."""

    first_word: Array
    words: Array
    features: Array

    def node(self, choice: int, detailed: bool) -> Node:
        raise NotImplementedError


class Unit(NamedTuple):
    """What the search takes as one source word: a token, or a run that is already translated."""

    start: int
    end: int
    word: int = NO_WORD
    choices: Choices | None = None
    nesting: int = 0  # 1 for an opening bracket or quote, -1 for a closing one


def _first_options(units: Sequence[Unit]) -> list[int]:
    counts = (0 if unit.choices is None else len(unit.choices.features) for unit in units)
    return list(accumulate(counts, initial=0))


@dataclass(slots=True)
class _Fixed(Choices):
    fixed: Node

    def node(self, choice: int, detailed: bool) -> Node:
        node = self.fixed
        return Node(node.start, node.end, node.origin, node.target, [], self.features[0])


@dataclass(slots=True)
class Result(Choices):
    """The derivations of one search, which can be the choices of a unit in another."""

    found: Derivations
    system: "System"
    units: Sequence[Unit]
    markup: tuple[str, str] | None

    @classmethod
    def of(
        cls,
        found: Derivations,
        system: "System",
        units: Sequence[Unit],
        markup: tuple[str, str] | None = None,
    ) -> "Result":
        return cls(found.first_word, found.words, found.features, found, system, units, markup)

    def __len__(self) -> int:
        return len(self.found.scores)

    def node(self, choice: int, detailed: bool = False) -> Node:
        first, end = self.found.first_step[choice : choice + 2]
        steps = self.found.steps[first:end].tolist()
        # Read backwards, a step finds its children's nodes on the stack, in target order.
        stack: list[Node] = []
        system, units, first_option = self.system, self.units, _first_options(self.units)
        glue_features = np.zeros(len(system.names)) if detailed else None
        for book, rule, _, start, stop, _, lm, _ in reversed(steps):
            if book == glue.GLUE_BOOK:
                if glue_features is not None:
                    glue_features += system.rule_features(book, rule, lm)
            elif book == glue.OPTION_BOOK:
                choices = units[start].choices
                assert choices is not None
                stack.append(choices.node(rule - first_option[start], detailed))
                if detailed and isinstance(choices, _Fixed):
                    stack[-1].features = system.with_lm(choices.features[0], lm)
            else:
                stack.append(system.table_node(rule, units, start, stop, stack))
                if detailed:
                    stack[-1].features = system.rule_features(book, rule, lm)
        glued = stack[::-1]
        span = (units[0].start, units[-1].end) if units else (0, 0)
        target: list[Word | int] = list(range(len(glued)))
        return Node(*span, "glue", target, glued, glue_features, self.markup)


class System:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, decoder: str, weights: Features) -> None:
        self.bundle = bundle
        self.names = list(weights)
        settings = bundle.manifest.decoders[decoder]
        roles, place = settings.roles, self.names.index
        self.scoring = Scoring(
            frozen(list(weights.values()), np.float64),
            bundle.lm_words,
            place(roles.lm),
            place(roles.words),
        )
        self._searchers: queue.SimpleQueue[Searcher] = queue.SimpleQueue()
        self._effort = lru_cache(16)(partial(effort_for, scoring=self.scoring))
        self._limits = hiero.Limits(settings.max_span, settings.rule_limit)
        self._unknown = self._vector(roles.unknown)
        table, estimates = bundle.table(settings)
        self._table, self._trie = table, table.trie
        self._translated = table.translated_alone(len(bundle.source)).tolist()

        columns = frozen([place(name) for name in settings.columns], np.int32)
        counted = place(roles.rules) if roles.rules else NO_FEATURE
        book = Book(table.first_symbol, table.symbols, table.features, columns, counted, UNRANKED)
        self._books = (
            rank_book(book, self.scoring, estimates, table.first_rule),
            self._glue_book({}, roles.begin, roles.join, {}, roles.end),
        )
        # The search counts words and n-grams afresh, so a choice's own values must not count.
        option_columns = np.arange(len(weights), dtype=np.int32)
        option_columns[[self.scoring.lm_feature, self.scoring.word_feature]] = NO_FEATURE
        self._option_columns = frozen(option_columns)

    def _vector(self, features: Features) -> Array:
        return np.array([features.get(name, 0.0) for name in self.names])

    def _glue_book(self, *features: Features) -> Book:
        book = Book(
            frozen(offsets([len(rule) for rule in glue.GLUE_RULES])),
            frozen([symbol for rule in glue.GLUE_RULES for symbol in rule], np.int32),
            frozen([self._vector(values) for values in features], np.float32),
            frozen(range(len(self.names)), np.int32),
            NO_FEATURE,
            UNRANKED,
        )
        groups = np.arange(len(features) + 1, dtype=np.int32)
        return rank_book(book, self.scoring, np.zeros(len(features), np.float32), groups)

    def known_word(self, word: str) -> int:
        """The number of a source word that has a rule of its own, or `NO_WORD`."""
        number = self.bundle.source.ids.get(word, NO_WORD)
        return number if number != NO_WORD and self._translated[number] else NO_WORD

    def _symbol(self, word: str) -> int:
        target = self.bundle.target
        if (number := target.ids.get(word, NO_WORD)) >= len(TARGET_RESERVED):
            return number
        if (number := self.bundle.language_model.text_index(word)) != UNKNOWN:
            return len(target) + number
        return UNLISTED + zlib.crc32(word.encode(errors="surrogatepass")) % (UNLISTED - 1)

    def fixed(self, node: Node, lm_words: Sequence[str], unknown: bool) -> Choices:
        """The one translation `node`, which the language model reads as `lm_words`."""
        features = self._unknown.copy() if unknown else np.zeros(len(self.names))
        features[self.scoring.word_feature] = -len(lm_words)
        symbols = np.array([self._symbol(word) for word in lm_words], np.int32)
        return _Fixed(np.array([0, len(symbols)], np.int32), symbols, features[None], node)

    def token_unit(self, place: int, word: str) -> Unit:
        """A token as Moses treats it: copied if it has no one-word rule."""
        number = self.bundle.source.ids.get(word, NO_WORD)
        if self.known_word(word) != NO_WORD:
            return Unit(place, place + 1, number)
        copy = Node(place, place + 1, "unknown", [Word(word, (place,), verbatim=True)])
        return Unit(place, place + 1, number, self.fixed(copy, [word], unknown=True))

    def _option_book(self, units: Sequence[Unit], searcher: Searcher) -> tuple[Book, Array]:
        offered = [unit.choices for unit in units if unit.choices is not None]
        first_option = frozen(_first_options(units), np.int32)
        if not offered:
            return self._books[glue.GLUE_BOOK], first_option
        lengths = np.concatenate([each.first_word[1:] - each.first_word[:-1] for each in offered])
        book = Book(
            frozen(offsets(lengths)),
            frozen(np.concatenate([each.words for each in offered])),
            frozen(np.concatenate([each.features for each in offered]), np.float32),
            self._option_columns,
            NO_FEATURE,
            UNRANKED,
        )
        estimates = estimate_rules(searcher.chart, self.scoring.lm_words, *book[:2])
        return rank_book(book, self.scoring, estimates, first_option), first_option

    def search(
        self,
        units: Sequence[Unit],
        beam: int | None,
        count: int = 1,
        *,
        sentence: bool = True,
        closing: int = 0,
        cancellation: Cancellation | None = None,
    ) -> Derivations:
        """Search a sentence, or a part of one with no context. Its last `closing` units are
        marks that no rule may move."""
        try:
            searcher = self._searchers.get_nowait()
        except queue.Empty:
            searcher = Searcher(self.bundle.language_model)
        options, first_option = self._option_book(units, searcher)
        words = np.array([unit.word for unit in units], np.int32)
        depths = np.array([0, *accumulate(unit.nesting for unit in units)], np.int32)
        source = hiero.Source(words, first_option, depths, len(units) - closing)

        def build(graph: Hypergraph) -> None:
            hiero.build(graph, self._trie, self._limits, source, sentence)

        books, effort = (*self._books, options), self._effort(beam)
        try:
            return searcher.search(
                build, books, self.scoring, effort, count, cancellation=cancellation
            )
        finally:
            self._searchers.put(searcher)

    def with_lm(self, features: Array, lm: float) -> Array:
        features = features.copy()
        features[self.scoring.lm_feature] = lm
        return features

    def rule_features(self, book_number: int, rule: int, lm: float) -> Array:
        book, features = self._books[book_number], np.zeros(len(self.names))
        add_rule_features(book, self.scoring, rule, features)
        return self.with_lm(features, lm)

    def table_node(
        self, rule: int, units: Sequence[Unit], start: int, end: int, stack: list[Node]
    ) -> Node:
        """The node of a table rule over `units[start:end]`, taking its children off `stack`."""
        table, words = self._table, self.bundle.target.words
        first, last = table.first_symbol[rule : rule + 2].tolist()
        symbols, links = table.symbols[first:last].tolist(), table.links[first:last].tolist()
        children = [stack.pop() for symbol in symbols if symbol < 0]
        children.sort(key=lambda child: child.start)
        # The token at each place of the rule's source side; a variable takes one place.
        tokens = [
            unit.start
            for unit in units[start:end]
            if not any(child.start < unit.start < child.end for child in children)
        ]
        target: list[Word | int] = [
            ~symbol
            if symbol < 0
            else Word(words[symbol], tuple([t for bit, t in enumerate(tokens) if mask >> bit & 1]))
            for symbol, mask in zip(symbols, links, strict=True)
        ]
        return Node(units[start].start, units[end - 1].end, "table", target, children)
