import math
import re

import pytest

import toy
from tiaoxu import Translator
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import write_arpa
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.training import mixing, pipeline
from tiaoxu.training.models import ngrams
from tiaoxu.training.recipe import Recipe

ODD = ("司机 喜欢杂志！真的。", "Drivers & magazines: a love story.")


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted")
    corpus = toy.write_pairs(folder / "base.tsv", toy.pairs(900, seed=1))
    pipeline.train(toy.plain(corpus, megabytes=1), folder / "base")
    own = [
        (zh, en.replace("computers", "workstations"))
        for zh, en in toy.pairs(300, seed=2)
        if "伦敦" not in zh
    ]
    own += [
        (zh.replace("汽车", "斑马"), en.replace("cars", "zebras")) for zh, en in own if "汽车" in zh
    ]
    memory = toy.write_pairs(folder / "own.tsv", [*own, ODD])
    assert toy.command("train", memory, "--base", folder / "base", "-o", folder / "model")[0] == 0
    return Translator(folder / "model")


@pytest.fixture(scope="module")
def workstations(tmp_path_factory):
    pairs = [(zh, en.replace("computers", "workstations")) for zh, en in toy.pairs(150, seed=2)]
    return toy.write_pairs(tmp_path_factory.mktemp("own") / "own.tsv", pairs)


@pytest.fixture(scope="module")
def adapted_whole(workstations):
    folder = workstations.with_name("model")
    pipeline.train(Recipe(corpora=[workstations], base=toy.FROZEN), folder)
    return Translator(folder)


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


def test_the_bundled_model_learns_a_teams_term_and_keeps_its_own(tmp_path, bundled, workstations):
    assert toy.command("train", workstations, "--base", "bundled", "-o", tmp_path / "model")[0] == 0
    translator = Translator(tmp_path / "model")
    unseen = "政府购买电脑。"
    assert "workstations" not in bundled.translate(unseen)
    assert re.search("government.*workstations", translator.translate(unseen))


def test_every_system_of_a_base_can_be_kept(adapted_whole, choice):
    assert "workstations" in adapted_whole.translate("医生喜欢电脑。", **choice)


def test_pairs_with_no_new_word_can_be_added(tmp_path):
    corpus = toy.write_pairs(tmp_path / "own.tsv", [("我喜欢书。", "I love books.")])
    recipe = toy.plain(corpus, base=toy.FROZEN)
    pipeline.train(recipe, tmp_path / "model")
    assert Translator(tmp_path / "model").translate("我喜欢书。") == "I love books."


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
