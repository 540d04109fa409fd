import itertools
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import toy
from test_parsing import CONLL, PENN, TEXT, all_trees, bare
from tiaoxu import Translator
from tiaoxu.decoders import dependency, formalisms
from tiaoxu.grammar.table import build_trie
from tiaoxu.syntax import cutting, fragments
from tiaoxu.syntax.labels import TAGS
from tiaoxu.syntax.parser import Analysis
from tiaoxu.system import System
from tiaoxu.training import pipeline
from tiaoxu.training.recipe import Recipe
from tiaoxu.units import Manner

# The example of Xie, Mi and Liu: 2010年 FIFA 世界杯 在 南非 成功 举行
WORDS = ["", "2010年", "FIFA", "世界杯", "在", "南非", "成功", "举行"]
EXAMPLE = (
    np.arange(1, 8, dtype=np.int32),
    np.array([TAGS.index(tag) for tag in "NT NR NR P NR AD VV".split()], np.int32),
    np.array([2, 2, 6, 4, 6, 6, -1], np.int32),
)


def cut(kind, write, clause=EXAMPLE):
    found = cutting.cut(kind, cutting.parsed(*clause), np.empty(1, fragments.FRAGMENT))
    return [(write(each["path"][: each["size"]].tolist(), WORDS), each) for each in found]


def test_one_instance_gives_exactly_eight_dependency_rules():
    rules = [
        text
        for text, each in cut(cutting.DEPENDENCIES, fragments.dependency_text)
        if each["leaves"] == 4
    ]
    assert sorted(rules) == sorted(
        f"{subtrees} {rest}"
        for subtrees in ("[X1:世界杯] [X2:在]", "[X1:NP] [X2:PP]")
        for rest in ("(成功) 举行", "(X3:AD) 举行", "(成功) X3:VV", "(X3:AD) X4:VV")
    )


def test_a_leaf_variable_matches_only_a_leaf():
    general = dict(cut(cutting.DEPENDENCIES, fragments.dependency_text))[
        "[X1:NP] [X2:PP] (X3:AD) X4:VV"
    ]
    trie, (words, tags, heads) = build_trie(general["path"][None, :4])[0], EXAMPLE

    def matches(*clause):
        found = dependency.match(trie, cutting.DEPENDENCIES, *clause)[1]
        return np.count_nonzero(found["end_rule"])

    longer = (
        np.insert(words, 5, 6),
        np.insert(tags, 5, tags[5]),
        np.array([2, 2, 7, 4, 7, 6, 7, -1], np.int32),
    )
    assert (matches(words, tags, heads), matches(*longer)) == (1, 0)


def test_tree_fragments_are_minimal_composed_and_sequences():
    found = [text for text, _ in cut(cutting.TREES, fragments.tree_text)]
    assert all("X1" in text and text.count("X") <= 3 for text in found)
    assert {"VP(X1:PP X2:VP)", "VP(PP(在 X1:NP) VP(X2:ADVP 举行))", "X1:NP 在"} <= set(found)


def test_treelets_are_connected_and_leave_gaps():
    found = {text for text, _ in cut(cutting.TREELETS, fragments.treelet_text)}
    assert {"X1:PP→3 X2:… 举行", "X1:… X2:PP→4 X3:… X4:VV", "在→2 X1:NR→4 X2:… 举行"} <= found
    assert not any(
        "在" in text and "举行" in text and "南非" not in text and ":NR" not in text
        for text in found
    )


@pytest.mark.parametrize("tree", [PENN, CONLL])
@pytest.mark.parametrize("decoder", ["tree", "forest", "dependency", "treelet"])
def test_a_callers_tree_fires_a_reordering_rule(bundled, decoder, tree):
    text, tree = (each.replace("与", "在").replace("沙龙", "伦敦") for each in (TEXT, tree))
    options = {"decoder": decoder, "glossary": {"伦敦": "Londinium"}}
    (sentence,) = bundled.explain(text, tree=tree, **options)["sentences"]
    assert re.search(" held .*Londinium", sentence["translation"])
    assert any("fragment" in node["rule"] for node in toy.nodes(sentence["derivation"]))
    assert bundled.translate(text, tree=sentence["parse"], **options) == sentence["translation"]


def test_a_tree_is_part_of_the_cache_key(bundled):
    cached, flat = Translator(), "(NP " + " ".join(f"(NN {letter})" for letter in TEXT) + ")"
    for tree in (PENN, flat):
        assert cached.explain(TEXT, tree=tree) == bundled.explain(TEXT, tree=tree)


def system_with(bundled, decoder, analysis=None, threshold=0.0):
    """With no reranking, and no say for the parse's score."""
    weights = bundled.bundle.manifest.decoders["tree"].weights["none"] | {
        "parse": 0,
        "word_sequence": 0,
    }
    system = System(bundled.bundle, decoder, "none", weights)
    settings = system.settings.model_copy(update={"threshold": threshold})
    parser = SimpleNamespace(analyse=lambda _: analysis) if analysis else bundled.bundle.parser
    system.decoder = replace(system.decoder, settings=settings, parser=parser)
    return system


def search(system, text, count=1, beam=None, **manner):
    units = [system.token_unit(place, word) for place, word in enumerate(text.split())]
    return system.search(units, beam, count, Manner(**manner))


@pytest.mark.parametrize(
    "text", ["他 在 北京 买 的 书 很 好 。", "把 桌子 上 的 文件 发 给 老师", "好"]
)
def test_a_forest_of_one_tree_equals_tree(bundled, text):
    tree, forest = (
        search(system_with(bundled, name), text, 10, 300) for name in ("tree", "forest")
    )
    assert forest.words.tolist() == tree.words.tolist()
    assert forest.scores == pytest.approx(tree.scores)


@pytest.mark.parametrize(
    "text", ["总统/NN 昨天/NT 访问/VV 伦敦/NR", "慢慢/AD 打开/VV 红色/VA 盒子/NN"]
)
def test_an_unpruned_forest_equals_the_best_over_all_its_trees(bundled, text):
    words, names = zip(*(each.split("/") for each in text.split()), strict=True)
    tags, scores = np.array([*map(TAGS.index, names)], np.int32), np.zeros((4, 4))
    packed = system_with(bundled, "forest", Analysis(tags, scores, scores), np.inf)
    single, best = system_with(bundled, "tree"), {}
    for heads in all_trees(4):
        found = search(single, " ".join(words), 30, 3000, tree=bare(heads)._replace(tags=tags))
        for score, english in zip(
            found.scores, np.split(found.words, found.first_word[1:-1]), strict=True
        ):
            best[english.tobytes()] = max(best.get(english.tobytes(), -np.inf), score)
    found = search(packed, " ".join(words), 30, 3000)
    assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:30], abs=1e-4)


def test_more_parses_never_score_worse(bundled):
    system, text = system_with(bundled, "tree"), "他 在 北京 买 的 关于 历史 的 书 很 好"
    scores = [search(system, text, 1, 300, parses=count).scores[0] for count in (1, 5, 30)]
    assert all(a <= b + 1e-6 for a, b in itertools.pairwise(scores))
    assert scores[0] < scores[-1]


def test_with_no_syntactic_rules_a_decoder_is_monotone_phrases(bundled):
    system, text = system_with(bundled, "tree"), "他 在 北京 买 的 书 很 好"
    trie = build_trie(np.empty((0, 1), np.int32))[0]
    system.decoder = replace(system.decoder, rules=system.decoder.rules._replace(**trie._asdict()))
    bare_tree = search(system, text, 5, 300)
    system.decoder = formalisms.Phrases(system.decoder.trie, system.settings)
    assert search(system, text, 5, 300).words.tolist() == bare_tree.words.tolist()


def test_joint_needs_no_parser():
    translator = Translator(cache=False)
    (sentence,) = translator.explain(TEXT, decoder="joint")["sentences"]
    assert "parser" not in vars(translator.bundle)
    assert "(PP " in sentence["parse"]


def test_training_takes_the_users_own_trees(tmp_path):
    pairs = [pair for pair in toy.pairs(300, seed=1) if "在" in pair[0] and "，" not in pair[0]]
    lines = [
        f"(IP (CC {c[:2]}) (VP (PP (P 在) (OD {c[3:5]})) (VP (VV {c[5:7]}) (NN {c[7:9]}))) (PU 。))"
        for c, _ in pairs
    ]
    (tmp_path / "trees.txt").write_text("\n".join(lines), "utf-8")
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", pairs)
    pipeline.train(
        Recipe([corpus], choices=[("tree", "none")], trees=[tmp_path / "trees.txt"]), tmp_path / "m"
    )
    bundle = Translator(tmp_path / "m").bundle
    table = bundle.table("tree")
    sources = {
        fragments.tree_text(table.source_of(n)[0], bundle.source.words)
        for n in range(len(table.features))
    }
    assert "VP(PP(在 X1:QP) X2:VP)" in sources  # the parser would not take a city for a number
