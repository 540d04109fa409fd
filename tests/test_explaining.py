"""Confidence, drawings and "why not this?"."""

import itertools
import random
import re
from functools import partial
from xml.etree import ElementTree

import pytest

import toy
from moses_systems import ENGLISH
from test_hiero import imported
from tiaoxu import RequestError
from tiaoxu.engine.inputs import Constraints
from tiaoxu.engine.plan import Plan
from tiaoxu.engine.tokenized import input_token
from tiaoxu.explain.forced_decoding import ForcedDecoder
from tiaoxu.explain.intersection import Intersector
from tiaoxu.explain.target import Target
from tiaoxu.options import SearchOptions
from tiaoxu.util.cancellation import Cancellation

TEXT = "他说：“欧阳鬻鑫在伦敦买了12本书和3个云盒。”"


def answer(translator, text, expected, **options):
    return translator.explain(text, expected=expected, **options)["sentences"][0]["expected"]


@pytest.mark.parametrize("seed", range(8))
def test_what_can_be_reached_equals_brute_force(tmp_path, seed):
    (oracle, system), rng = imported(tmp_path, seed), random.Random(seed)
    source = rng.choices("甲乙丙丁", k=3)
    reachable = oracle.enumerate(source)
    system.beam = None
    inputs = [input_token(system, place, word) for place, word in enumerate(source)]
    plan = Plan(parts=inputs, count=1, constraints=Constraints(), start=0, end=len(source))
    short = [
        " ".join(words) for size in (1, 2, 3) for words in itertools.product(ENGLISH, repeat=size)
    ]
    for text in filter(None, [*short, *rng.sample(sorted(reachable), min(len(reachable), 60))]):
        target = Target(text, system.bundle.target)
        intersector = Intersector(system.bundle.target, [], target, Cancellation())
        result = ForcedDecoder(system, SearchOptions(), intersector).decode(plan)
        assert (result and result.found.scores[0]) == pytest.approx(reachable.get(text), abs=1e-4)


@pytest.mark.parametrize("text", [TEXT, "但是，<b>我们的<i>老师</i></b>不喜欢{name}的一个苹果"])
def test_alternatives_of_a_wide_beam_are_found_at_beam_one(small, frozen_choice, text):
    options = frozen_choice | {"glossary": {"云盒": "CloudBox"}}
    options |= {"format": "html"} if "<" in text else {}
    wide = small.translate(text, beam=2000, alternatives=30, **options)
    assert len(wide.alternatives) > 10
    for english in (wide, *wide.alternatives[::4]):
        found = answer(small, text, english, beam=1, **options)["candidate"]["translation"]
        assert found.lower().replace(" an ", " a ") == english.lower().replace(" an ", " a ")


def test_the_losses_add_up_to_the_gap(small):
    found = answer(small, "我喜欢北京的秋天。", "i LIKE beijing fall .")
    assert found["candidate"]["translation"] == "I like Beijing fall."
    assert sum(found["losses"].values()) == pytest.approx(found["behind"], abs=2e-3)
    assert found["behind"] > 0
    assert f"scores {found['behind']:.2f} less" in found["message"]


@pytest.mark.parametrize(
    ("text", "expected", "said"),
    [
        ("我喜欢北京的秋天。", "I like Beijing fall.", "for “fall” in place of “autumn”."),
        ("他昨天在伦敦工作。", "Yesterday he works in London.", "for moving “Yesterday”."),
        ("他昨天在伦敦工作。", "He in London work yesterday.", "“work” and leaving out “works”"),
        ("我喜欢苹果。", "I like apples", "That is the translation, but for the full stop"),
        ("他说：“我喜欢苹果。”", 'He said: "I like apples"', "but for the full stop"),
        ("我喜欢苹果。", "I like zebras", "full stop at the end. With that, no rule for this"),
        ("我喜欢苹果", "I like apples.", "writes the full stop."),
        ("我喜欢苹果。", "I don't like apples.", "writes “don't”."),
        ("我喜欢苹果。", "I like {name}.", "writes “{name}”."),
        ("我喜欢{name}。", "I like you.", "translates “{name}”."),
        ("我喜歡蘋果。", "I like zebras.", "translates “蘋果”."),
        ("我喜欢云盒。", "I like boxes.", "correction or glossary always gives 云盒 as “CloudBox”"),
    ],
)
def test_why_not_answers_in_the_users_words(small, text, expected, said):
    message = answer(small, text, expected, glossary={"云盒": "CloudBox"})["message"]
    assert said in message
    assert not re.search("[_⟦]", message)


def test_why_not_names_the_costliest_words_first(small):
    text = "他昨天在伦敦工作，我喜欢北京的秋天。"
    best = small.translate(text)
    cheap = best.replace("autumn", "fall")
    costly = best.replace("works", "worked")
    assert 0 < answer(small, text, cheap)["behind"] < answer(small, text, costly)["behind"]
    message = answer(small, text, cheap.replace("works", "worked"))["message"]
    assert message.endswith("“worked” in place of “works” and “fall” in place of “autumn”.")


def test_why_not_says_plainly_that_the_search_missed_it(small):
    text = "但是，我们的老师不喜欢他在伦敦买的一个苹果"
    wide = small.translate(text, beam=2000)
    found = answer(small, text, wide, beam=1)
    assert found["behind"] < 0
    assert "missed it" in found["message"]
    assert "beam" not in found["message"]


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        (
            "我喜欢苹果。",
            "I like zebras.",
            {"obstacle": "words", "missingWords": ["zebras"], "unreachedSpans": [[2, 3]]},
        ),
        (
            "我有12本书和3个苹果。",
            "I have 12 books and 4 apples.",
            {"obstacle": "words", "missingWords": ["4"]},
        ),
        ("我喜欢苹果。", ". apples like I", {"obstacle": "order"}),
        (
            "如果天气好，我们就去北京。",
            "We go to Beijing, if the weather is good.",
            {"obstacle": "clause split"},
        ),
    ],
)
def test_the_obstacle_is_named(small, text, expected, found):
    assert answer(small, text, expected).items() >= ({"reachable": False} | found).items()


def test_expected_is_for_one_explained_sentence_and_is_bounded(small):
    with pytest.raises(RequestError, match="one sentence, not 2"):
        answer(small, "好。好。", "Good.")
    with pytest.raises(RequestError, match="options of explain"):
        small.translate("好。", expected="Good.")
    with pytest.raises(RequestError, match="too many ways"):
        answer(small, "的" * 80, "the of " * 250)


def test_confidence_marks_guesses_and_trusts_the_glossary(small):
    translation = small.translate(TEXT, glossary={"云盒": "CloudBox"}, confidence=True)
    (sentence,) = small.explain(TEXT, glossary={"云盒": "CloudBox"})["sentences"]
    assert translation.confidence == [
        {key: sentence[key] for key in ("translation", "confidence", "words", "checks")}
    ]
    words = {word["text"]: word for word in sentence["words"]}
    assert all(translation[word["start"] : word["end"]] == text for text, word in words.items())
    assert (words["CloudBox"]["confidence"], words["London"]["doubtful"]) == (1, False)
    assert words["Ouyang Yuxin"]["doubtful"]
    assert small.translate(TEXT).confidence == []


def test_the_drawing_has_every_word_rule_and_link_as_text(bundled, choice):
    (sentence,) = bundled.explain("请看<script>\x01，老师在北京买的书。", svg=True, **choice)[
        "sentences"
    ]
    drawn = list(ElementTree.fromstring(sentence["svg"]).iter())
    assert {each.tag.rpartition("}")[2] for each in drawn} == {
        "svg",
        "g",
        "rect",
        "text",
        "path",
        "title",
    }
    links = [
        [int(e.get("data-token")), int(e.get("data-word"))]
        for e in drawn
        if e.get("class") == "link"
    ]
    assert links == sentence["alignment"]
    rules = {
        n
        for n, node in enumerate(toy.nodes(sentence["derivation"]))
        if node["rule"]["origin"] != "glue"
    }
    assert {int(each.get("data-node")) for each in drawn if each.get("data-node")} == rules


def test_the_command_draws_and_asks_why_not(small):
    explain = partial(toy.command, "explain", "--model", toy.FROZEN)
    (sentence,) = small.explain(TEXT, svg=True)["sentences"]
    assert explain(TEXT, "--svg")[1] == sentence["svg"] + "\n"
    assert len(ElementTree.fromstring(explain("好。很好。", "--svg")[1])) == 2
    shown = explain("我喜欢北京的秋天。", "--expected", "I like zebras.")[1]
    assert "writes “zebras”" in shown
    assert "neural: " in shown
