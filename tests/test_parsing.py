"""Trees: Eisner's algorithm and forests against enumeration, the parser, and users' own trees."""

import itertools
import random
from functools import cache, partial

import numpy as np
import pytest
import torch

import toy
from tiaoxu import InputError, RequestError
from tiaoxu.cli.parse import as_penn
from tiaoxu.model.manifest import TextSettings
from tiaoxu.syntax import eisner, forest, parser
from tiaoxu.syntax.io import read_tree, read_trees
from tiaoxu.syntax.labels import TAGS
from tiaoxu.syntax.trees import ROOT, Tree, over_tokens
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.training.models.networks.parser import Scorer, train_parser
from tiaoxu.util.arrays import frozen

PENN = "( (IP (NP-SBJ (NR 布什)) (VP (PP (P 与) (NP (NR 沙龙))) (VP (VV 举行) (AS 了) (NP (NN 会谈)))) (PU 。)) )"
ROWS = [
    ("布什", "PROPN", 4, "nsubj"),
    ("与", "ADP", 3, "case"),
    ("沙龙", "PROPN", 4, "obl"),
    ("举行", "VERB", 0, "root"),
    ("了", "AUX", 4, "aux"),
    ("会谈", "NOUN", 4, "obj"),
    ("。", "PUNCT", 4, "punct"),
]
TEXT = "布什与沙龙举行了会谈。"


def conllu(rows):
    return "".join(
        f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (word, tag, head, relation) in enumerate(rows, 1)
    )


CONLL = f"# text = {TEXT}\n{conllu(ROWS)}"


def bare(heads):
    return Tree(["词"] * len(heads), [0] * len(heads), list(heads), ["dep"] * len(heads))


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads)]
    return not any(a < c < b < d for (a, b), (c, d) in itertools.product(arcs, arcs))


@cache
def all_trees(size):
    candidates = itertools.product(range(ROOT, size), repeat=size)
    return [
        h
        for h in candidates
        if h.count(ROOT) == 1 and -1 not in bare(h).depths() and is_projective(h)
    ]


def score_of(scores, heads):
    return sum(scores[word, word if head == ROOT else head] for word, head in enumerate(heads))


def brackets(tags, heads):
    return set(
        forest.project(tags, np.array(heads, np.int32))
        .forest.nodes[["start", "end", "label"]]
        .tolist()
    )


@pytest.mark.parametrize("seed", range(10))
def test_k_best_and_losses_equal_enumeration(seed):
    size = 1 + seed % 5
    scores = np.random.default_rng(seed).normal(size=(size, size))
    expected = sorted(all_trees(size), key=lambda heads: -score_of(scores, heads))
    heads, totals = eisner.best_trees(scores, 40)
    assert list(map(tuple, heads.tolist())) == expected[:40]
    assert totals == pytest.approx([score_of(scores, each) for each in expected[:40]])
    losses = eisner.item_gaps(scores)[eisner.ARC]
    for word, head in itertools.permutations(range(size), 2):
        best = next(each for each in expected if each[word] == head)
        assert losses[head, word] == pytest.approx(totals[0] - score_of(scores, best), abs=1e-9)


@pytest.mark.parametrize("threshold", [0.0, 1.0, np.inf])
@pytest.mark.parametrize("seed", range(8))
def test_a_forest_has_the_constituents_of_the_trees_within_its_threshold(seed, threshold):
    rng = np.random.default_rng(seed)
    scores = 2 * rng.normal(size=(5, 5))
    tags = rng.choice([TAGS.index(tag) for tag in "NN VV P LC DEG VC PS".split()], 5).astype(
        np.int32
    )
    totals = {heads: score_of(scores, heads) for heads in all_trees(5)}
    expected = {}
    for heads in sorted(totals, key=totals.get):
        if (loss := max(totals.values()) - totals[heads]) <= threshold:
            expected |= dict.fromkeys(brackets(tags, heads), loss)
    nodes = forest.pack(tags, scores, threshold).nodes.tolist()
    assert {node[:3]: node[3] for node in nodes} == pytest.approx(expected, abs=1e-5)


def test_the_parser_kernel_matches_torch():
    torch.manual_seed(0)
    scorer, features = (
        Scorer(torch.randn(40, 96), 30, 3).eval(),
        torch.randint(1, 40, (1, 15, 7)),
    )
    scorer.neighbours[:20] = 0
    features[..., 1:] %= 20  # only words have neighbours
    scorer.root.data.normal_()
    scorer.distances.data.normal_()
    tags, arcs, _ = scorer(features, features[..., 0] * 0)
    found = parser.analyse(
        parser.Network(*map(frozen, scorer.export())), frozen(features[0], np.int32)
    )
    assert found.tags.tolist() == tags[0].argmax(1).tolist()
    assert found.scores == pytest.approx(arcs[0].log_softmax(1).detach().numpy(), abs=1e-3)


def test_a_parser_learns_its_treebank(tmp_path):
    tree, words = read_tree(CONLL), ["", *(row[0] for row in ROWS)]
    train_parser([tree] * 8, TextSettings(), np.arange(1, 8), words, tmp_path / "parser.npz", 40)
    assert parser.Parser(tmp_path / "parser.npz").trees(tree.words)[0][1][2:] == tree[2:]


@pytest.mark.parametrize(
    "written",
    [
        PENN,
        PENN.replace("(NP (NN 会谈))", "(WHNP 会谈)"),
        PENN.replace("(NP ", "(WHNP-1 "),
        CONLL,
        CONLL.replace("\t", " "),
        "\ufeff" + CONLL.replace("\n", "\r\n"),
    ],
)
def test_both_forms_come_to_our_labels_and_binarisation(written):
    tree = over_tokens(read_tree(written), TEXT, tokenize(TEXT, "medium"))
    assert as_penn([tree]) == (
        "(ROOT (VP (VP (NR 布什) (VP (PP (P 与) (NR 沙龙)) (VP (VP (VV 举行) (AS 了)) (NN 会谈)))) (PS 。)))"
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_tree_over_any_words_becomes_a_projective_one_over_our_tokens(seed):
    rng, text = random.Random(seed), "他在2019年 用Python 3写了（很长的）中华人民共和国宪法。"
    letters = text.replace(" ", "")
    cuts = [0, *sorted(rng.sample(range(1, len(letters)), rng.randint(0, 15))), len(letters)]
    order = rng.sample(range(len(cuts) - 1), len(cuts) - 1)
    heads = {word: rng.choice(order[:n]) if n else ROOT for n, word in enumerate(order)}
    tree = bare([heads[word] for word in sorted(heads)])._replace(
        words=[letters[a:b] for a, b in itertools.pairwise(cuts)]
    )
    ours = over_tokens(tree, text, tokenize(text, "medium"))
    for each in (ours, ours.part(2, 9)):
        assert (each.heads.count(ROOT), min(each.depths()), is_projective(each.heads)) == (
            1,
            0,
            True,
        )


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (PENN[:-1], "bracket at offset 0 is never closed"),
        (PENN + ")", r"'\)' at offset 94 is outside"),
        (PENN.replace("(PP", "(QQ"), "unknown phrase label 'QQ' at offset 27"),
        (PENN.replace("AS", "ZZ"), "unknown part of speech 'ZZ' at offset 63"),
        (PENN.replace("(P 与)", "与"), "needs a bracket and a tag, at offset 27"),
        (PENN.replace("沙龙", "沙发"), "word 3 is '沙发', where the text has '沙龙'"),
        (PENN.replace("(PU 。)", ""), "ends before the text's '。'"),
        ("(NP " * 257 + "(NN 好)" + ")" * 257, "limit of 256 nested"),
        ("(NP " + "(NN 好)" * 301 + ")", "limit of 300 words"),
        ("()", "no words"),
        ("", "0 words from line 1 on have head 0"),
        (CONLL.replace("ADP", "ADPP"), "line 3: unknown part of speech 'ADPP'"),
        (CONLL.replace("3\tcase", "9\tcase"), "line 3: there is no word 9"),
        (CONLL.replace("3\tcase", "x\tcase"), "line 3: the head must be"),
        (CONLL.replace("4\tobl", "2\tobl"), "line 3: its heads lead into a cycle"),
        (CONLL.replace("\tcase", ""), "line 3 has 9 columns"),
        (CONLL * 2, "line 10 should be word 8"),
    ],
)
def test_a_bad_tree_is_refused_with_its_place(bundled, tree, message):
    with pytest.raises(RequestError, match=f"^tree: .*{message}"):
        bundled.translate(TEXT, tree=tree)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT * 2, {}, "one sentence, not 2"),
        (TEXT, {"decoder": "joint"}, "the decoders tree"),
        (TEXT, {"parses": 2}, "parses"),
    ],
)
def test_a_tree_is_refused_where_it_would_be_ignored(bundled, text, options, message):
    with pytest.raises(RequestError, match=message):
        bundled.translate(text, tree=PENN, **options)


def test_files_of_trees(tmp_path):
    (path := tmp_path / "trees").write_text(
        f"{CONLL}\n\n{PENN}\n{PENN.replace(' (VP', chr(10) + ' (VP')}\n{CONLL}", "utf-8"
    )
    assert [tree.heads for tree in read_trees(path, "utf-8")] == [[3, 2, 3, -1, 3, 3, 3]] * 4
    path.write_text(f"{PENN}\n\n{PENN[:-1]}", "utf-8")
    with pytest.raises(InputError, match=r"trees, the tree at line 3: .*never closed"):
        read_trees(path, "utf-8")


def test_the_command_prints_trees_that_can_be_read_back(small):
    parse = partial(toy.command, "parse", "--model", toy.FROZEN)
    text = "他从伦敦买了书(旧的)，学生很高兴。"
    penn = parse(text, "--parses", 3)[1].splitlines()
    table = parse("--format", "conllu", stdin=text.encode())[1]
    sentence = read_tree(table)
    assert len(penn) == 3
    assert "(PP (P 从) (NR 伦敦))" in penn[0]
    assert sentence.relations[0] == "nsubj"
    assert sentence.words[sentence.heads[0]] == "买"
    for tree in (penn[0], table):
        assert "London" in small.translate(text, tree=tree)
    assert "PP[1,3] -> P[1,2] NP[2,3] ||| 0.000" in parse(text, "--format", "forest")[1]
