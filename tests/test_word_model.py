"""The word model through training and adaptation, which need 100,000 tokens to make one."""

import random

import pytest

import toy
from tiaoxu import Translator
from tiaoxu.features.lexical import WORD_MODEL
from tiaoxu.training import pipeline


def pairs(count, seed, senses):
    """What 看 means hangs on a later word, which a number keeps out of any short phrase."""
    rng = random.Random(seed)
    found = []
    for chinese, english in toy.pairs(count, seed):
        thing, verb = rng.choice(list(senses.items()))
        number = rng.randint(2, 900)
        found.append(
            (
                f"看{number}{thing}，{chinese}",
                f"{verb} {number} {toy.THINGS[thing]}, t{english[1:]}",
            )
        )
    return found


def train(folder, senses, **options):
    corpus = toy.write_pairs(folder / "pairs.tsv", pairs(9000, 1, senses))
    pipeline.train(toy.plain(corpus, **options), folder / "model")
    return folder / "model"


def preference(model, thing):
    """By how much the word model prefers "read" to "watch" before a thing."""
    translator = Translator(model)

    def gain(verb):
        expected = f"{verb} 5 {toy.THINGS[thing]}"
        (sentence,) = translator.explain(f"看5{thing}", expected=expected)["sentences"]
        return sentence["expected"]["candidate"]["features"]["word_choice"]["value"]

    return gain("read") - gain("watch")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return train(tmp_path_factory.mktemp("base"), {"杂志": "Read", "汽车": "Watch"}, megabytes=5)


def test_a_small_corpus_gets_no_word_model(toy_model):
    assert not (toy_model / WORD_MODEL).exists()


def test_it_learns_a_sense_from_context(base):
    assert preference(base, "杂志") > 0 > preference(base, "汽车")


def test_adaptation_moves_it_towards_the_teams_senses(tmp_path, base):
    adapted = train(tmp_path, {"杂志": "Watch", "汽车": "Read"}, base=base)
    assert preference(adapted, "杂志") < preference(base, "杂志")
    assert preference(adapted, "汽车") > preference(base, "汽车")
