"""`btg`, `treelet` and `joint` against enumeration by their definitions.

The language model and context have no weight here, so each span need keep only its best strings,
and cube pruning is exact. `test_search` checks those two on any graph.
"""

import itertools
import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import toy
from moses_systems import best_of
from test_parsing import all_trees, bare
from tiaoxu.decoders.joint import COST_UNIT, WORD_LABELS
from tiaoxu.engine.inputs import Constraints
from tiaoxu.engine.model import open_bundle
from tiaoxu.engine.system import System
from tiaoxu.engine.tokenized import input_token
from tiaoxu.grammar.table import PADDING
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.weights import load_weights
from tiaoxu.options import SearchOptions
from tiaoxu.search.cube_pruning import BeamSettings
from tiaoxu.syntax import fragments
from tiaoxu.syntax.fragment_extraction import TREELETS, extract_fragments, parsed
from tiaoxu.syntax.labels import SEQUENCE, TAGS
from tiaoxu.util.cancellation import Cancellation

COUNT = 40
TEXTS = ["他/PN 在/P 伦敦/NR 工作/VV", "我/PN 的/DEG 书/NN 很/AD 好/VA", "把/P 门/NN 打开/VV"]
WEIGHTS = {
    "lm": 0.0,
    "word_penalty": -0.1,
    "target_given_source": 0.3,
    "source_given_target": 0.11,
    "syntax_target_given_source": 0.2,
    "syntax_source_given_target": 0.07,
    "syntax_rules": 0.4,  # so that syntactic rules reach the top
    "syntax_swaps": 0.5,
    "straight": -0.05,
    "inverted": 0.08,
}


@pytest.fixture(scope="module")
def bundle():
    return open_bundle(toy.FROZEN)


@pytest.fixture(autouse=True)
def same_pop_limit_at_every_node(monkeypatch):
    settings = BeamSettings(50 * COUNT, math.inf, math.inf)
    monkeypatch.setattr("tiaoxu.engine.system.beam_settings", lambda beam, scoring: settings)


@cache
def rules_by_source(bundle, name):
    found = defaultdict(list)
    for rule, path in enumerate(bundle.table(name).sources(fragments.MOST_LEAVES + 1).tolist()):
        found[tuple(symbol for symbol in path if symbol != PADDING)].append(rule)
    return dict(found)


def top(scored):
    return sorted(best_of(scored), key=lambda each: -each[1])[:COUNT]


def joined(left, right, score=0.0):
    return [(a + b, x + y + score) for (a, x), (b, y) in itertools.product(left, right)]


class Enumeration:
    """A span's translations are pairs of a tuple of words and a score."""

    def __init__(self, bundle, decoder, reordering, text, **settings):
        self.bundle = bundle
        self.texts, tags = zip(*(each.split("/") for each in text.split()), strict=True)
        self.tags = np.array([TAGS.index(tag) for tag in tags], np.int32)
        self.words = [bundle.source.ids[word] for word in self.texts]
        self.system = System(bundle, SystemName(decoder, reordering), WEIGHTS)
        self.settings = self.system.settings.model_copy(update=settings)
        self.system.decoder.settings = self.settings

    def applied(self, name, columns, path, children=()):
        """Every rule with one source side, over every choice of its children."""
        table = self.bundle.table(name)
        found = []
        for rule in rules_by_source(self.bundle, name).get(tuple(path), []):
            values = zip(columns, table.features[rule].tolist(), strict=False)
            made = [((), sum(WEIGHTS.get(column, 0) * value for column, value in values))]
            for symbol in table.symbols[slice(*table.first_symbol[rule : rule + 2])].tolist():
                part = children[~symbol] if symbol < 0 else [((symbol,), -WEIGHTS["word_penalty"])]
                made = top(joined(made, part))
            found += made
        return found

    def phrases(self, start, end):
        return self.applied(self.settings.table, self.settings.columns, self.words[start:end])

    def syntactic(self, path, children):
        return self.applied(self.settings.rules, self.settings.rule_columns, path, children)

    def in_order(self, start, end, pieces):
        """All ways to cover a span with the `pieces` of its parts, left to right."""
        prefixes = {start: [((), 0.0)]}
        for stop in range(start + 1, end + 1):
            ways = (joined(prefixes[cut], pieces(cut, stop)) for cut in range(start, stop))
            prefixes[stop] = top(itertools.chain.from_iterable(ways))
        return prefixes[end]

    def check(self, expected, tree=None):
        inputs = [input_token(self.system, *each) for each in enumerate(self.texts)]
        constraints = Constraints(tree=tree)
        found = self.system.search(inputs, SearchOptions(), constraints, COUNT, Cancellation())
        assert found.scores == pytest.approx([score for _, score in expected], abs=1e-4)
        # Strings that tie with the last may be on either side of the cut.
        clear = {words for words, score in expected if score > expected[-1][1] + 1e-3}
        assert clear <= {tuple(found.words_of(rank).tolist()) for rank in range(len(found.scores))}


@pytest.mark.parametrize("longest", [2, 16])
@pytest.mark.parametrize("text", TEXTS)
def test_btg(bundle, text, longest):
    oracle = Enumeration(bundle, "btg", "constant", text, max_span=longest)

    @cache
    def block(start, end):
        if end - start > longest:
            return []
        found = oracle.phrases(start, end)
        for cut in range(start + 1, end):
            found += joined(block(start, cut), block(cut, end), WEIGHTS["straight"])
            found += joined(block(cut, end), block(start, cut), WEIGHTS["inverted"])
        return top(found)

    size = len(oracle.words)
    oracle.check(block(0, size) if size <= longest else oracle.in_order(0, size, block))


@pytest.mark.parametrize("text", TEXTS)
def test_treelet(bundle, text):
    oracle = Enumeration(bundle, "treelet", "none", text)
    size = len(oracle.words)
    monotone = oracle.in_order(0, size, oracle.phrases)
    changed = 0
    for heads in all_trees(size):
        clause = parsed(np.array(oracle.words, np.int32), oracle.tags, np.array(heads, np.int32))
        treelets = extract_fragments(TREELETS, clause, np.empty(1, fragments.FRAGMENT))

        @cache
        def piece(start, end, treelets=treelets):
            found = oracle.phrases(start, end)
            for path, cuts, leaves, length in treelets.tolist():
                if (cuts[0], cuts[leaves]) == (start, end):
                    children = [
                        oracle.in_order(cuts[leaf], cuts[leaf + 1], piece)
                        for leaf in range(leaves)
                        if path[leaf] >= fragments.SUBTREE_OF
                    ]
                    found += oracle.syntactic(path[:length].tolist(), children)
            return top(found)

        expected = oracle.in_order(0, size, piece)
        oracle.check(expected, bare(heads)._replace(tags=oracle.tags))
        changed += expected != monotone
    assert changed


def splits(start, end, parts):
    for inner in itertools.combinations(range(start + 1, end), parts - 1):
        yield list(itertools.pairwise([start, *inner, end]))


def scope(variables):
    """How many boundaries of a rule no word fixes."""
    return sum(left and right for left, right in itertools.pairwise([True, *variables, True]))


@pytest.mark.parametrize("text", TEXTS)
def test_joint(bundle, text):
    oracle = Enumeration(bundle, "joint", "none", text, threshold=1000.0)
    costs = load_weights(bundle.folder / WORD_LABELS)["costs"]
    chances = oracle.system.decoder.column("fragment_given_root")
    rules = {
        path: numbers
        for path, numbers in rules_by_source(bundle, oracle.settings.rules).items()
        if all(symbol >= fragments.PHRASE or symbol in oracle.words for symbol in path)
    }

    @cache
    def matches(start, end):
        """Each source side over a span: its root's label, its parse's score, and its variables."""
        found = []
        for path, (rule, *_) in rules.items():
            variables = [symbol >= fragments.PHRASE for symbol in path[:-1]]
            for spans in splits(start, end, len(variables)) if scope(variables) <= 3 else ():
                score = chances[rule]
                tails = []
                for symbol, (first, last) in zip(path, spans, strict=False):
                    if symbol >= fragments.PHRASE:
                        tails.append((first, last, symbol - fragments.PHRASE))
                        score += labels(first, last).get(symbol - fragments.PHRASE, -math.inf)
                    elif oracle.words[first:last] != [symbol]:
                        score = -math.inf
                if score > -math.inf:
                    found.append((fragments.merges(path)[-1][2], score, path, tails))
        return found

    @cache
    def labels(start, end):
        """The three likeliest, each with the score of its best parse."""
        scored = [each[:2] for each in matches(start, end)]
        if end == start + 1:
            scored += enumerate(-COST_UNIT * costs[min(oracle.words[start], len(costs) - 1)])
        best = dict(best_of(each for each in scored if each[0] != SEQUENCE))
        third = min(sorted(best.values())[-3:], default=0)
        return {label: score for label, score in best.items() if score >= third}

    @cache
    def by_rules(start, end, label):
        found = []
        for root, _, path, tails in matches(start, end):
            if root == label:
                children = [
                    top(by_rules(*tail) + oracle.in_order(*tail[:2], oracle.phrases))
                    for tail in tails
                ]
                found += oracle.syntactic(path, children)
        return top(found)

    def piece(start, end):
        ruled = (by_rules(start, end, label) for label in (*labels(start, end), SEQUENCE))
        return top(itertools.chain(oracle.phrases(start, end), *ruled))

    size = len(oracle.words)
    expected = oracle.in_order(0, size, piece)
    assert expected != oracle.in_order(0, size, oracle.phrases)
    oracle.check(expected)
