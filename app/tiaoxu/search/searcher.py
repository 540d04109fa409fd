"""The search from end to end, in memory that is reused and grows only when it runs out."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from tiaoxu.lm.binding import LanguageModel
from tiaoxu.lm.chart import Chart, new_chart, start_search
from tiaoxu.search.accounting import count_features
from tiaoxu.search.cube_pruning import UNBOUNDED, BeamSettings, SearchState, fill_nodes
from tiaoxu.search.derivations import STEP, Derivations, write_derivation
from tiaoxu.search.end_words import NO_END_WORDS, EndWordModel
from tiaoxu.search.grammars import Grammar, Scoring
from tiaoxu.search.hypergraph import LINKED_POSITIONS, Hypergraph
from tiaoxu.search.hypotheses import CANCELLED, DONE, FULL, NONE, TOO_WIDE, Arena
from tiaoxu.search.inside_outside import inside_outside
from tiaoxu.search.kbest import NOTE, explore_next
from tiaoxu.util.arrays import Array, with_enough_room
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.kernel_cache import is_cached
from tiaoxu.util.kernels import allocating

_START_CAPACITY = 1 << 16
_KEPT_CAPACITY = 1 << 20  # larger memory is given back after the search that needed it
# A search that passes both of these starts again with half the beam, which bounds its memory.
_MOST_HYPOTHESES = 900_000
_MOST_FOR_BEAM = 450


class _Memory(NamedTuple):
    chart: Chart
    arena: Arena
    notes: Array
    stack: Array
    words: Array
    places: Array
    links: Array
    steps: Array
    step_hypotheses: Array


def is_compiled() -> bool:
    """Whether the search has been compiled on this machine."""
    return is_cached(__file__)


def lm_weight(scoring: Scoring) -> float:
    """What one nat of the language model adds to a score, unless it has hardly any weight."""
    weights = np.abs(scoring.weights)
    return float(max(weights[scoring.lm_feature], 0.05 * weights.max(), 1e-9))


def beam_settings(beam: int | None, scoring: Scoring) -> BeamSettings:
    """Spread a beam over the nodes. `None` prunes nothing."""
    if beam is None:
        return BeamSettings(1 << 40, math.inf, math.inf)
    # The first pass errs by what n-gram context changes, so the language model sets the scale.
    nat = lm_weight(scoring)
    margin = float((2 + 2.1 * math.log(beam)) * nat)
    most = max(_MOST_HYPOTHESES, _MOST_FOR_BEAM * beam)
    return BeamSettings(beam, float(6 * nat), margin, most, setback=float(2 * nat))


def _narrower(settings: BeamSettings) -> BeamSettings:
    """With a beam of one there is nothing left to give up."""
    if settings.beam == 1:
        return settings._replace(most=UNBOUNDED)
    return settings._replace(beam=settings.beam // 2)


@allocating
def _search(
    graph: Hypergraph,
    memory: _Memory,
    grammars: tuple[Grammar, ...],
    scoring: Scoring,
    end_words: EndWordModel,
    settings: BeamSettings,
    count: int,
    cancel: Array,
) -> tuple[int, tuple[Array, ...]]:
    arena = memory.arena
    heuristics, gaps, _ = inside_outside(graph, grammars, scoring)
    start_search(memory.chart)
    arena.used[:] = 0
    best = np.empty(len(gaps), np.int32)
    search = SearchState(
        graph, grammars, scoring, end_words, memory.chart, arena, heuristics, best, count > 1
    )
    status = fill_nodes(search, settings, gaps, cancel)

    draft = Derivations(
        scores=np.empty(count),
        features=np.empty((0, 0)),
        first_word=np.zeros(count + 1, np.int32),
        words=memory.words,
        places=memory.places,
        links=memory.links,
        first_step=np.zeros(count + 1, np.int32),
        steps=memory.steps,
        values=np.empty((0, 0), np.float32),
    )
    written = 0
    latest = best[-1]
    path = np.empty(len(gaps), np.int32)
    frontier = np.empty(LINKED_POSITIONS, np.int32)
    while status == DONE and latest != NONE and written < count:
        status = write_derivation(
            search, latest, draft, written, memory.step_hypotheses, memory.stack, frontier
        )
        written += status == DONE
        if status == DONE and written < count:
            status = explore_next(graph, grammars, arena, memory.notes, path, latest)
            status = CANCELLED if cancel[0] else status
            latest = arena.hypotheses[latest].next_best

    words = draft.first_word[written]
    steps = draft.first_step[written]
    found = Derivations(
        scores=draft.scores[:written],
        features=np.zeros((written, len(scoring.weights))),
        first_word=draft.first_word[: written + 1],
        words=draft.words[:words].copy(),
        places=draft.places[:words].copy(),
        links=draft.links[:words].copy(),
        first_step=draft.first_step[: written + 1],
        steps=draft.steps[:steps].copy(),
        values=np.zeros((len(scoring.context_features), steps), np.float32),
    )
    count_features(search, memory.step_hypotheses, found)
    return status, found[:]  # a plain tuple, which Python gets much sooner than a named one


class Searcher:
    """Runs one search at a time; each thread needs its own."""

    def __init__(self, language_model: LanguageModel, capacity: int = _START_CAPACITY) -> None:
        self._language_model = language_model
        self._graph = Hypergraph.allocate(capacity)
        self._allocate(capacity)

    def _allocate(self, capacity: int) -> None:
        self._capacity = capacity
        self._memory = _Memory(
            chart=new_chart(self._language_model, 2 * capacity),
            arena=Arena.allocate(capacity),
            notes=np.empty(capacity, NOTE),
            stack=np.empty((capacity, 3), np.int32),
            words=np.empty(4 * capacity, np.int32),
            places=np.empty(4 * capacity, np.int32),
            links=np.empty(4 * capacity, np.int32),
            steps=np.empty(capacity, STEP),
            step_hypotheses=np.empty(capacity, np.int32),
        )

    @property
    def chart(self) -> Chart:
        """The language model's states and cached scores."""
        return self._memory.chart

    @property
    def has_grown(self) -> bool:
        """Whether some search has needed more memory than it started with."""
        return max(self._capacity, len(self._graph.edges)) > _START_CAPACITY

    def graph[T](self, build: Callable[[Hypergraph], T]) -> tuple[Hypergraph, T]:
        """The graph that `build` fills, and what that returns. It is valid until the next is asked
        for."""

        def attempt(capacity: int) -> tuple[Hypergraph, T] | None:
            if capacity > len(self._graph.edges):
                self._graph = Hypergraph.allocate(capacity)
            self._graph.clear()
            outcome = build(self._graph)
            return None if self._graph.overflowed() else (self._graph, outcome)

        return with_enough_room(attempt, len(self._graph.edges))

    def search(
        self,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        scoring: Scoring,
        settings: BeamSettings,
        count: int,
        cancellation: Cancellation,
        end_words: EndWordModel = NO_END_WORDS,
    ) -> Derivations:
        """The best `count` derivations with distinct words."""

        def attempt(capacity: int) -> Derivations | None:
            if capacity > self._capacity:
                cancellation.before_growing(capacity)
                self._allocate(capacity)
            nonlocal settings
            while True:
                status, found = _search(
                    graph,
                    self._memory,
                    grammars,
                    scoring,
                    end_words,
                    settings,
                    count,
                    cancellation.flag,
                )
                if status != TOO_WIDE:
                    break
                settings = _narrower(settings)
            return None if status == FULL else Derivations(*found)

        found = with_enough_room(attempt, self._capacity)
        if self._capacity > _KEPT_CAPACITY:
            self._allocate(_KEPT_CAPACITY)
        if len(self._graph.edges) > _KEPT_CAPACITY:
            self._graph = Hypergraph.allocate(_KEPT_CAPACITY)
        cancellation.check()
        return found


class Searchers:
    """One for each thread that is searching, whichever of a model's systems it uses."""

    def __init__(self, language_model: LanguageModel) -> None:
        self._language_model = language_model
        self._idle: list[Searcher] = []

    @contextmanager
    def lend(self) -> Iterator[Searcher]:
        """One that no other thread is using."""
        try:
            searcher = self._idle.pop()
        except IndexError:
            searcher = Searcher(self._language_model)
        try:
            yield searcher
        finally:
            self._idle.append(searcher)

    def give_back(self) -> None:
        """Free the idle ones that have grown."""
        for searcher in list(self._idle):
            if searcher.has_grown:
                with suppress(ValueError):  # another thread has just taken it
                    self._idle.remove(searcher)
