"""The search from end to end, in memory that is reused and grows only when it runs out."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tiaoxu.errors import CancelledError
from tiaoxu.kernels import Array, allocating
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.lm.chart import Chart, clear, new_chart
from tiaoxu.search.beam import Effort, Task, fill_nodes
from tiaoxu.search.books import Book, Scoring
from tiaoxu.search.derivations import LINKED_PLACES, STEP, Derivations, write_derivation
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.hypotheses import CANCELLED, DONE, FULL, NONE, Arena
from tiaoxu.search.kbest import NOTE, explore_next
from tiaoxu.search.outlook import look_ahead

_START_CAPACITY = 1 << 16
_KEPT_CAPACITY = 1 << 20  # larger memory is given back after the search that needed it


class Cancellation:
    """Lets any thread stop the searches that were given this object."""

    def __init__(self, shared_byte: Any = None) -> None:
        """With a byte of shared memory, another process can stop them too, by setting it."""
        self.flag = np.frombuffer(bytearray(1) if shared_byte is None else shared_byte, np.uint8)

    def cancel(self) -> None:
        self.flag[0] = 1

    def check(self) -> None:
        if self.flag[0]:
            raise CancelledError("the search was cancelled")


NEVER = Cancellation()


class _Memory(NamedTuple):
    chart: Chart
    arena: Arena
    notes: Array
    stack: Array
    words: Array
    places: Array
    steps: Array


def nat_of(scoring: Scoring) -> float:
    """What one nat of the language model adds to a score, unless it has hardly any weight."""
    weights = np.abs(scoring.weights)
    return float(max(weights[scoring.lm_feature], 0.05 * weights.max(), 1e-9))


def effort_for(beam: int | None, scoring: Scoring) -> Effort:
    """Spread a beam over the nodes. `None` prunes nothing."""
    if beam is None:
        return Effort(1 << 40, math.inf, math.inf)
    # The first pass errs by what n-gram context changes, so the language model sets the scale.
    nat = nat_of(scoring)
    return Effort(beam, float(6 * nat), float((2 + 2.1 * math.log(beam)) * nat))


@allocating
def _search(
    graph: Hypergraph,
    memory: _Memory,
    books: tuple[Book, ...],
    scoring: Scoring,
    effort: Effort,
    count: int,
    cancel: Array,
) -> tuple[int, tuple[Array, ...]]:
    arena = memory.arena
    promises, slack, _ = look_ahead(graph, books, scoring)
    nodes, best = len(slack), np.empty(len(slack), np.int32)
    if 2 * memory.chart.used.max() > len(memory.chart.states):
        clear(memory.chart)
    arena.used[:] = 0
    task = Task(graph, books, scoring, memory.chart, arena, promises, best)
    status = fill_nodes(task, effort, slack, cancel)
    found = Derivations(
        np.empty(count),
        np.zeros((count, len(scoring.weights))),
        np.zeros(count + 1, np.int32),
        memory.words,
        memory.places,
        np.zeros(count + 1, np.int32),
        memory.steps,
    )
    written, latest, path = 0, best[nodes - 1], np.empty(nodes, np.int32)
    frontier = np.empty(LINKED_PLACES, np.int32)
    while status == DONE and latest != NONE and written < count:
        status = write_derivation(task, latest, found, written, memory.stack, frontier)
        written += 1
        if status == DONE and written < count:
            status = explore_next(graph, books, arena, memory.notes, path, latest)
            status = CANCELLED if cancel[0] else status
            latest = arena.hypotheses[latest].next_best
    return (
        status,
        (
            found.scores[:written],
            found.features[:written],
            found.first_word[: written + 1],
            found.words[: found.first_word[written]].copy(),
            found.places[: found.first_word[written]].copy(),
            found.first_step[: written + 1],
            found.steps[: found.first_step[written]].copy(),
        ),
    )


class Searcher:
    """Runs one search at a time; each thread needs its own."""

    def __init__(self, language_model: LanguageModel, capacity: int = _START_CAPACITY) -> None:
        self._language_model = language_model
        self._graph = Hypergraph.allocate(capacity)
        self._allocate(capacity)

    def _allocate(self, capacity: int) -> None:
        self._capacity = capacity
        self._memory = _Memory(
            new_chart(self._language_model, 2 * capacity),
            Arena.allocate(capacity),
            np.empty(capacity, NOTE),
            np.empty((capacity, 3), np.int32),
            np.empty(4 * capacity, np.int32),
            np.empty(4 * capacity, np.int32),
            np.empty(capacity, STEP),
        )

    @property
    def chart(self) -> Chart:
        return self._memory.chart

    def graph(self, build: Callable[[Hypergraph], None]) -> Hypergraph:
        """The graph that `build` fills. It is valid until the next is asked for."""
        while True:
            self._graph.clear()
            build(self._graph)
            if not self._graph.overflowed():
                return self._graph
            self._graph = Hypergraph.allocate(4 * len(self._graph.edges))

    def search(
        self,
        graph: Hypergraph,
        books: tuple[Book, ...],
        scoring: Scoring,
        effort: Effort,
        count: int = 1,
        cancellation: Cancellation = NEVER,
    ) -> Derivations:
        """The best `count` derivations with distinct words."""
        flag = cancellation.flag
        while True:
            status, found = _search(graph, self._memory, books, scoring, effort, count, flag)
            if status != FULL:
                break
            self._allocate(4 * self._capacity)
        if self._capacity > _KEPT_CAPACITY:
            self._allocate(_KEPT_CAPACITY)
        if len(self._graph.edges) > _KEPT_CAPACITY:
            self._graph = Hypergraph.allocate(_KEPT_CAPACITY)
        cancellation.check()
        return Derivations(*found)
