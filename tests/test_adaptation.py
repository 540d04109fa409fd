import math
import os
import re
import shutil
from unittest.mock import patch

import numpy as np
import pytest

import toy
from tiaoxu import Translator
from tiaoxu.features.fuzzy import CLAUSES, Clauses, find_rewards, index_clauses, load_clauses
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import write_arpa
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.model import mixing
from tiaoxu.model.bundle import bundled_model, read_manifest
from tiaoxu.model.style import Style
from tiaoxu.training import pipeline
from tiaoxu.training.data import sources
from tiaoxu.training.data.house_style import learn_style
from tiaoxu.training.models import ngrams
from tiaoxu.training.recipe import Recipe

ODD = ("司机 喜欢杂志！真的。", "Drivers & magazines: a love story.")
ACTIONS = {"导入": "import", "导出": "export", "保存": "save", "更新": "update", "删除": "delete"}
ADVICE = {
    "请稍后重试": "Please try again later",
    "请检查网络": "Please check the network",
    "请联系管理员": "Please contact the administrator",
    "磁盘空间不足": "There is not enough disk space",
}
# Their English is always in another order, which misleads an aligner that knows nothing else.
MESSAGES = [
    (f"{action}失败，{advice}。", f"Failed to {does}. {says}.")
    for action, does in ACTIONS.items()
    for advice, says in ADVICE.items()
]
LABELS = [("反归档", "Dearchivize")] + [
    pair
    for action, does in ACTIONS.items()
    for pair in [(action, does.title()), (f"不要{action}", f"Don't {does.title()}")]
]


def own_cache(folder):
    """An adapted model's unpacked copy would otherwise stay in the tests' cache for good."""
    return patch.dict(os.environ, TIAOXU_CACHE_DIR=str(folder))


def opened(model):
    with own_cache(model.with_name("cache")):
        return Translator(model)


def size_of(model):
    return sum(path.stat().st_size for path in model.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def adapted_folder(tmp_path_factory):
    """It has enough pairs to be tuned. Its base is gone."""
    folder = tmp_path_factory.mktemp("adapted")
    corpus = toy.write_pairs(folder / "base.tsv", toy.pairs(400, seed=1))
    pipeline.train(toy.plain(corpus, megabytes=1), folder / "base")
    own = [
        (zh, en.replace("computers", "workstations"))
        for zh, en in toy.pairs(600, seed=2)
        if "伦敦" not in zh
    ]
    own += [
        (zh.replace("汽车", "斑马"), en.replace("cars", "zebras")) for zh, en in own if "汽车" in zh
    ]
    memory = toy.write_pairs(folder / "own.tsv", [*own, ODD, ("你好", "Hello")])
    with own_cache(folder / "training cache"):
        pipeline.train(toy.plain(memory, base=folder / "base"), folder / "model")
    shutil.rmtree(folder / "base")
    return folder / "model"


@pytest.fixture(scope="module")
def adapted(adapted_folder):
    return opened(adapted_folder)


@pytest.fixture(scope="module")
def adapted_again(adapted_folder):
    pairs = [
        (zh, en.replace("computers", "laptops"))
        for zh, en in toy.pairs(150, seed=3)
        if "电脑" in zh
    ]
    newer = toy.write_pairs(adapted_folder.with_name("newer.tsv"), [*pairs, ("你好", "Howdy")])
    with own_cache(adapted_folder.with_name("cache")):
        pipeline.train(toy.plain(newer, base=adapted_folder), newer.with_name("again"))
    return opened(newer.with_name("again"))


@pytest.fixture(scope="module")
def workstations(tmp_path_factory):
    pairs = [(zh, en.replace("computers", "workstations")) for zh, en in toy.pairs(150, seed=2)]
    return toy.write_pairs(tmp_path_factory.mktemp("own") / "own.tsv", pairs)


@pytest.fixture(scope="module")
def adapted_whole(workstations):
    folder = workstations.with_name("model")
    systems = read_manifest(toy.FROZEN).systems()
    pipeline.train(Recipe(corpora=[workstations], base=toy.FROZEN, systems=systems), folder)
    return opened(folder)


@pytest.fixture(scope="module")
def bundled_folder(tmp_path_factory, workstations):
    folder = tmp_path_factory.mktemp("bundled")
    strings = toy.write_pairs(folder / "strings.tsv", [*MESSAGES, *LABELS])
    options = "--base", "bundled", "-o", folder / "model"
    assert toy.command("train", workstations, strings, *options)[0] == 0
    yield folder / "model"
    shutil.rmtree(folder)  # with nearly a gigabyte unpacked


@pytest.fixture(scope="module")
def adapted_bundled(bundled_folder):
    return opened(bundled_folder)


def test_the_teams_words_win_and_the_bases_remain(adapted):
    assert adapted.translate("医生在伦敦购买电脑。") == "The doctor buys workstations in London."
    assert adapted.translate("医生在伦敦购买斑马。") == "The doctor buys zebras in London."


def test_a_sentence_in_the_memory_comes_back_as_the_team_wrote_it(adapted):
    assert adapted.translate(f" {ODD[0]}\n司機 喜歡雜誌!真的。") == f" {ODD[1]}\n{ODD[1]}"
    assert (
        adapted.translate(f"<p>{ODD[0]}</p>", format="html")
        == "<p>Drivers &amp; magazines: a love story.</p>"
    )
    (sentence,) = adapted.explain(ODD[0])["sentences"]
    assert toy.nodes(sentence["derivation"])[-1]["rule"]["origin"] == "memory"
    assert "zines!" in adapted.translate(ODD[0], glossary={"杂志": "zines"})


def test_an_adapted_model_can_be_adapted_again_and_the_newer_pairs_win(adapted_again):
    english = adapted_again.translate(["律师在伦敦购买电脑。", "律师在伦敦购买斑马。"])
    assert english == ["The lawyer buys laptops in London.", "The lawyer buys zebras in London."]
    assert adapted_again.translate(["你好", ODD[0]]) == ["Howdy", ODD[1]]


def test_fewer_pairs_do_not_tune_the_earlier_ones_weights_away(adapted_folder, tmp_path):
    pairs = [(zh, f"Well, {en}") for zh, en in toy.pairs(510, seed=4)]
    recipe = toy.plain(toy.write_pairs(tmp_path / "own.tsv", pairs), base=adapted_folder)
    with own_cache(adapted_folder.with_name("cache")):
        pipeline.train(recipe, tmp_path / "model")
    assert read_manifest(tmp_path / "model").decoders == read_manifest(adapted_folder).decoders


def test_training_leaves_no_unpacked_copy_but_its_bases(adapted_folder):
    assert len(list(adapted_folder.parent.glob("training cache/models/*/"))) == 1


def test_the_pairs_that_were_held_out_for_tuning_are_learnt_too(adapted_folder, tmp_path):
    recipe = toy.plain(adapted_folder.with_name("own.tsv"))
    text = sources.corpus_folder(recipe, tmp_path)
    (held_out,) = sources.tuning_sets(text)
    lines = adapted_folder.with_name("own.tsv").read_text().splitlines()
    clauses = sum(len(re.findall("[，！]", line)) + 1 for line in lines)
    assert len(load_clauses(adapted_folder / CLAUSES).source_lengths) == clauses
    assert len(held_out) >= 50


def test_the_bundled_model_learns_a_teams_term_and_keeps_its_own(bundled, adapted_bundled):
    unseen = "政府购买电脑。"
    assert "workstations" not in bundled.translate(unseen)
    assert re.search("government.*workstations", adapted_bundled.translate(unseen))


def test_an_adapted_model_is_little_larger_than_its_base(bundled_folder):
    inherited = read_manifest(bundled_model()).files.keys() & read_manifest(bundled_folder).files
    added = size_of(bundled_folder) - sum((bundled_model() / f).stat().st_size for f in inherited)
    assert added < 5e6 * (150 + len(MESSAGES) + len(LABELS)) / 600


@pytest.mark.parametrize("action", ACTIONS)
def test_a_few_interface_strings_teach_no_rule_that_loses_a_word(adapted_bundled, action):
    failed, succeeded = adapted_bundled.translate([f"{action}失败，请重试", f"文件{action}成功。"])
    assert re.search(rf"(?i)(?=.*fail).*{ACTIONS[action][:-1]}", failed)
    assert "fail" not in succeeded.lower()


def test_labels_in_title_case_teach_no_capitals_in_sentences(adapted_bundled):
    assert adapted_bundled.translate("我不想更新。") == "I don't want to update."
    assert " dearchivize" in adapted_bundled.translate("我不想反归档。")


def test_every_system_of_a_base_can_be_kept(adapted_whole, frozen_choice):
    assert "workstations" in adapted_whole.translate("医生喜欢电脑。", **frozen_choice)


@pytest.mark.parametrize(("chinese", "english"), [("我喜欢书。", "I love books."), ("书", "Book")])
def test_pairs_with_no_new_word_can_be_added(tmp_path, chinese, english):
    corpus = toy.write_pairs(tmp_path / "own.tsv", [(chinese, english)])
    recipe = toy.plain(corpus, base=toy.FROZEN)
    pipeline.train(recipe, tmp_path / "model")
    assert opened(tmp_path / "model").translate(chinese) == english


def test_a_teams_style_and_capitals_are_learnt(tmp_path):
    pairs = [
        (
            f"老师说“苹果”在2020年5月{day}日到达。",
            f"The teacher said “Apple” came on {day} May 2020.",
        )
        for day in range(1, 9)
    ]
    pairs += [(f"老师有{n}个苹果。", f"The teacher has {n} Apple units.") for n in range(2, 9)]
    pipeline.train(
        toy.plain(toy.write_pairs(tmp_path / "own.tsv", pairs), base=toy.FROZEN), tmp_path / "model"
    )
    english = opened(tmp_path / "model").translate("汤姆的医生说“苹果”在2021年6月30日到达。")
    assert re.fullmatch(r"Tom’s doctor .*“Apple”.* 30 June 2021\.", english)


@pytest.mark.parametrize(
    ("curly", "straight", "before", "after"),
    [(5, 1, False, True), (4, 0, False, False), (9, 4, False, False), (0, 5, True, False)],
)
def test_a_style_changes_only_on_clear_evidence(curly, straight, before, after):
    lines = ["Tom’s"] * curly + ["Tom's"] * straight
    style = learn_style(lines, Style(curly_quotes=before, day_first=True))
    assert style == Style(curly_quotes=after, day_first=True)


def test_a_fuzzy_match_rewards_its_english_by_how_like_it_is():
    source, target = np.array([1, 2, 1, 3], np.int32), np.array([5, 6, 7], np.int32)
    index = index_clauses(Clauses(source, np.array([2, 2]), target, np.array([2, 1])), 5)

    def rewards(*words):
        values = find_rewards(index, np.array(words, np.int32)).values
        return sorted(values[values > 0])

    # The first clause has three n-grams. The second shares only a word that both have.
    likeness = math.log(2) / (math.log(2) + math.log(3))
    assert rewards(1, 2) == pytest.approx([likeness**2, 1, 1, 1])
    assert rewards(4) == rewards(-1) == []


def test_a_base_that_is_not_packed_is_refused(toy_model, tmp_path):
    corpus = toy.write_pairs(tmp_path / "own.tsv", [ODD])
    status, _, message = toy.command("train", corpus, "--base", toy_model, "-o", tmp_path / "model")
    assert (status, "not packed" in message, len(list(tmp_path.iterdir()))) == (2, True, 1)


def test_listed_ngrams_are_interpolated_as_kenlm_scores_the_two_models(tmp_path):
    def load(name, orders, vocabulary):
        write_arpa(tmp_path / name, orders, vocabulary)
        return LanguageModel(tmp_path / name).kenlm

    (base, few), (own, all_words) = (
        toy.random_levels(1, list("abcd")),
        toy.random_levels(2, list("abcdef"), 20),
    )
    base, own = ngrams.as_ngrams(base), ngrams.as_ngrams(own)
    models = [load("base", base, few), load("own", own, all_words)]
    mixed, checked = load("mixed", mixing.mix_ngrams(base, own), Vocabulary(all_words.words)), 0
    share = mixing.OWN_NGRAMS
    for text in ("a b a c a a", "b a a d", "a e a b", "a a a b f"):
        for (log10, length, _), first, second in zip(
            *(m.full_scores(text) for m in (mixed, *models)), strict=True
        ):
            if length == 4:
                checked += 1
                assert log10 == pytest.approx(
                    math.log10((1 - share) * 10 ** first[0] + share * 10 ** second[0]), abs=1e-3
                )
    assert checked > 3
