"""What is cut from a parse, and where a treelet's dependents may go, against their definitions."""

import itertools
import random

import numpy as np
import pytest

from definitions import Definitions, swapped_odds
from test_parsing import all_trees
from tiaoxu.decoders import placement
from tiaoxu.syntax import fragments
from tiaoxu.syntax.extraction import kinds
from tiaoxu.syntax.extraction.dependencies import cut_families
from tiaoxu.syntax.extraction.short_treelets import cut_short_treelets
from tiaoxu.syntax.labels import TAGS
from tiaoxu.syntax.parsed import parsed

# The example of Xie, Mi and Liu
WORDS = ["", "2010年", "FIFA", "世界杯", "在", "南非", "成功", "举行", "甲", "乙"]
EXAMPLE = (
    np.arange(1, 8, dtype=np.int32),
    np.array([TAGS.index(tag) for tag in "NT NR NR P NR AD VV".split()], np.int32),
    np.array([2, 2, 6, 4, 6, 6, -1], np.int32),
)


def cut(kind, write, clause=EXAMPLE, usable=None):
    size = len(clause[0])
    usable = np.ones((size, size + 1), bool) if usable is None else usable
    found = kinds.extract_fragments(kind, parsed(*clause), usable, np.empty(1, fragments.FRAGMENT))
    return described(found, write)


def described(found, write):
    return [
        (write(each["path"][: each["size"]].tolist(), WORDS), (each["start"], each["end"]))
        for each in found
    ]


def random_clause(seed, size):
    rng = random.Random(seed)
    heads = [0] * size

    def grow(start, end, above):
        while start < end:
            stop = end if above == -1 else rng.randint(start + 1, end)
            head = rng.randrange(start, stop)
            heads[head] = above
            grow(start, head, head)
            grow(head + 1, stop, head)
            start = stop

    grow(0, size, -1)
    tags = [TAGS.index(tag) for tag in rng.choices("NN VV P LC DEG AD".split(), k=size)]
    clause = [np.array(each, np.int32) for each in (range(1, size + 1), tags, heads)]
    return clause, Definitions(WORDS[1:], *clause[1:])


def whole_families(clause=EXAMPLE):
    room = np.empty(1000, fragments.FRAGMENT)
    return described(room[: cut_families(parsed(*clause), room)], fragments.dependency_text)


def of_the_root(found):
    return sorted(text for text, (_, end) in found if end == 7)


def generalised(subtrees, first):
    rest = ["(成功) 举行", "(X{0}:AD) 举行", "(成功) X{0}:VV", "(X{0}:AD) X{1}:VV"]
    return [f"{own} {each.format(first, first + 1)}".strip() for own in subtrees for each in rest]


def test_the_papers_verb_gives_exactly_eight_rules():
    eight = generalised(["[X1:世界杯] [X2:在]", "[X1:NR] [X2:P]"], 3)
    assert of_the_root(whole_families()) == sorted(eight)


def test_partial_rules_add_those_of_the_nearest_dependents():
    whole = generalised(["[X1:世界杯] [X2:在]", "[X1:NR] [X2:P]"], 3)
    without_the_subject = generalised(["[X1:在]", "[X1:P]"], 2)
    adverb_alone = generalised([""], 1)[1:]  # the first is a phrase
    found = cut(kinds.FAMILIES, fragments.dependency_text)
    assert of_the_root(found) == sorted(whole + without_the_subject + adverb_alone)


@pytest.mark.parametrize("seed", range(20))
def test_families(seed):
    clause, defined = random_clause(seed, 7)
    expected = {each[:2] for head in range(7) for each in defined.families(head)}
    assert sorted(whole_families(clause)) == sorted(expected)


@pytest.mark.parametrize("seed", range(20))
def test_trees_have_up_to_seven_leaves_and_sequences_five(seed):
    clause, defined = random_clause(seed, 9)
    usable = np.random.default_rng(seed).random((9, 10)) < (0.8 if seed % 2 else 1)
    expected = []
    for roots in [*zip(range(len(defined.nodes))), *defined.sequences()]:
        if any(pair in defined.children.values() for pair in itertools.pairwise(roots)):
            continue
        for fragment, leaves in defined.trees(roots):
            touching = any(None not in pair for pair in itertools.pairwise(leaves))
            fits = len(leaves) <= 7 if len(roots) == 1 else len(leaves) <= 5 and not touching
            spans = [fragment.span, *(defined.nodes[node][:2] for node in fragment.variables)]
            if fits and len(spans) <= 4 and all(usable[span] for span in spans):
                expected.append(fragment[:2])
    assert sorted(cut(kinds.TREES, fragments.tree_text, clause, usable)) == sorted(expected)


@pytest.mark.parametrize("seed", range(20))
def test_treelets_are_all_connected_subgraphs_of_up_to_four_words(seed):
    clause, defined = random_clause(seed, 5 + seed % 2)
    expected = [each[:2] for each, _ in defined.treelets()]
    assert sorted(cut(kinds.TREELETS, fragments.treelet_text, clause)) == sorted(expected)


def test_short_treelets_are_connected_and_name_their_gaps():
    room = np.empty(1000, fragments.FRAGMENT)
    found = {
        fragments.treelet_text(each["path"][: each["size"]].tolist(), WORDS, 2)
        for each in room[: cut_short_treelets(parsed(*EXAMPLE), room)]
    }
    assert {"X1:PP→3 X2:… 举行", "X1:… X2:PP→4 X3:… X4:VV", "在→2 X1:NR→4 X2:… 举行"} <= found
    assert not any(
        "在" in text and "举行" in text and "南非" not in text and ":NR" not in text
        for text in found
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_wide_beam_finds_every_place_for_the_dependents(seed):
    rng = random.Random(seed)
    heads = np.array(rng.choice(all_trees(5)), np.int32)
    clause = np.arange(1, 6, dtype=np.int32), np.zeros(5, np.int32), heads
    defined = Definitions(WORDS[1:], *clause[1:])
    nodes = rng.choice([own for each, own in defined.treelets() if each.span == (0, 5)])
    order = rng.choice([*filter(defined.is_cohesive, itertools.permutations(nodes))])
    own = []
    for node in order:
        own += [
            *rng.choice([[], [fragments.GAP]] if own else [[]]),
            *[(5, node)] * rng.choice([1, 2]),
        ]
    dependents = [word for word in range(5) if word not in nodes and heads[word] in nodes]
    odds = np.triu(np.random.default_rng(seed).normal(size=(5, 5)), 1).astype(np.float32)
    for first, second in itertools.combinations(range(5), 2):
        odds[first, second] *= any({first, second} <= {*defined.family(n)} for n in range(5))

    attacher = placement.new_attacher(parsed(*clause), odds, 200)
    parts = [(item, -1) if item == fragments.GAP else item for item in own]
    parts += [(placement.ATTACHED, word) for word in dependents]
    attacher.parts[: len(parts)] = [(*part, 0, 0, 0) for part in parts]
    count = placement.best_orders(attacher, len(own), len(parts))
    found = {
        tuple(parts[n][1] for n in numbers[: len(parts)] if parts[n][1] >= 0): total
        for numbers, total in attacher.orders[len(parts) & 1][:count].tolist()
    }
    expected = {
        tuple(node for _, node in filled): swapped_odds(odds, filled)
        for filled in defined.placements(own, dependents)
    }
    assert (count, found) == (len(expected), pytest.approx(expected, abs=1e-5))
    assert list(found.values()) == sorted(found.values(), reverse=True)
