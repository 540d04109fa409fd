"""A reordering model as the search uses it: on the source alone while searching, and with the
variables' translations on the derivations that are found. Of two blocks, the search itself reads
the English end words."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import override

import numpy as np

from tiaoxu.features.base import ClauseFeature, Decision
from tiaoxu.features.reordering.classifier import Classifier, classifier_file
from tiaoxu.features.reordering.patterns import (
    INSTANCE,
    NO_RULE,
    ONE_VARIABLE,
    SOURCE_PATTERNS,
    place_rule,
    place_variable,
    target_pattern_of,
    target_patterns,
)
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import NO_REORDERING, SystemName, Weights
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.end_words import EndWordModel
from tiaoxu.search.grammars import Grammar
from tiaoxu.search.hypergraph import ABSENT, Hypergraph
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

_NAMES = ("cohesion", "order_of_one", "order_of_two", "two_variables")
_COHESION = _NAMES.index("cohesion")
_ORDER_OF_ONE = _NAMES.index("order_of_one")
_ORDER_OF_TWO = _NAMES.index("order_of_two")
_TWO_VARIABLES = _NAMES.index("two_variables")
_USUAL_LOG = -1.2


@inlined
def _label(grammar: Grammar, rule: int) -> int:
    target = grammar.symbols[grammar.first_symbol[rule] : grammar.first_symbol[rule + 1]]
    return target_pattern_of(target)


@allocating
def _edge_instances(
    graph: Hypergraph, grammars: tuple[Grammar, ...], length: int
) -> tuple[Array, Array]:
    """One for each listed edge with variables, and that edge's number."""
    instances = np.zeros(graph.size[0].edges, INSTANCE)
    edges = np.empty(len(instances), np.int32)
    count = 0
    for node in graph.nodes[: graph.size[0].nodes]:
        for number in range(node.first_edge, node.end_edge):
            edge = graph.edges[number]
            if edge.arity and grammars[edge.grammar].per_edge:
                for variable in range(edge.arity):
                    tail = graph.nodes[graph.tails[edge.first_tail + variable]]
                    place_variable(instances[count], variable, tail.start, tail.end)
                place_rule(instances[count], edge.arity, node.start, node.end, 0, length)
                edges[count] = number
                count += 1
    return instances[:count], edges[:count]


@kernel
def _score_edges(
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    edges: Array,
    logs: Array,
    values: Array,
) -> None:
    for number in range(len(edges)):
        edge = graph.edges[edges[number]]
        order = _ORDER_OF_TWO if edge.arity == 2 else _ORDER_OF_ONE
        for entry in range(edge.first_rule, edge.end_rule):
            values[order, entry] = logs[number, _label(grammars[edge.grammar], entries[entry].rule)]
            values[_COHESION, entry] = logs[number, NO_RULE]
            values[_TWO_VARIABLES, entry] = edge.arity == 2


@allocating
def _step_instances(
    found: Derivations, grammars: tuple[Grammar, ...], length: int
) -> tuple[Array, Array]:
    """One for each step of a listed rule with variables, and that step's number."""
    instances = np.zeros(len(found.steps), INSTANCE)
    arities = np.zeros(len(found.steps), np.int32)
    for rank in range(len(found.scores)):
        first_step = found.first_step[rank]
        first_word = found.first_word[rank]
        for step in found.steps[first_step : found.first_step[rank + 1]]:
            parent = first_step + step.parent
            if step.parent != ABSENT and grammars[found.steps[parent].grammar].per_edge:
                instance = instances[parent]
                place_variable(instance, step.variable, step.start, step.end)
                instance.targets[2 * step.variable] = first_word + step.first_word
                instance.targets[2 * step.variable + 1] = first_word + step.end_word
                arities[parent] += 1
    steps = np.flatnonzero(arities)
    for place in steps:
        step = found.steps[place]
        place_rule(instances[place], arities[place], step.start, step.end, 0, length)
        instances[place].label = _label(grammars[step.grammar], step.rule)
    return instances[steps], steps


@allocating
def _one_instance(span: tuple[int, int], variables: Array, target: Array, length: int) -> Array:
    instances = np.zeros(1, INSTANCE)
    instance = instances[0]
    for variable in range(len(variables)):
        start, end, first, last = variables[variable]
        place_variable(instance, variable, start, end)
        instance.targets[2 * variable], instance.targets[2 * variable + 1] = first, last
    place_rule(instance, len(variables), span[0], span[1], 0, length)
    instance.label = target_pattern_of(target)
    return instances


@kernel
def _score_steps(steps: Array, instances: Array, logs: Array, values: Array) -> None:
    for number in range(len(steps)):
        order = _ORDER_OF_ONE if instances[number].pattern < ONE_VARIABLE else _ORDER_OF_TWO
        values[order, steps[number]] = logs[number, instances[number].label]


class Reordering(ClauseFeature[Array]):
    """A classifier's log probabilities. Its weights start from those in the decoder's spec."""

    names = _NAMES
    usual_values = frozendict(
        cohesion=(0, _USUAL_LOG, _USUAL_LOG),
        order_of_one=(0, _USUAL_LOG, 0),
        order_of_two=(0, 0, _USUAL_LOG),
        two_variables=(0, 0, 1),
    )
    reranks = True
    trainer = "tiaoxu.training.trainers:classifiers"

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        read = partial(Classifier, system.reordering)
        self._classifier = bundle.load(classifier_file(system), read)

    @override
    @classmethod
    def is_used(cls, system: SystemName, weights: Weights) -> bool:
        return system.reordering != NO_REORDERING

    @override
    @classmethod
    def files(cls, system: SystemName) -> Sequence[str]:
        return [classifier_file(system)]

    @override
    def read(self, source: Array) -> Array:
        return source

    @override
    def score_edges(
        self,
        reading: Array,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        instances, edges = _edge_instances(graph, grammars, len(reading))
        logs = self._classifier.log_probabilities(instances, reading, reading, full=False)
        _score_edges(graph, grammars, entries, edges, logs, values)

    @override
    def end_words(
        self, reading: Array, graph: Hypergraph, grammars: tuple[Grammar, ...]
    ) -> EndWordModel | None:
        if not self._classifier.reads_end_words:
            return None
        instances, edges = _edge_instances(graph, grammars, len(reading))
        model = self._classifier.end_words(instances, edges, reading, graph.size[0]["edges"])
        return model and model._replace(row=_ORDER_OF_TWO)

    @override
    def rescore(
        self, reading: Array, found: Derivations, grammars: tuple[Grammar, ...], values: Array
    ) -> None:
        instances, steps = _step_instances(found, grammars, len(reading))
        logs = self._classifier.log_probabilities(instances, reading, found.words, full=True)
        _score_steps(steps, instances, logs, values)

    @override
    def decisions(
        self, words: Array, found: Derivations, grammars: tuple[Grammar, ...]
    ) -> dict[int, Decision]:
        instances, steps = _step_instances(found, grammars, len(words))
        return dict(zip(steps.tolist(), self._decide(instances, words, found.words), strict=True))

    def decision(
        self,
        sides: tuple[Sequence[int], Sequence[int]],
        span: tuple[int, int],
        variables: Sequence[tuple[int, int, int, int]],
        target: Sequence[int],
    ) -> Decision:
        """For one rule that no search found. Each variable has its range on both `sides`."""
        words, english, symbols = (np.array(each, np.int32) for each in (*sides, target))
        instances = _one_instance(span, np.array(variables), symbols, len(words))
        return next(self._decide(instances, words, english))

    def _decide(self, instances: Array, words: Array, english: Array) -> Iterator[Decision]:
        logs = self._classifier.log_probabilities(instances, words, english, full=True)
        for instance, row in zip(instances, np.exp(logs, dtype=float).tolist(), strict=True):
            names = target_patterns(instance["pattern"])
            total = sum(row[label] for label in names)  # one, but for rounding
            yield Decision(
                model=self.system.reordering,
                source_pattern=SOURCE_PATTERNS[instance["pattern"]],
                chosen=names[instance["label"]],
                probabilities={name: row[label] / total for label, name in names.items()},
            )
