"""Each decoder but `hiero` against enumeration by their definitions.

The language model and context have no weight here, so each span need keep only its best strings,
and cube pruning is exact. `test_search` checks those two on any graph.
"""

import itertools
import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import papers
import toy
from definitions import Definitions, swapped_odds
from enumeration import COUNT, WEIGHTS, Enumeration, joined, rules_by_source, top
from moses_systems import best_of
from test_parsing import all_trees, bare
from tiaoxu.decoders.joint import COST_UNIT, WORD_LABELS
from tiaoxu.engine.model import open_bundle
from tiaoxu.nn.weights import load_weights
from tiaoxu.search.cube_pruning import BeamSettings
from tiaoxu.syntax import fragments
from tiaoxu.syntax.attachment import swap_odds
from tiaoxu.syntax.extraction.short_treelets import cut_short_treelets
from tiaoxu.syntax.labels import SEQUENCE
from tiaoxu.syntax.parsed import parsed

TEXTS = ["他/PN 在/P 伦敦/NR 工作/VV", "我/PN 的/DEG 书/NN 很/AD 好/VA", "把/P 门/NN 打开/VV"]


@pytest.fixture(scope="module")
def bundle():
    return open_bundle(toy.FROZEN)


@pytest.fixture(scope="module")
def published(papers_model):
    """With the tables that training makes now."""
    return open_bundle(papers_model)


@pytest.fixture(autouse=True)
def same_pop_limit_at_every_node(monkeypatch):
    settings = BeamSettings(50 * COUNT, math.inf, math.inf)
    monkeypatch.setattr("tiaoxu.engine.system.beam_settings", lambda beam, scoring: settings)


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
def test_short_treelets(bundle, text):
    oracle = Enumeration(bundle, "treelet", "none", text)
    size = len(oracle.words)
    monotone = oracle.in_order(0, size, oracle.phrases)
    changed = 0
    for heads in all_trees(size):
        clause = parsed(np.array(oracle.words, np.int32), oracle.tags, np.array(heads, np.int32))
        treelets = np.empty(1000, fragments.FRAGMENT)
        treelets = treelets[: cut_short_treelets(clause, treelets)]

        @cache
        def piece(start, end, treelets=treelets):
            found = oracle.phrases(start, end)
            for path, starts, ends, *span, leaves, length in treelets.tolist():
                if span == [start, end]:
                    children = [
                        oracle.in_order(starts[leaf], ends[leaf], piece)
                        for leaf in range(leaves)
                        if path[leaf] >= fragments.SUBTREE_OF
                    ]
                    found += oracle.syntactic(path[:length].tolist(), children)
            return top(found)

        expected = oracle.in_order(0, size, piece)
        oracle.check(expected, bare(heads)._replace(tags=oracle.tags))
        changed += expected != monotone
    assert changed


@pytest.mark.parametrize("text", TEXTS[::2])
def test_btg_with_the_end_words_of_its_blocks(bundle, text):
    """Each derivation is scored by the whole classifier, with no reranking to make up for a search
    that had left the English out."""
    oracle = Enumeration(bundle, "btg", "maxent", text, WEIGHTS | {"order_of_two": 0.3})
    ((classifier, _),) = oracle.system.features.in_clauses
    classifier.reranks = False

    @cache
    def inverting(start, cut, end, left, right):
        variables = [(start, cut, 0, 2), (cut, end, 2, 4)]
        sides = oracle.words, [*left, *right]
        return classifier.decision(sides, (start, end), variables, [~0, ~1]).probabilities

    @cache
    def block(start, end):
        """The best few for each pair of end words."""
        found = oracle.phrases(start, end)
        for cut in range(start + 1, end):
            for (a, x), (b, y) in itertools.product(block(start, cut), block(cut, end)):
                chances = inverting(start, cut, end, (a[0], a[-1]), (b[0], b[-1]))
                for name, words in (("straight", a + b), ("inverted", b + a)):
                    found.append((words, x + y + WEIGHTS[name] + 0.3 * math.log(chances[name])))
        by_ends = defaultdict(list)
        for words, score in found:
            by_ends[words[0], words[-1]].append((words, score))
        return [each for own in by_ends.values() for each in top(own)]

    oracle.check(top(block(0, len(oracle.words))))


PARSED = [papers.WORLD_CUP[0], papers.BUSH[0], "医生/NN/4 在/P/3 伦敦/NR/4 购买/VV/0 汽车/NN/4"]


def with_its_tree(bundle, decoder, text, **settings):
    oracle = Enumeration(bundle, decoder, "none", text, **settings)
    heads = np.array([int(head) - 1 for _, _, head in papers.rows(text)], np.int32)
    tree = bare(heads.tolist())._replace(tags=oracle.tags)
    return oracle, Definitions(oracle.texts, oracle.tags, heads), tree


def check_pieces(oracle, tree, piece):
    size = len(oracle.words)
    expected = oracle.in_order(0, size, piece)
    assert expected != oracle.in_order(0, size, oracle.phrases)
    oracle.check(expected, tree)


@pytest.mark.parametrize("text", PARSED)
def test_tree(published, text):
    oracle, defined, tree = with_its_tree(published, "tree", text)

    @cache
    def by_rules(roots):
        return top(
            made
            for fragment, _ in defined.trees(roots)
            for path in oracle.paths(fragment, fragments.tree_text)
            for made in oracle.syntactic(path, [*map(filling, fragment.variables)])
        )

    def over(start, end, candidates):
        nodes = defined.nodes
        own = (
            each for each in candidates if (nodes[each[0]][0], nodes[each[-1]][1]) == (start, end)
        )
        return [made for roots in own for made in by_rules(roots)]

    sequences = list(defined.sequences())

    def unparsed(start, end):
        return oracle.phrases(start, end) + over(start, end, sequences)

    @cache
    def filling(node):
        found = by_rules((node,)) + oracle.in_order(*defined.nodes[node][:2], unparsed)
        if node in defined.children:
            found += joined(*map(filling, defined.children[node]))
        return top(found)

    constituents = list(zip(range(len(defined.nodes))))
    check_pieces(oracle, tree, lambda *span: top(unparsed(*span) + over(*span, constituents)))


@pytest.mark.parametrize("text", PARSED)
def test_dependency(published, text):
    oracle, defined, tree = with_its_tree(published, "dependency", text, variant="published")
    families = [each for head in range(len(oracle.words)) for each in defined.families(head)]

    @cache
    def piece(start, end):
        found = oracle.phrases(start, end)
        for fragment in families:
            for path in oracle.paths(fragment, fragments.dependency_text):
                if fragment.span == (start, end):
                    children = [oracle.in_order(*span, piece) for span in fragment.variables]
                    found += oracle.syntactic(path, children)
        return top(found)

    check_pieces(oracle, tree, piece)


def simplified(row, start, end):
    """Words, and spans with whether each is attached: without the dependents that stay at the ends,
    and with neighbours that stay together as one span."""
    while isinstance(row[0], tuple) and row[0][2] and row[0][0] == start:
        start = row.pop(0)[1]
    while isinstance(row[-1], tuple) and row[-1][2] and row[-1][1] == end:
        end = row.pop()[0]
    pieces = []
    for item in row:
        spans = isinstance(item, tuple) and pieces and isinstance(pieces[-1], tuple)
        if spans and pieces[-1][1] == item[0]:
            item = pieces.pop()[0], item[1]
        pieces.append(item[:2] if isinstance(item, tuple) else item)
    return pieces, (start, end)


@pytest.mark.parametrize("text", PARSED)
def test_treelet(published, text):
    oracle, defined, tree = with_its_tree(published, "treelet", text)
    decoder = oracle.system.decoder
    decoder.limits = decoder.limits._replace(orders=200, margin=math.inf)
    words, heads = np.array([oracle.words, tree.heads], np.int32)
    odds = swap_odds(parsed(words, oracle.tags, heads), decoder.weights)
    table = decoder.rules
    edges = defaultdict(list)
    for fragment, nodes in defined.treelets():
        spans = dict(fragment.variables)
        covered = {*nodes, *(word for span in spans.values() for word in range(*span))}
        left_out = [
            word for word, head in enumerate(heads) if head in nodes and word not in covered
        ]
        paths = oracle.paths(fragment, fragments.treelet_text)
        for rule in (rule for path in paths for rule in table.rules_of(path)):
            own = []
            for place, symbol in enumerate(table.target_of(rule), table.first_symbol[rule]):
                linked = [node for bit, node in enumerate(nodes) if table.links[place] >> bit & 1]
                if symbol >= 0:
                    own.append((symbol, next(iter(linked), None)))
                elif symbol == fragments.GAP:
                    own.append(symbol)
                else:
                    node, span = fragment.variables[~symbol]
                    own.append(((*span, False), node))
            for filled in defined.placements(own, left_out):
                row = [
                    (*defined.span(node), True) if item is None else item for item, node in filled
                ]
                pieces, span = simplified(row, *fragment.span)
                if pieces != [span] and any(isinstance(each, tuple) for each in pieces):
                    edges[span].append((rule, pieces, swapped_odds(odds, filled)))

    @cache
    def piece(start, end):
        found = oracle.phrases(start, end)
        for rule, pieces, swapped in edges[start, end]:
            spans = [each for each in pieces if isinstance(each, tuple)]
            target = [~spans.index(each) if each in spans else each for each in pieces]
            children = [oracle.in_order(*span, piece) for span in spans]
            made = oracle.written(table, oracle.settings.rule_columns, rule, target, children)
            found += [(english, score + WEIGHTS["attachment"] * swapped) for english, score in made]
        return top(found)

    check_pieces(oracle, tree, piece)


def splits(start, end, parts):
    for inner in itertools.combinations(range(start + 1, end), parts - 1):
        yield list(itertools.pairwise([start, *inner, end]))


def scope(variables):
    """How many boundaries of a rule no word fixes."""
    return sum(left and right for left, right in itertools.pairwise([True, *variables, True]))


@pytest.mark.parametrize(
    ("model", "text"), [*(("bundle", text) for text in TEXTS), ("published", papers.BUSH[0])]
)
def test_joint(request, model, text):
    bundle = request.getfixturevalue(model)
    oracle = Enumeration(bundle, "joint", "none", text, threshold=1e6)
    oracle.system.decoder.labels = SEQUENCE  # all of them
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
            variables = [symbol >= fragments.PHRASE for symbol in fragments.leaves_of(path)]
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
        """Each with the score of its best parse."""
        scored = [each[:2] for each in matches(start, end)]
        if end == start + 1:
            scored += enumerate(-COST_UNIT * costs[min(oracle.words[start], len(costs) - 1)])
        return dict(best_of(each for each in scored if each[0] != SEQUENCE))

    def unparsed(start, end):
        return oracle.phrases(start, end) + by_rules(start, end, SEQUENCE)

    @cache
    def by_rules(start, end, label):
        found = []
        for root, _, path, tails in matches(start, end):
            if root == label:
                children = [
                    top(by_rules(*tail) + oracle.in_order(*tail[:2], unparsed)) for tail in tails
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
