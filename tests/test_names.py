"""Foreign names: those with a gloss, those that the segmenter cuts up, and learning to spell."""

import math
import random
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import toy
from tiaoxu import Translator
from tiaoxu.engine.spelling import load_speller
from tiaoxu.text.speller import SPELLING
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.training import pipeline
from tiaoxu.training.models import spelling

SOUNDS = dict(
    zip(
        "巴贝波达德杜法菲戈卡科库拉莱洛卢玛米莫纳尼诺佩萨塞索塔托瓦维",
        "ba be bo da de dou fa phi go ca co cou la lay lo lou ma mi mo na ni no pe sa se so ta to "
        "va vi".split(),
        strict=True,
    )
)


def made_up_names(count, seed):
    rng = random.Random(seed)
    names = sorted({"".join(rng.choices(list(SOUNDS), k=rng.randint(3, 5))) for _ in range(count)})
    return [(name, "".join(map(SOUNDS.get, name))) for name in names]


@pytest.mark.parametrize(
    ("text", "literals"),
    [
        ("发言人约翰·格兰特 (John Grant) 说", ["John Grant"]),
        ("没有人比博贝克（Bobek）高", ["Bobek"]),
        ("赫克拉(Hekla)和萨菲尔-辛普森（Saffir-Simpson）", ["Hekla", "Saffir-Simpson"]),
        ("穆勒（Müller）", ["Müller"]),
    ],
)
def test_a_name_and_its_gloss_are_one_token(text, literals):
    tokens = tokenize(text, "medium")
    assert [token.literal for token in tokens if token.literal] == literals
    assert "(" not in [token.word for token in tokens]
    assert all(each in [token.word for token in tokens] for each in "比和" if each in text)


@pytest.mark.parametrize(
    "text",
    [
        "洞里萨湖（Tonle Sap）",  # the gloss lacks the lake
        "汤姆（Manager）",
        "纳斯达克（NDAQ）",
        "亚历山大大帝·马克（Mark）",  # only part of the name
        "马克（Mark_1）",
        "马克（Mark",
    ],
)
def test_other_brackets_stay(text):
    assert "(" in [token.word for token in tokenize(text, "medium")]


def test_tags_and_terms_keep_a_name_apart_from_its_gloss(small):
    assert "</b> (Nadal)" in small.translate("我喜欢<b>纳达尔</b>（Nadal）。", format="html")
    assert "Rafa (Nadal)" in small.translate("我喜欢纳达尔（Nadal）。", glossary={"纳达尔": "Rafa"})
    assert "(" not in small.translate("我喜欢纳达尔（Nadal）。")


def test_a_gloss_that_the_rules_would_repeat_is_written_once(small):
    assert small.translate("我喜欢伦敦和苹果（Apples）。").lower().count("apples") == 1
    assert " (Cars)" in small.translate("我喜欢苹果（Cars）。")


def test_the_posteriors_of_units_are_those_of_all_the_ways_to_cut_a_name():
    chances = np.random.default_rng(0).random((3, 8, 5, 2))
    expected = np.zeros_like(chances)
    for cuts in combinations(range(1, 8), 2):
        path = [(n, a, b - a - 1) for n, (a, b) in enumerate(pairwise([0, *cuts, 8]))]
        if all(extra < 5 for *_, extra in path):
            for unit in path:
                expected[unit] += math.prod(chances[each] for each in path)
    assert spelling._posteriors(chances) == pytest.approx(expected / expected[0].sum(axis=(0, 1)))


def test_it_learns_to_spell_names_that_it_never_saw(tmp_path):
    listed = made_up_names(3000, seed=0)
    spelling.learn_spelling(
        [*listed, *(("卡" + zh, "ka" + en) for zh, en in listed[::100])], tmp_path
    )
    speller = load_speller(tmp_path / SPELLING, english={"kalouto"})
    for chinese, english in set(made_up_names(50, seed=1)) - set(listed):
        assert speller.spell(chinese).english == english.capitalize()
    assert speller.spell("卡卢托").english == "Kalouto"
    assert not speller.can_spell("卡卢鬻")
    short = sum(10 ** speller.spell("".join(each)).log10 for each in product(SOUNDS, repeat=2))
    assert 0 < short < 0.5  # as chances, and no listed name is as short


def test_training_learns_from_a_dictionary_of_names_and_adapting_keeps_that(tmp_path):
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(200, seed=1))
    listed = [(chinese, english.capitalize()) for chinese, english in made_up_names(3000, seed=0)]
    names = toy.write_pairs(tmp_path / "names.tsv", listed)
    pipeline.train(toy.plain(corpus, dictionaries=[names], megabytes=5), tmp_path / "base")
    pipeline.train(toy.plain(corpus, base=tmp_path / "base"), tmp_path / "adapted")
    for model in ("base", "adapted"):
        english = Translator(tmp_path / model).translate("菲佩莱杜诺戈喜欢苹果。")
        assert english.startswith("Phipelaydounogo like")


@pytest.mark.parametrize("quality", ["best", "fast"])
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("他住在威洛比。", "Willoughby"),
        ("他们在科科达机场降落。", "Kokoda"),
        ("记者马丽华报道。", "Ma Lihua"),
        ("杜特尔特比莱斯特高。", " than Leicester"),
        ("克里斯安德森是作家。", "Chris Anderson"),
    ],
)
def test_a_name_is_spelt_whole_and_takes_no_other_word(bundled, text, wanted, quality):
    assert wanted in bundled.translate(text, quality=quality)


def test_a_name_does_not_run_across_a_tag(bundled):
    (sentence,) = bundled.explain("他住在<b>威洛</b>比。", format="html")["sentences"]
    assert "威洛" in [token["text"] for token in sentence["tokens"]]


def test_an_identifier_in_brackets_is_no_emoticon(small):
    assert " (max_len)" in small.translate("我喜欢北京（max_len）。")
    assert "（T_T）" in small.translate("我喜欢北京（T_T）")
