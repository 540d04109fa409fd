"""The search on hypergraphs that no decoder made: any arity, edge features and a reader."""

import itertools
import math
import random
import threading

import numba
import numpy as np
import pytest

import toy
from moses_systems import ENGLISH, best_of
from tiaoxu import CancelledError
from tiaoxu.grammar.vocabulary import BEGIN, END
from tiaoxu.kernels import frozen, kernel, offsets
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.search.books import NO_FEATURE, UNRANKED, Book, Scoring, estimate_rules, rank_book
from tiaoxu.search.engine import Cancellation, Searcher, effort_for
from tiaoxu.search.hypergraph import add_edge, add_tail, close_node
from tiaoxu.search.reader import READER_SIGNATURE, Reader

WORDS = ["<s>", "</s>", *ENGLISH]
WEIGHTS = [0.6, -0.9, 1.0, 0.8]  # language model, words, the rules' own, the reader's


def reading(edge, boundaries):
    return math.sin(edge + sum((place + 1) * word for place, word in enumerate(boundaries)))


@numba.cfunc(READER_SIGNATURE)
def read_boundaries(arity, edge, rule, words):
    total = edge
    for place in range(2 * (arity >> 3 * edge & 7)):
        total += (place + 1) * words[place]
    return math.sin(total)


@kernel
def fill(graph, edges, tails):
    for number in range(len(edges)):
        first_rule, end_rule, arity, bonus, closes = edges[number]
        for place in range(int(arity)):
            add_tail(graph, tails[number, place])
        add_edge(graph, 0, int(first_rule), int(end_rule), int(arity), bonus)
        if closes:
            close_node(graph, 0, 0, False)


class RandomGraph:
    def __init__(self, folder, seed):
        rng = random.Random(seed)
        self.model = LanguageModel(toy.random_arpa(folder / "lm.arpa", seed, ENGLISH))
        self.nodes, self.rules, self.rows = [], [], []
        for node in range(5):
            arities = (
                [0] if node < 2 else [rng.randint(1, 4 if node == 2 else 2), rng.randint(0, 1)]
            )
            self._add_node([self._edge(rng, node, arity) for arity in arities])
        self._add_node([([4], [([BEGIN, ~0, END], 0.0)], 0.0)])
        self.scoring = Scoring(
            frozen(WEIGHTS), frozen([*map(self.model.index, WORDS)], np.int32), 0, 1
        )

    @staticmethod
    def _edge(rng, node, arity):
        rules = []
        for _ in range(rng.randint(1, 2)):
            target = [~k for k in range(arity)] + rng.choices(range(2, 8), k=rng.randint(0, 2))
            rules.append((rng.sample(target, len(target)), rng.uniform(-2, 0)))
        return [rng.randrange(node) for _ in range(arity)], rules, rng.uniform(-1, 0)

    def _add_node(self, edges):
        self.nodes.append([(len(self.rows) + place, *edge) for place, edge in enumerate(edges)])
        for place, (tails, rules, bonus) in enumerate(edges, 1):
            first = len(self.rules)
            self.rules += rules
            self.rows.append(
                ((first, len(self.rules), len(tails), bonus, place == len(edges)), tails)
            )

    def enumerate(self, reads):
        found = []
        for edges in self.nodes:
            scored = []
            for number, tails, rules, bonus in edges:
                for (target, own), *children in itertools.product(
                    rules, *(found[t] for t in tails)
                ):
                    words = sum((children[~s][0] if s < 0 else (s,) for s in target), ())
                    ends = [
                        w
                        for child, _ in children
                        for w in ((child[0], child[-1]) if child else (-1, -1))
                    ]
                    own += bonus + reads * WEIGHTS[3] * reading(number, ends)
                    scored.append((words, own + sum(score for _, score in children)))
            found.append(best_of(scored))
        return {
            words[1:-1]: score
            - WEIGHTS[1] * (len(words) - 2)
            + WEIGHTS[0]
            * math.log(10)
            * self.model.kenlm.score(" ".join(WORDS[w] for w in words[1:-1]))
            for words, score in found[-1]
        }

    def search(self, count, reads=False, capacity=1 << 12, before=lambda: None, **options):
        searcher = Searcher(self.model, capacity)
        starts = frozen(offsets([len(target) for target, _ in self.rules]))
        symbols = frozen([symbol for target, _ in self.rules for symbol in target], np.int32)
        features = frozen([[own] for _, own in self.rules], np.float32)
        book = Book(starts, symbols, features, frozen([2], np.int32), NO_FEATURE, UNRANKED)
        estimates = estimate_rules(
            Searcher(self.model).chart, self.scoring.lm_words, starts, symbols
        )
        edges = np.array([row for row, _ in self.rows], float)
        tails = np.array([[*tails, 0, 0, 0, 0][:4] for _, tails in self.rows])
        book = rank_book(book, self.scoring, estimates, np.append(0, edges[:, 1]).astype(np.int32))
        arities = sum(int(arity) << 3 * edge for edge, arity in enumerate(edges[:, 2]))
        reader = Reader(read_boundaries.address, arities, 3) if reads else Reader()

        def build(graph):
            fill(graph, edges, tails)
            before()

        effort = effort_for(None, self.scoring)
        return searcher.search(build, (book,) * 3, self.scoring, effort, count, reader, **options)


@pytest.mark.parametrize("reads", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_k_best_equals_enumeration(tmp_path, seed, reads):
    graph = RandomGraph(tmp_path, seed)
    expected, found = graph.enumerate(reads), graph.search(80, reads)
    texts = [tuple(words) for words in np.split(found.words, found.first_word[1:-1])]
    assert found.scores == pytest.approx(sorted(expected.values(), reverse=True)[:80], abs=1e-4)
    assert found.scores == pytest.approx([expected[text] for text in texts], abs=1e-4)
    bonuses = np.array([row[3] for row, _ in graph.rows])[found.steps["edge"]]
    accounted = found.features @ WEIGHTS + np.add.reduceat(bonuses, found.first_step[:-1])
    assert accounted == pytest.approx(found.scores, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_memory_that_runs_out_changes_nothing(tmp_path, seed):
    graph = RandomGraph(tmp_path, seed)
    for cramped, roomy in zip(graph.search(60, capacity=2), graph.search(60), strict=True):
        assert cramped.tobytes() == roomy.tobytes()


def test_another_thread_can_cancel(tmp_path):
    cancellation = Cancellation()

    def cancel_from_a_thread():
        thread = threading.Thread(target=cancellation.cancel)
        thread.start()
        thread.join()

    with pytest.raises(CancelledError):
        RandomGraph(tmp_path, 0).search(1, before=cancel_from_a_thread, cancellation=cancellation)


def test_kernels_check_bounds_under_test(tmp_path):
    graph = RandomGraph(tmp_path, 0)
    one_rule_too_many = frozen([0, 1, 2], np.int32)
    with pytest.raises(IndexError):
        estimate_rules(
            Searcher(graph.model).chart,
            graph.scoring.lm_words,
            one_rule_too_many,
            frozen([2], np.int32),
        )
