"""The search on hypergraphs that no decoder made: any arity, and features of edges and rules."""

import itertools
import math
import random
import threading

import numpy as np
import pytest

import toy
from moses_systems import ENGLISH, best_of
from tiaoxu import CancelledError
from tiaoxu.grammar.vocabulary import BEGIN, END
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.search.cube_pruning import BeamSettings
from tiaoxu.search.grammars import NO_FEATURE, Grammar, Scoring, estimate_rules, rank_grammar
from tiaoxu.search.hypergraph import add_edge, add_tail, close_node
from tiaoxu.search.inside_outside import prune
from tiaoxu.search.rule_lists import list_rules, rank_per_edge
from tiaoxu.search.searcher import Searcher, beam_settings
from tiaoxu.util.arrays import frozen, offsets
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.kernels import kernel

WORDS = ["<s>", "</s>", *ENGLISH]
WEIGHTS = [0.6, -0.9, 1.0, 0.8, 0.5]  # language model, words, the rules' own, parse, context


@kernel
def fill(graph, edges, tails):
    for number in range(len(edges)):
        first_rule, end_rule, arity, bonus, closes = edges[number]
        for place in range(int(arity)):
            add_tail(graph, tails[number, place])
        add_edge(graph, 0, int(first_rule), int(end_rule), int(arity), bonus)
        if closes:
            close_node(graph, 0, 0)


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
            frozen(WEIGHTS),
            frozen([*map(self.model.index, WORDS)], np.int32),
            0,
            1,
            frozen([3, 4], np.int32),
            frozen(WEIGHTS[3:]),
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

    def enumerate(self, contextual):
        found = []
        for edges in self.nodes:
            scored = []
            for number, tails, rules, bonus in edges:
                numbered = enumerate(rules, self.rows[number][0][0])
                for (rule, (target, own)), *children in itertools.product(
                    numbered, *(found[t] for t in tails)
                ):
                    words = sum((children[~s][0] if s < 0 else (s,) for s in target), ())
                    own += WEIGHTS[3] * bonus + contextual * WEIGHTS[4] * math.sin(rule)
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

    def build(self, searcher):
        starts = frozen(offsets([len(target) for target, _ in self.rules]))
        symbols = frozen([symbol for target, _ in self.rules for symbol in target], np.int32)
        features = frozen([[own] for _, own in self.rules], np.float32)
        chart, links = Searcher(self.model).chart, frozen(symbols * 0, np.uint16)
        estimates = frozen(estimate_rules(chart, self.scoring.lm_words, starts, symbols))
        grammar = Grammar(
            starts, symbols, links, features, estimates, frozen([2], np.int32), NO_FEATURE
        )
        edges = np.array([row for row, _ in self.rows], float)
        tails = np.array([[*tails, 0, 0, 0, 0][:4] for _, tails in self.rows])
        return searcher.graph(lambda graph: fill(graph, edges, tails))[0], (grammar,) * 4

    def search(
        self,
        count,
        contextual=False,
        capacity=1 << 12,
        before=lambda: None,
        cancellation=None,
        settings=None,
    ):
        searcher = Searcher(self.model, capacity)
        graph, grammars = self.build(searcher)
        if contextual:
            lists = list_rules(graph, grammars, self.scoring)
            lists.values[1] = np.sin(lists.ranked["rule"])
            grammars = rank_per_edge(graph, grammars, self.scoring, lists)
        else:
            groups = np.array([0, *(row[1] for row, _ in self.rows)], np.int32)
            grammars = (rank_grammar(grammars[0], self.scoring, groups),) * 4
        before()
        settings = settings or beam_settings(None, self.scoring)
        cancellation = cancellation or Cancellation()
        return searcher.search(graph, grammars, self.scoring, settings, count, cancellation)


@pytest.mark.parametrize("seed", range(10))
def test_pruning_keeps_the_edges_of_derivations_within_its_margin(tmp_path, seed):
    made, usual, margin = RandomGraph(tmp_path, seed), [0, -1.5, 2.5], 3.0
    graph, grammars = made.build(Searcher(made.model))

    def rule_score(rule):
        target, own = made.rules[rule]
        words = sum(symbol > END for symbol in target)
        return own - WEIGHTS[1] * words + WEIGHTS[0] * grammars[0].estimates[rule]

    derivations = []  # of each node: a score, and the first rule of each edge that is used
    for edges in made.nodes:
        own = []
        for number, tails, _, bonus in edges:
            first, end = made.rows[number][0][:2]
            score = max(map(rule_score, range(first, end))) + WEIGHTS[3] * bonus
            score += usual[len(tails)] if len(tails) < len(usual) else 0
            for children in itertools.product(*(derivations[tail] for tail in tails)):
                used = {first}.union(*(each for _, each in children))
                own.append((score + sum(each for each, _ in children), used))
        derivations.append(own)
    best = max(score for score, _ in derivations[-1])
    expected = set().union(*(used for score, used in derivations[-1] if score >= best - margin))
    prune(graph, grammars, made.scoring, np.array(usual), margin)
    assert set(graph.edges[: graph.size[0]["edges"]]["first_rule"].tolist()) == expected


def test_a_search_with_too_many_hypotheses_is_made_with_a_narrower_beam(tmp_path):
    def scores(graph, beam, *most):
        return graph.search(
            80, settings=BeamSettings(beam, math.inf, math.inf, *most)
        ).scores.tolist()

    graphs = [RandomGraph(tmp_path, seed) for seed in range(5)]
    bounded, narrowest, whole = (
        [scores(graph, *each) for graph in graphs] for each in ((64, 0), (1,), (64,))
    )
    assert bounded == narrowest != whole


@pytest.mark.parametrize("contextual", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_k_best_equals_enumeration(tmp_path, seed, contextual):
    graph = RandomGraph(tmp_path, seed)
    expected, found = graph.enumerate(contextual), graph.search(80, contextual)
    texts = [tuple(words) for words in np.split(found.words, found.first_word[1:-1])]
    assert found.scores == pytest.approx(sorted(expected.values(), reverse=True)[:80], abs=1e-4)
    assert found.scores == pytest.approx([expected[text] for text in texts], abs=1e-4)
    assert found.features @ WEIGHTS == pytest.approx(found.scores, abs=1e-4)
    for text, steps in zip(texts, np.split(found.steps, found.first_step[1:-1]), strict=True):
        for step in steps:
            target = [s for s in graph.rules[step["rule"]][0] if s > END]
            assert set(target) <= set(text[step["first_word"] : step["end_word"]])
        assert (steps[0]["first_word"], steps[0]["end_word"]) == (0, len(text))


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
