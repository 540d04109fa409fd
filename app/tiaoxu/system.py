"""One decoder of a model under one set of weights: units in, derivations out."""

import math
import queue
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from tiaoxu.bundle import Bundle
from tiaoxu.decoders import btg, formalisms, glue
from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import TARGET_RESERVED
from tiaoxu.kernels import Array, frozen, offsets
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.manifest import Features
from tiaoxu.search.books import (
    NO_FEATURE,
    SITED,
    UNLISTED,
    WORD_CHOICE,
    Book,
    Scoring,
    estimate_rules,
    rank_book,
)
from tiaoxu.search.derivations import Derivations, merge
from tiaoxu.search.engine import NEVER, Cancellation, Searcher, effort_for
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.listing import Listing, list_rules, ranked_books
from tiaoxu.search.outlook import prune
from tiaoxu.siting import Site, weigh_lengths
from tiaoxu.tree import Node, Word
from tiaoxu.units import NO_WORD, Choices, Fixed, Manner, Unit, first_options

_FIRST_MARGIN = 0.7  # the share of the search's margin that edges need before networks score them
_SENTENCE = Manner()


class System:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, decoder: str, reordering: str, weights: Features) -> None:
        self.bundle, self.names = bundle, list(weights)
        self.settings = settings = bundle.manifest.decoders[decoder]
        roles, place = settings.roles, self.names.index
        self.scoring = Scoring(
            frozen(list(weights.values()), np.float64),
            bundle.lm_words,
            place(roles.lm),
            place(roles.words),
            frozen([place(name) if name in weights else NO_FEATURE for name in SITED], np.int32),
            frozen([weights.get(name, 0.0) for name in SITED], np.float64),
        )
        self._searchers: queue.SimpleQueue[Searcher] = queue.SimpleQueue()
        self._effort = lru_cache(16)(partial(effort_for, scoring=self.scoring))
        self._unknown = self._vector(roles.unknown)
        self.word_model = bundle.word_model if SITED[WORD_CHOICE] in weights else None
        self.classifier = None if reordering == "none" else bundle.classifier(decoder, reordering)
        self.reranks = bool(self.word_model or self.classifier)

        table = bundle.table(settings.table)
        self._translated = bundle.translated_alone(settings.table)
        self._joiner = formalisms.Phrases(table.trie, settings.model_copy(update={"max_span": 1}))
        phrases = self._table_book(settings.table, settings.columns, roles.rules)
        glue_rules = self._small_book(glue.GLUE_RULES, [{}, roles.begin, roles.join, {}, roles.end])
        own = glue_rules = rank_book(glue_rules, self.scoring, np.arange(6, dtype=np.int32))
        if settings.rules:
            own = self._table_book(settings.rules, settings.rule_columns, None)
        elif decoder == "btg" and self.classifier:
            own = self._small_book(btg.RULES, [{name: 1.0} for name in btg.COLUMNS])
        if not self.reranks:  # then a rule scores the same everywhere
            phrases = rank_book(phrases, self.scoring, table.first_rule)
        self.books = phrases, glue_rules, glue_rules, own
        self.decoder = self._decoder(decoder, reordering, table)
        # The search counts words and n-grams afresh, so a choice's own values must not count.
        option_columns = np.arange(len(weights), dtype=np.int32)
        option_columns[[self.scoring.lm_feature, self.scoring.word_feature]] = NO_FEATURE
        self._option_columns = frozen(option_columns)

    def _decoder(self, name: str, reordering: str, table: RuleTable) -> formalisms.Phrases:
        bundle, shared = self.bundle, (table.trie, self.settings)
        if name == "hiero":
            return formalisms.Hiero(*shared)
        if self.settings.rules is None:
            return formalisms.Phrases(*shared) if reordering == "none" else formalisms.Btg(*shared)
        rules = bundle.table(self.settings.rules)
        if name == "joint":
            return formalisms.Joint(*shared, rules, bundle.word_labels)
        return formalisms.PARSING[name](*shared, rules, bundle.parser)

    def _vector(self, features: Features) -> Array:
        return np.array([features.get(name, 0.0) for name in self.names])

    def _table_book(self, name: str, columns: list[str], counted: str | None) -> Book:
        table, place = self.bundle.table(name), self.names.index
        return Book(
            table.first_symbol,
            table.symbols,
            table.links,
            table.features,
            self.bundle.estimates(name),
            frozen([place(column) for column in columns], np.int32),
            place(counted) if counted else NO_FEATURE,
        )

    def _small_book(self, rules: Sequence[Sequence[int]], features: list[Features]) -> Book:
        symbols = [symbol for rule in rules for symbol in rule]
        return Book(
            frozen(offsets([len(rule) for rule in rules])),
            frozen(symbols, np.int32),
            frozen([0] * len(symbols), np.uint16),
            frozen([self._vector(values) for values in features], np.float32),
            frozen([0] * len(rules), np.float32),
            frozen(range(len(self.names)), np.int32),
            NO_FEATURE,
        )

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
        return Fixed(np.array([0, len(symbols)], np.int32), symbols, features[None], node)

    def token_unit(self, place: int, word: str) -> Unit:
        """A token as Moses treats it: copied if it has no one-word rule."""
        number = self.bundle.source.ids.get(word, NO_WORD)
        if self.known_word(word) != NO_WORD:
            return Unit(place, place + 1, number, text=word)
        copy = Node(place, place + 1, "unknown", [Word(word, (place,), verbatim=True)])
        return Unit(place, place + 1, number, self.fixed(copy, [word], unknown=True), text=word)

    def _books_for(self, units: Sequence[Unit], searcher: Searcher) -> tuple[Book, ...]:
        offered = [unit.choices for unit in units if unit.choices is not None]
        if not offered:
            return self.books
        lengths = np.concatenate([each.first_word[1:] - each.first_word[:-1] for each in offered])
        starts = frozen(offsets(lengths))
        symbols = frozen(np.concatenate([each.words for each in offered]))
        options = Book(
            starts,
            symbols,
            frozen(np.ones(len(symbols), np.uint16)),
            frozen(np.concatenate([each.features for each in offered]), np.float32),
            frozen(estimate_rules(searcher.chart, self.scoring.lm_words, starts, symbols)),
            self._option_columns,
            NO_FEATURE,
        )
        return *self.books[: glue.OPTION_BOOK], options, self.books[glue.OWN_BOOK]

    def clause(self, units: Sequence[Unit], manner: Manner) -> formalisms.Clause:
        source = glue.Source(
            np.array([unit.word for unit in units], np.int32),
            np.array(first_options(units), np.int32),
            np.array([0, *accumulate([unit.nesting for unit in units])], np.int32),
            len(units) - manner.closing,
            manner.sentence,
        )
        return formalisms.Clause(source, [unit.text for unit in units], manner.parses, manner.tree)

    @contextmanager
    def searcher(self) -> Iterator[Searcher]:
        try:
            searcher = self._searchers.get_nowait()
        except queue.Empty:
            searcher = Searcher(self.bundle.language_model)
        try:
            yield searcher
        finally:
            self._searchers.put(searcher)

    def graphs(
        self, searcher: Searcher, units: Sequence[Unit], manner: Manner, margin: float = math.inf
    ) -> Iterator[tuple[Hypergraph, tuple[Book, ...], Site]]:
        """Each graph to search, with its rules ranked. It is valid until the next is asked for."""
        clause, books = self.clause(units, manner), self._books_for(units, searcher)
        plain = manner.joins or not units
        models = (None, None) if plain else (self.word_model, self.classifier)
        site = Site(clause.source.words, *models)
        for build in (self._joiner if plain else self.decoder).builders(clause):
            graph = searcher.graph(build)
            if self.reranks and not plain and margin < math.inf:
                prune(graph, books, self.scoring, _FIRST_MARGIN * margin)
            listing = Listing(*list_rules(graph, books, self.scoring))
            site.score_rules(graph, books, listing)
            if manner.joins:
                weigh_lengths(books[glue.OPTION_BOOK], listing, manner.register)
            yield graph, ranked_books(graph, books, self.scoring, listing), site

    def search(
        self,
        units: Sequence[Unit],
        beam: int | None,
        count: int = 1,
        manner: Manner = _SENTENCE,
        cancellation: Cancellation = NEVER,
    ) -> Derivations:
        """The search's best `count` derivations, reranked."""
        lists, effort = [], self._effort(beam)
        with self.searcher() as searcher:
            for graph, books, site in self.graphs(searcher, units, manner, effort.margin):  # noqa: B007
                lists.append(
                    searcher.search(graph, books, self.scoring, effort, count, cancellation)
                )
        return site.rerank(merge(lists, count), self.books, self.scoring)
