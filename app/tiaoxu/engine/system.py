"""One decoder of a model under one set of weights: input tokens in, derivations out."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from tiaoxu.decoders import glue
from tiaoxu.decoders.base import Builder, BuiltInRule, Clause, ClauseRules
from tiaoxu.decoders.specs import DECODERS
from tiaoxu.engine.checker import load_checker
from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.engine.inputs import Constraints, FixedOption, InputToken, first_options
from tiaoxu.engine.spelling import load_foreign_names
from tiaoxu.features.context import Context, FeatureSet
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY, TARGET_RESERVED
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.lm.chart import Chart
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName, Weights
from tiaoxu.options import SearchOptions
from tiaoxu.search.derivations import Derivations, merge
from tiaoxu.search.grammars import (
    NO_FEATURE,
    UNLISTED,
    Grammar,
    Scoring,
    estimate_rules,
    rank_grammar,
)
from tiaoxu.search.hypergraph import LINKED_POSITIONS, Hypergraph
from tiaoxu.search.inside_outside import prune
from tiaoxu.search.restrictions import PENALTY, Restrictions, penalise
from tiaoxu.search.rule_lists import list_rules, rank_per_edge
from tiaoxu.search.searcher import Searcher, beam_settings
from tiaoxu.text.tokens import PROTECTED_CLASSES
from tiaoxu.util.arrays import Array, frozen, offsets
from tiaoxu.util.cancellation import Cancellation

_FIRST_MARGIN = 0.7  # the share of the search's margin that edges need before features score them
_MOST_FORESEEN = 0.21  # and that a guess of those scores may take, since it can be wrong


class System:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, name: SystemName, weights: Weights) -> None:
        self.bundle = bundle
        self.name = name
        self.settings = bundle.manifest.decoders[name.decoder]
        # For a request that names none. `None` prunes nothing.
        self.beam: int | None = self.settings.beam or bundle.manifest.beam
        self.decoder = DECODERS[name.decoder].class_for(self.settings)(bundle, name)
        self.features = FeatureSet(bundle, name, weights, self.decoder.edge_feature)
        self.weights = weights
        self.feature_names = list(weights)
        self.checker = load_checker(bundle)
        self.foreign_names = load_foreign_names(bundle)
        self.scoring = self._scoring(weights)
        self._phrases = self._table_grammar(
            self.settings.table, self.settings.columns, self.settings.roles.rules
        )
        self.grammars = self._grammars()
        self.decoder.weigh(self.grammars, self.scoring)
        self._beam_settings = lru_cache(16)(partial(beam_settings, scoring=self.scoring))
        self._unknown = self._vector(self.settings.roles.unknown)
        self._translated = bundle.translated_alone(self.settings.table)
        # The search counts words and n-grams afresh, so an option's own values must not count.
        option_columns = np.arange(len(weights), dtype=np.int32)
        option_columns[[self.scoring.lm_feature, self.scoring.word_feature]] = NO_FEATURE
        self._option_columns = frozen(option_columns)

    def _place(self, feature: str | None) -> int:
        names = self.feature_names
        return names.index(feature) if feature in names else NO_FEATURE

    def _vector(self, values: Weights) -> Array:
        return np.array([values.get(name, 0.0) for name in self.feature_names])

    def _scoring(self, weights: Weights) -> Scoring:
        context = self.features.names
        return Scoring(
            weights=frozen(list(weights.values()), np.float64),
            lm_words=self.bundle.lm_words,
            lm_feature=self._place(self.settings.roles.lm),
            word_feature=self._place(self.settings.roles.words),
            context_features=frozen([self._place(name) for name in context], np.int32),
            context_weights=frozen([weights.get(name, 0.0) for name in context], np.float64),
        )

    def _grammars(self) -> tuple[Grammar, ...]:
        """By their numbers in `glue`. Glue stands in for the options, and for no own rules."""
        settings = self.settings
        phrases = self._phrases
        if not self.features.in_clauses:  # then a rule scores the same everywhere
            phrases = rank_grammar(phrases, self.scoring, self.decoder.trie.first_rule)
        values = {
            glue.OPEN_SENTENCE: settings.roles.begin,
            glue.JOIN: settings.roles.join,
            glue.CLOSE_SENTENCE: settings.roles.end,
        }
        glue_rules = self._built_in_grammar(
            [
                BuiltInRule(target, values.get(rule, {}))
                for rule, target in enumerate(glue.GLUE_RULES)
            ]
        )
        one_by_one = np.arange(len(glue.GLUE_RULES) + 1, dtype=np.int32)
        grammars = [rank_grammar(glue_rules, self.scoring, one_by_one)] * glue.GRAMMARS
        grammars[glue.TABLE_GRAMMAR] = phrases
        if settings.rules:
            grammars[glue.OWN_GRAMMAR] = self._table_grammar(settings.rules, settings.rule_columns)
        elif self.decoder.built_in_rules:
            grammars[glue.OWN_GRAMMAR] = self._built_in_grammar(self.decoder.built_in_rules)
        return tuple(grammars)

    def _table_grammar(self, name: str, columns: list[str], counted: str | None = None) -> Grammar:
        table = self.bundle.table(name)
        return Grammar(
            first_symbol=table.first_symbol,
            symbols=table.symbols,
            links=table.links,
            features=table.features,
            estimates=self.bundle.estimates(name),
            columns=frozen([self._place(column) for column in columns], np.int32),
            count_feature=self._place(counted),
        )

    def _built_in_grammar(self, rules: Sequence[BuiltInRule]) -> Grammar:
        symbols = [symbol for rule in rules for symbol in rule.target]
        return Grammar(
            first_symbol=frozen(offsets([len(rule.target) for rule in rules])),
            symbols=frozen(symbols, np.int32),
            links=frozen([0] * len(symbols), np.uint16),
            features=frozen([self._vector(rule.features) for rule in rules], np.float32),
            estimates=frozen([0] * len(rules), np.float32),
            columns=frozen(range(len(self.feature_names)), np.int32),
            count_feature=NO_FEATURE,
        )

    def _with_options(self, inputs: Sequence[InputToken], chart: Chart) -> tuple[Grammar, ...]:
        offered = [each.options for each in inputs if each.options is not None]
        if not offered:
            return self.grammars
        lengths = np.concatenate([each.first_word[1:] - each.first_word[:-1] for each in offered])
        starts = frozen(offsets(lengths))
        symbols = frozen(np.concatenate([each.words for each in offered]))
        grammars = list(self.grammars)
        grammars[glue.OPTION_GRAMMAR] = Grammar(
            first_symbol=starts,
            symbols=symbols,
            links=frozen(np.ones(len(symbols), np.uint16)),
            features=frozen(np.concatenate([each.features for each in offered]), np.float32),
            estimates=frozen(estimate_rules(chart, self.scoring.lm_words, starts, symbols)),
            columns=self._option_columns,
            count_feature=NO_FEATURE,
        )
        return tuple(grammars)

    def _with_rules(self, grammars: tuple[Grammar, ...], made: ClauseRules) -> tuple[Grammar, ...]:
        table = self.grammars[glue.OWN_GRAMMAR]
        own = table._replace(
            first_symbol=frozen(made.first_symbol),
            symbols=frozen(made.symbols),
            links=frozen(made.links),
            origins=frozen(made.origins),
            features=frozen(table.features[made.origins]),
            estimates=frozen(table.estimates[made.origins]),
        )
        return (*grammars[: glue.OWN_GRAMMAR], own, *grammars[glue.OWN_GRAMMAR + 1 :])

    def known_word(self, word: str) -> int:
        """The number of a source word that has a rule of its own, or `OUT_OF_VOCABULARY`."""
        number = self.bundle.source.ids.get(word, OUT_OF_VOCABULARY)
        known = number != OUT_OF_VOCABULARY and self._translated[number]
        return number if known else OUT_OF_VOCABULARY

    def translates(self, word: str) -> bool:
        """Whether a source word can be left whole to the rules."""
        return self.known_word(word) != OUT_OF_VOCABULARY and not self.checker.must_be_split(word)

    def translations(self, words: Sequence[str]) -> list[str]:
        """The English of each rule for just these source words."""
        bundle = self.bundle
        table = bundle.table(self.settings.table)
        rules = table.rules_of([bundle.source.ids.get(word, OUT_OF_VOCABULARY) for word in words])
        return [
            " ".join(bundle.target.words[each] for each in table.target_of(rule)) for rule in rules
        ]

    def _symbol(self, word: str) -> int:
        target = self.bundle.target
        if (number := target.ids.get(word, OUT_OF_VOCABULARY)) >= len(TARGET_RESERVED):
            return number
        if (number := self.bundle.language_model.text_index(word)) != UNKNOWN:
            return len(target) + number
        return UNLISTED + zlib.crc32(word.encode()) % (UNLISTED - 1)

    def fixed_option(self, node: Node, lm_words: Sequence[str]) -> FixedOption:
        """The one translation `node`, which the language model reads as `lm_words`."""
        unknown = node.origin is Origin.UNKNOWN
        features = self._unknown.copy() if unknown else np.zeros(len(self.feature_names))
        features[self.scoring.word_feature] = -len(lm_words)
        symbols = np.array([self._symbol(word) for word in lm_words], np.int32)
        return FixedOption(np.array([0, len(symbols)], np.int32), symbols, features[None], node)

    def clause(
        self, inputs: Sequence[InputToken], options: SearchOptions, constraints: Constraints
    ) -> Clause:
        """Some inputs as the decoder takes them."""
        source = glue.Source(
            words=np.array([each.word for each in inputs], np.int32),
            first_option=np.array(first_options(inputs), np.int32),
            depths=np.array([0, *accumulate([each.nesting for each in inputs])], np.int32),
            movable=len(inputs) - constraints.closing,
            sentence=constraints.sentence,
        )
        return Clause(source, [each.text for each in inputs], options, constraints.tree)

    def _restrictions(self, length: int, constraints: Constraints) -> Restrictions | None:
        if not (constraints.ordered or constraints.banned):
            return None
        ids = self.bundle.target.ids
        banned, markers = (
            np.array([ids[word] for word in words if word in ids], np.int32)
            for words in (constraints.banned, PROTECTED_CLASSES)
        )
        ordered_before = offsets(np.isin(np.arange(length), constraints.ordered))
        return Restrictions(banned, ordered_before, markers, np.empty(LINKED_POSITIONS, np.int32))

    def graphs(
        self,
        searcher: Searcher,
        inputs: Sequence[InputToken],
        options: SearchOptions,
        constraints: Constraints,
        margin: float = math.inf,
    ) -> Iterator[tuple[Hypergraph, tuple[Grammar, ...], Context]]:
        """Each graph to search, with its rules ranked. It is valid until the next is asked for."""
        clause = self.clause(inputs, options, constraints)
        grammars = self._with_options(inputs, searcher.chart)
        restrictions = self._restrictions(len(inputs), constraints)
        if restrictions:  # which need a list of rules for each edge
            grammars = tuple(
                self._phrases if number == glue.TABLE_GRAMMAR else each
                for number, each in enumerate(grammars)
            )
        builders: Iterable[Builder]
        if constraints.joins or not inputs:
            context = self.features.for_join(constraints.readings)
            builders = [
                lambda graph: glue.build_monotone(graph, self.decoder.trie, clause.source, 1)
            ]
            prunes = False
        else:
            context = self.features.for_clause(clause.source.words)
            builders = self.decoder.builders(clause)
            prunes = bool(context.bound) and margin < math.inf and not restrictions
        for build in builders:
            graph, made = searcher.graph(build)
            if made:
                grammars = self._with_rules(grammars, made)
            if prunes:
                usual = np.maximum(self.features.usual_scores, -_MOST_FORESEEN * margin)
                prune(graph, grammars, self.scoring, usual, _FIRST_MARGIN * margin)
            lists = list_rules(graph, grammars, self.scoring)
            context.score_edges(graph, grammars, lists)
            if restrictions:
                penalise(restrictions, graph, grammars, lists.ranked, glue.OPTION_GRAMMAR)
            yield graph, rank_per_edge(graph, grammars, self.scoring, lists), context

    def search(
        self,
        inputs: Sequence[InputToken],
        options: SearchOptions,
        constraints: Constraints,
        count: int,
        cancellation: Cancellation,
    ) -> Derivations:
        """The search's best `count` derivations, reranked."""
        settings = self._beam_settings(options.beam or self.beam)
        lists = []
        with self.bundle.searchers.lend() as searcher:
            graphs = self.graphs(searcher, inputs, options, constraints, settings.margin)
            for graph, grammars, context in graphs:  # all have the same context
                end_words = context.end_words(graph, grammars)
                found = searcher.search(
                    graph, grammars, self.scoring, settings, count, cancellation, end_words
                )
                lists.append(found)
        found = merge(lists, count)
        if constraints.ordered or constraints.banned:
            penalties = np.round((found.features @ self.scoring.weights - found.scores) / PENALTY)
            found = found.select(np.flatnonzero(penalties == penalties.min()))
            found.scores[:] += PENALTY * penalties.min()
        return context.rerank(found, self.grammars, self.scoring)
