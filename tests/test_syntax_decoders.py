import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest

import toy
from test_fragments import EXAMPLE
from test_parsing import PENN, TEXT, all_trees, bare, conllu
from tiaoxu import Translator
from tiaoxu.decoders import base, dependency
from tiaoxu.engine.inputs import Constraints
from tiaoxu.engine.model import open_bundle
from tiaoxu.engine.system import System
from tiaoxu.engine.tokenized import input_token
from tiaoxu.grammar.table import build_trie
from tiaoxu.model.manifest import SystemName
from tiaoxu.options import SearchOptions
from tiaoxu.syntax import fragments
from tiaoxu.syntax.extraction.dependencies import cut_families
from tiaoxu.syntax.labels import TAGS
from tiaoxu.syntax.parsed import parsed
from tiaoxu.syntax.parser import Analysis, Parser
from tiaoxu.training import pipeline
from tiaoxu.training.recipe import Recipe
from tiaoxu.util.cancellation import Cancellation


def test_a_leaf_variable_matches_only_a_leaf():
    def matches(*clause):
        tree, room = parsed(*clause), np.empty(100, fragments.FRAGMENT)
        found = dependency.match(trie, tree, room[: cut_families(tree, room)], 32)[1]
        return np.count_nonzero(found["end_rule"])

    kinds = fragments.TAGGED_PHRASE, fragments.TAGGED_PHRASE, fragments.LEAF, fragments.HEAD
    path = np.array([kinds], np.int32) + [TAGS.index(tag) for tag in "NR P AD VV".split()]
    trie, (words, tags, heads) = build_trie(path.astype(np.int32))[0], EXAMPLE
    longer = (
        np.insert(words, 5, 6),
        np.insert(tags, 5, tags[5]),
        np.array([2, 2, 7, 4, 7, 6, 7, -1], np.int32),
    )
    assert (matches(words, tags, heads), matches(*longer)) == (1, 0)


STUDIES = "他在伦敦学习。"
STUDIES_TREES = [
    "(IP (NP (PN 他)) (VP (PP (P 在) (NP (NR 伦敦))) (VP (VV 学习))) (PU 。))",
    conllu(
        [
            ("他", "PRON", 4, "nsubj"),
            ("在", "ADP", 3, "case"),
            ("伦敦", "PROPN", 4, "obl"),
            ("学习", "VERB", 0, "root"),
            ("。", "PUNCT", 4, "punct"),
        ]
    ),
]


@pytest.mark.parametrize("tree", STUDIES_TREES, ids=["penn", "conllu"])
@pytest.mark.parametrize("decoder", ["tree", "forest", "dependency", "treelet"])
def test_a_callers_tree_fires_a_reordering_rule(small, decoder, tree):
    # No phrase holds a glossary's term, so only a syntactic rule can move it.
    options = {"decoder": decoder, "glossary": {"伦敦": "Londinium"}}
    (sentence,) = small.explain(STUDIES, tree=tree, **options)["sentences"]
    assert sentence["translation"] == "He studies on Londinium."
    moved = [
        node["rule"]
        for node in toy.nodes(sentence["derivation"])
        if re.search("studies.*Londinium", node["translation"])
    ]
    assert "fragment" in moved[-1]
    assert small.translate(STUDIES, tree=sentence["parse"], **options) == sentence["translation"]
    flat = "(NP (NN 他) (NN 在) (NN 伦敦) (NN 学习) (PU 。))"
    assert small.translate(STUDIES, tree=flat, **options) != sentence["translation"]


def test_a_tree_is_part_of_the_cache_key(bundled):
    cached, flat = Translator(), "(NP " + " ".join(f"(NN {letter})" for letter in TEXT) + ")"
    for tree in (PENN, flat):
        assert cached.explain(TEXT, tree=tree) == bundled.explain(TEXT, tree=tree)


@pytest.fixture(scope="module")
def bundle():
    return open_bundle(toy.FROZEN)


def system_with(bundle, decoder, analysis=None, threshold=0.0):
    """With no reranking, and no say for the parse's score."""
    weights = bundle.manifest.weights(SystemName("tree", "none")) | {"parse": 0, "word_sequence": 0}
    system = System(bundle, SystemName(decoder, "none"), weights)
    system.decoder.settings = system.settings.model_copy(update={"threshold": threshold})
    if analysis:
        system.decoder.parser = SimpleNamespace(analyse=lambda _: analysis)
    return system


def search(system, text, count, beam, parses=1, tree=None):
    inputs = [input_token(system, place, word) for place, word in enumerate(text.split())]
    options = SearchOptions(beam=beam, parses=parses)
    return system.search(inputs, options, Constraints(tree=tree), count, Cancellation())


@pytest.mark.parametrize(
    "text", ["他 在 北京 买 的 书 很 好 。", "把 桌子 上 的 文件 发 给 老师", "好"]
)
def test_a_forest_of_one_tree_equals_tree(bundle, text):
    tree, forest = (search(system_with(bundle, name), text, 10, 300) for name in ("tree", "forest"))
    assert forest.words.tolist() == tree.words.tolist()
    assert forest.scores == pytest.approx(tree.scores)


@pytest.mark.parametrize(
    "text", ["总统/NN 昨天/NT 访问/VV 伦敦/NR", "慢慢/AD 打开/VV 红色/VA 盒子/NN"]
)
def test_an_unpruned_forest_equals_the_best_over_all_its_trees(bundle, text):
    words, names = zip(*(each.split("/") for each in text.split()), strict=True)
    tags, scores = np.array([*map(TAGS.index, names)], np.int32), np.zeros((4, 4))
    packed = system_with(bundle, "forest", Analysis(tags, scores, scores), np.inf)
    single, best = system_with(bundle, "tree"), {}
    for heads in all_trees(4):
        found = search(single, " ".join(words), 30, 3000, tree=bare(heads)._replace(tags=tags))
        for score, english in zip(
            found.scores, np.split(found.words, found.first_word[1:-1]), strict=True
        ):
            best[english.tobytes()] = max(best.get(english.tobytes(), -np.inf), score)
    found = search(packed, " ".join(words), 30, 3000)
    assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:30], abs=1e-4)


def test_more_parses_never_score_worse(bundle):
    system, text = system_with(bundle, "tree"), "他 在 北京 买 的 关于 历史 的 书 很 好"
    scores = [search(system, text, 1, 300, parses=count).scores[0] for count in (1, 5, 30)]
    assert all(a <= b + 1e-6 for a, b in itertools.pairwise(scores))
    assert scores[0] < scores[-1]


def test_with_no_syntactic_rules_a_decoder_is_monotone_phrases(bundle):
    system, text = system_with(bundle, "tree"), "他 在 北京 买 的 书 很 好"
    trie = build_trie(np.empty((0, 1), np.int32))[0]
    system.decoder.rules = system.decoder.rules._replace(**trie._asdict())
    bare_tree = search(system, text, 5, 300)
    system.decoder = base.Decoder(bundle, system.name)
    assert search(system, text, 5, 300).words.tolist() == bare_tree.words.tolist()


def test_joint_needs_no_parser(monkeypatch):
    monkeypatch.delattr(Parser, "__init__")
    translator = Translator(toy.FROZEN)
    (sentence,) = translator.explain("老师在伦敦买了书。", decoder="joint")["sentences"]
    assert "(PP " in sentence["parse"]


def test_training_takes_the_users_own_trees(tmp_path):
    # The aligner takes no seed, and needs pairs without 在 to learn that it means "in".
    pairs = toy.pairs(300, seed=1)
    with_a_place = [pair for pair in pairs if "在" in pair[0] and "，" not in pair[0]]
    (tmp_path / "trees.txt").write_text(toy.odd_trees(with_a_place), "utf-8")
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", pairs)
    pipeline.train(
        Recipe(
            corpora=[corpus], systems=[SystemName("tree", "none")], trees=[tmp_path / "trees.txt"]
        ),
        tmp_path / "m",
    )
    bundle = open_bundle(tmp_path / "m")
    table = bundle.table("tree")
    sources = {
        fragments.tree_text(table.source_of(n)[0], bundle.source.words)
        for n in range(len(table.features))
    }
    assert "VP(PP(在 X1:QP) X2:VP)" in sources  # the parser would not take a city for a number
