"""A reordering model as the search uses it: on the source alone while searching, and with the
variables' translations on the derivations that are found."""

from pathlib import Path

import numpy as np

from tiaoxu.kernels import Array, allocating, frozen, inlined, kernel
from tiaoxu.neural.weights import load_weights
from tiaoxu.reordering.maxent import Maxent
from tiaoxu.reordering.neural import Neural
from tiaoxu.reordering.patterns import (
    ANSWERS,
    INSTANCE,
    NO_RULE,
    ONE_VARIABLE,
    PATTERNS,
    order_names,
    order_of,
    place_rule,
    place_variable,
    restore_priors,
)
from tiaoxu.search.books import COHESION, ORDER_OF_ONE, ORDER_OF_TWO, TWO_VARIABLES, Book
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.hypergraph import ABSENT, Hypergraph
from tiaoxu.search.listing import Listing

_MODELS: dict[str, type[Neural] | type[Maxent]] = {"neural": Neural, "maxent": Maxent}


@inlined
def _order(book: Book, rule: int) -> int:
    return order_of(book.symbols[book.first_symbol[rule] : book.first_symbol[rule + 1]])


@allocating
def _edge_instances(graph: Hypergraph, books: tuple[Book, ...], length: int) -> tuple[Array, Array]:
    """One for each listed edge with variables, and that edge's number."""
    instances, count = np.zeros(graph.size[0].edges, INSTANCE), 0
    edges = np.empty(len(instances), np.int32)
    for node in graph.nodes[: graph.size[0].nodes]:
        for number in range(node.first_edge, node.end_edge):
            edge = graph.edges[number]
            if edge.arity and not len(books[edge.book].ranked):
                for variable in range(edge.arity):
                    tail = graph.nodes[graph.tails[edge.first_tail + variable]]
                    place_variable(instances[count], variable, tail.start, tail.end)
                place_rule(instances[count], edge.arity, node.start, node.end, 0, length)
                edges[count], count = number, count + 1
    return instances[:count], edges[:count]


@kernel
def _score_edges(
    graph: Hypergraph, books: tuple[Book, ...], listing: Listing, edges: Array, answers: Array
) -> None:
    for number in range(len(edges)):
        edge = graph.edges[edges[number]]
        for entry in range(edge.first_rule, edge.end_rule):
            values, order = (
                listing.values[entry],
                _order(books[edge.book], listing.ranked[entry].rule),
            )
            values[COHESION], values[TWO_VARIABLES] = answers[number, NO_RULE], edge.arity == 2
            values[ORDER_OF_TWO if edge.arity == 2 else ORDER_OF_ONE] = answers[number, order]


@allocating
def _step_instances(
    found: Derivations, books: tuple[Book, ...], length: int
) -> tuple[Array, Array]:
    """One for each step of a listed rule with variables, and that step's number."""
    instances, arities = np.zeros(len(found.steps), INSTANCE), np.zeros(len(found.steps), np.int32)
    for number in range(len(found.scores)):
        first, words = found.first_step[number], found.first_word[number]
        for step in found.steps[first : found.first_step[number + 1]]:
            if step.parent != ABSENT and not len(
                books[found.steps[first + step.parent].book].ranked
            ):
                instance = instances[first + step.parent]
                place_variable(instance, step.variable, step.start, step.end)
                instance.targets[2 * step.variable] = words + step.first_word
                instance.targets[2 * step.variable + 1] = words + step.end_word
                arities[first + step.parent] += 1
    steps = np.flatnonzero(arities)
    for place in steps:
        step = found.steps[place]
        place_rule(instances[place], arities[place], step.start, step.end, 0, length)
        instances[place].answer = _order(books[step.book], step.rule)
    return instances[steps], steps


@kernel
def _score_steps(found: Derivations, steps: Array, instances: Array, answers: Array) -> None:
    for number in range(len(steps)):
        kind = ORDER_OF_ONE if instances[number].pattern < ONE_VARIABLE else ORDER_OF_TWO
        found.steps[steps[number]].values[kind] = answers[number, instances[number].answer]


class Classifier:
    """`constant` knows only how common each order is. Safe to share between threads."""

    def __init__(self, name: str, path: Path) -> None:
        arrays = load_weights(path)
        self.name, self._log_priors = name, arrays["log_priors"]
        self._model = _MODELS[name](arrays) if name in _MODELS else None

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """As if all answers were equally common."""
        if self._model is None:
            return np.zeros((len(instances), ANSWERS), np.float32)
        return self._model.logits(instances, frozen(source), frozen(target), full)

    def answers(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        answers = self.logits(instances, source, target, full)
        restore_priors(answers, instances, self._log_priors)
        return answers

    def score_rules(
        self, words: Array, graph: Hypergraph, books: tuple[Book, ...], listing: Listing
    ) -> None:
        instances, edges = _edge_instances(graph, books, len(words))
        _score_edges(graph, books, listing, edges, self.answers(instances, words, words, False))

    def rescore(self, words: Array, found: Derivations, books: tuple[Book, ...]) -> None:
        """Put the full model's values into the steps."""
        instances, steps = _step_instances(found, books, len(words))
        _score_steps(found, steps, instances, self.answers(instances, words, found.words, True))

    def decisions(
        self, words: Array, found: Derivations, books: tuple[Book, ...]
    ) -> dict[int, dict[str, object]]:
        """For each step that the model scored, its whole distribution, as `/explain` shows it."""
        instances, steps = _step_instances(found, books, len(words))
        chances = np.exp(self.answers(instances, words, found.words, True), dtype=float).tolist()
        described: dict[int, dict[str, object]] = {}
        for step, instance, row in zip(steps.tolist(), instances, chances, strict=True):
            names = order_names(instance["pattern"])
            total = sum(row[order] for order in names)  # one, but for rounding
            described[step] = {
                "model": self.name,
                "sourcePattern": PATTERNS[instance["pattern"]],
                "chosen": names[instance["answer"]],
                "probabilities": {name: row[order] / total for order, name in names.items()},
            }
        return described
