"""`quality: best`: what the network proposes, how it is cut into rules, and what may win."""

import random
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

import toy
from test_explaining import answer
from tiaoxu import RequestError, Translator
from tiaoxu.engine.derivation import Origin
from tiaoxu.engine.model import LoadedModel
from tiaoxu.job import Job
from tiaoxu.model.bundle import read_manifest, seal, write_manifest
from tiaoxu.model.manifest import NetworkSettings
from tiaoxu.network import beam
from tiaoxu.network.pieces import LONGEST
from tiaoxu.network.weights import NETWORK
from tiaoxu.options import Options
from tiaoxu.proposals.cutting import TagError, cut
from tiaoxu.proposals.evidence import Counterparts, Evidence
from tiaoxu.proposals.guards import is_permitted
from tiaoxu.proposals.guidance import clause_lists
from tiaoxu.proposals.passages import find_passages
from tiaoxu.proposals.rounds import Round
from tiaoxu.text.casing import Casing
from tiaoxu.text.document import Zone
from tiaoxu.text.rendering import render
from tiaoxu.text.tokens import CLASSES, Tag, Word
from tiaoxu.training import pipeline


@pytest.fixture(scope="module")
def model(toy_network_model):
    return LoadedModel(toy_network_model)


@pytest.fixture(scope="module")
def translator(toy_network_model):
    return Translator(toy_network_model, cache=False)


@pytest.fixture(scope="module")
def eager_model(toy_network_model, tmp_path_factory):
    """In it, any proposal that is allowed to compete wins."""
    folder = toy_network_model.copy(tmp_path_factory.mktemp("eager") / "model")
    manifest = read_manifest(folder)
    weights = manifest.network.weights | {"proposed": 1000.0}
    write_manifest(
        folder, manifest.model_copy(update={"network": NetworkSettings(weights=weights)})
    )
    return folder


@pytest.fixture(scope="module")
def eager(eager_model):
    return Translator(eager_model, cache=False)


def passages_of(model, text, **options):
    job = Job.create(model, Options(**options))
    (sentence,) = job.sentences(text)
    return find_passages(sentence, job.executor.planner.plan(sentence, 1), job.proposer.network)


def words_of(english):
    """`word/3` is linked to token 3."""
    parts = (word.partition("/") for word in english.split())
    return [Word(text, (int(place),) if place else ()) for text, _, place in parts]


@pytest.fixture
def insist(monkeypatch):
    """Makes the network propose one translation."""

    def propose(english, capital=0):
        def search(self, _shortlist):
            words = words_of(english)
            spelt = self._judge.spell(words)
            written, _ = self._follow(self._spelling(words))
            links = [self._passage.places.index(*word.sources or [None]) for word in words]
            written["link"] = np.repeat([*links, 0], list(map(len, spelt)))
            written["capital"] = capital  # it never saw such English, and would guess
            return written

        monkeypatch.setattr(Round, "_search", search)

    return propose


def assert_well_formed(node):
    spans = [(child.start, child.end) for child in node.children]
    assert all(
        left[1] <= right[0] for left, right in pairwise([(0, node.start), *spans, (node.end, 0)])
    )
    variables = [part for part in node.target if isinstance(part, int)]
    assert sorted(variables) == list(range(len(spans)))
    if node.origin is Origin.GLUE:
        assert node.target == sorted(variables)
        assert sum(end - start for start, end in spans) == node.end - node.start
    else:
        assert len(spans) < 2 or (len(spans) == 2 and spans[0][1] < spans[1][0])
        own = set(range(node.start, node.end)).difference(*(range(*span) for span in spans))
        assert all(own.issuperset(word.sources) for word in node.target if isinstance(word, Word))
    for child in node.children:
        assert_well_formed(child)


def test_any_alignment_is_cut_into_hierarchical_rules_with_tags_around_their_own_words(model):
    rng, kept = random.Random(0), 0
    (passage,) = passages_of(model, "老师喜欢苹果" * 4)
    for _ in range(600):
        places = [place for place in range(12) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        for _ in range(rng.randrange(4)):
            first, middle, last = sorted(rng.choices(range(len(places) + 1), k=3))
            places[first:last] = places[middle:last] + places[first:middle]
        words = [Word(f"word{n}", (place,)) for n, place in enumerate(places)]
        for _ in range(rng.randint(1, 3)):
            words.insert(
                rng.randint(0, len(words)), Word("the", rng.choice([(), (rng.randrange(12),)]))
            )
        start, end = sorted(rng.sample(range(13), 2))
        passage.sentence.zones[:] = [Zone(start, end, "<b>", "</b>")] * rng.randrange(2)
        try:
            root = cut(passage, words)
        except TagError:
            assert passage.zones
            continue
        assert_well_formed(root)
        assert [word.text for word in root.words()] == [word.text for word in words]
        inside = False
        for piece in root.pieces() if passage.zones else ():
            if isinstance(piece, Tag):
                inside = piece.opening
                kept += piece.opening
            elif piece.text != "the":
                assert inside == (start <= piece.sources[0] < end)
    assert kept > 150


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("老师喜欢苹果。", "teachers like apples .", "teachers like apples"),
        ("老师喜欢苹果", "teachers like apples", "teachers like apples ."),
        ("老师喜欢苹果？", "teachers like apples ?", "teachers like apples ."),
        ("老师喜欢苹果。", "teachers like apples .", "teachers ? like apples ."),
        ("老师（苹果）。", "teachers ( apples ) .", "teachers ( apples ."),
        ("老师（苹果）。", "teachers ( apples ) .", "teachers ) apples ( ."),
        ("老师喜欢苹果。", "teachers like apples .", "teachers like fucking apples ."),
        ("老师 | 苹果", "teachers/0 ⟦wall⟧/1 apples/2", "apples/2 ⟦wall⟧/1 teachers/0"),
        ("| 老师", "⟦wall⟧/0 the teacher/1", "the ⟦wall⟧/0 teacher/1"),
        ("<b>老师喜欢</b>苹果", "teachers/0 like/1 apples/2", "teachers/0 apples/2 like/1"),
    ],
)
def test_a_proposal_keeps_what_every_rule_keeps(model, text, good, bad):
    (passage,) = passages_of(model, text, format="html")
    assert [is_permitted(passage, words_of(each)) for each in (good, bad)] == [True, False]


def test_a_winning_proposal_is_a_derivation_whose_parts_add_up(eager, insist):
    insist("in/1 london/2 , apples/4 are the needs/3 of the doctor/0 ./5")
    text = "医生在伦敦需要苹果。"
    (sentence,) = eager.explain(text)["sentences"]
    assert sentence["translation"].lower() == "in london, apples are the needs of the doctor."
    assert eager.translate(text) == sentence["translation"]
    assert eager.translate(text, quality="fast") == "The doctor needs apples in London."
    nodes = toy.nodes(sentence["derivation"])
    origins = {node["rule"]["target"]: node["rule"]["origin"] for node in nodes}
    assert (origins["london"], origins[", apples are the X1"]) == ("table", "network")
    for node in nodes:
        if node["children"] and node["rule"]["origin"] != "glue":
            assert sum(node["reordering"]["probabilities"].values()) == pytest.approx(1)
    for name, feature in sentence["features"].items():
        assert sum(node["features"].get(name, 0) for node in nodes) == pytest.approx(
            feature["value"]
        )


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("老师不喜欢苹果。", "teachers/0 like/2 apples/3 ./4"),
        ("老师喜欢苹果。", "teachers/0 do not like/1 apples/2 ./3"),
        ("老师喜欢苹果。", "she/0 likes/1 apples/2 ./3"),
        (
            "老师不喜欢苹果，医生喜欢汽车。",
            "teachers/0 like/2 apples/3 , doctors/5 do not like/6 cars/7 ./8",
        ),
        ("老师喜欢苹果，医生喜欢汽车。", "teachers/0 like/1 apples/2 ./7"),
        ("老师喜欢苹果。", "teacherz/0 like/1 apples/2 ./3"),  # it has a real word's stem
        ("老师喜欢苹果。", "teachers/0 hate/1 apples/2 ./3"),
        ("老师喜欢苹果。", "teachers/0 like/1 it/2 ./3"),
        ("老师喜欢苹果。", "teachers/0 like/1 apples/2 apples/2 apples/2 ./3"),
        ("老师喜欢苹果。", "teachers/0 like/1 apples/2 and 42 cars ./3"),
    ],
)
def test_what_the_network_changes_drops_repeats_or_invents_loses(eager, insist, text, english):
    insist(english)
    assert eager.translate(text) == eager.translate(text, quality="fast")


def findings_of(model, text, english):
    """Of some English, with the evidence that they come from."""
    job = Job.create(model, Options())
    (passage,) = passages_of(model, text)
    clauses = clause_lists(job.executor.run([passage.sentence])[0])
    evidence = Evidence(passage, Counterparts(model.bundle), list(clauses.values()))
    return evidence, evidence.weigh(words_of(english))


def test_one_word_does_not_stand_for_two_that_are_apart(model):
    text = "老师喜欢苹果，医生喜欢汽车。"
    _, found = findings_of(model, text, "teachers/0 like/1 apples/2 , doctors/4 cars/6 ./7")
    assert found.dropped == [5]


def test_even_a_long_passage_may_drop_nothing(model):
    text = "老师喜欢苹果，医生喜欢汽车，律师需要电脑。"
    whole = "teachers/0 like/1 apples/2 , doctors/4 like/5 cars/6 , lawyers/8 need/9 computers/10"
    evidence, of_rules = findings_of(model, text, whole)
    for english, tolerated in ((f"{whole} soon/9", True), (whole.replace(" cars/6", ""), False)):
        assert evidence.tolerates(findings_of(model, text, english)[1], of_rules) == tolerated


def test_terms_numbers_and_tags_hold_in_a_proposal(eager, insist):
    insist("⟦number⟧/2 Pomes/3 are what the teacher/0 needs/1 ./4")
    options = {"format": "html", "glossary": {"苹果": "Pomes"}}
    (sentence,) = eager.explain("<b>老师</b>需要12苹果。", **options)["sentences"]
    assert sentence["translation"] == "12 Pomes are what the <b>teacher</b> needs."
    origins = {
        node["translation"]: node["rule"]["origin"] for node in toy.nodes(sentence["derivation"])
    }
    assert origins["Pomes"] == "glossary"


def test_a_teams_own_word_is_kept_as_the_team_writes_it(eager_model, insist, tmp_path):
    pairs = [(zh, en.replace("computers", "machines")) for zh, en in toy.pairs(150, seed=2)]
    own = toy.write_pairs(tmp_path / "own.tsv", pairs)
    pipeline.train(toy.plain(own, base=eager_model, network_minutes=1), tmp_path / "model")
    adapted = partial(Translator(tmp_path / "model", cache=False).translate, "律师需要 77 电脑")
    insist("⟦number⟧/2 computers/3 are what the lawyer/0 needs/1")
    assert adapted() == "The lawyer needs 77 machines"
    insist("⟦number⟧/2 machines/3 are what the lawyer/0 needs/1")
    assert adapted() == "77 machines are what the lawyer needs"
    insist("⟦number⟧/2 machines/3 for the lawyer/0 needs/1", capital=9)
    assert adapted() == "77 machines For The Lawyer Needs"


def test_an_expected_translation_is_compared_under_the_same_features(eager, insist):
    insist("apples/2 are what the teacher/0 needs/1 ./3")
    ask = partial(answer, eager, "老师需要苹果。")
    assert ask("Apples are what the teacher needs.")["behind"] == 0
    assert ask("The teacher needs zebras.")["missingWords"] == ["zebras"]
    found = ask("The teacher needs apples.")
    assert found["losses"]["proposed"] == 1000
    assert sum(found["losses"].values()) == pytest.approx(found["behind"], abs=2e-3)
    insist("apples/4 are what the teacher/0 needs/3 in/1 beijing/2 ./5")
    forced = answer(eager, "老师在北京需要苹果。", "The teacher in Beijing needs apples.")
    assert forced["candidate"]["features"]["network"]["value"] < 0


def test_passages_cover_long_text_in_runs_that_fit(model):
    clauses = "，".join(["老师在北京喜欢苹果"] * 60)
    for text in (clauses, f"<b>{clauses}</b>"):
        passages = passages_of(model, text, format="html")
        assert [each.start for each in passages[1:]] == [each.end for each in passages[:-1]]
        assert (passages[0].start, passages[-1].end) == (0, len(passages[0].sentence.tokens))
        assert all(30 < len(each.pieces) < LONGEST for each in passages)
    assert passages_of(model, "老师" + "、USB" * 30) == []


def random_request(rng):
    parts = [*toy.PEOPLE, *toy.THINGS, *toy.VERBS, *"不在的，，。（）|鬻", " 12 ", "%s", "%d"]
    text = "".join(rng.choices(parts, k=rng.choice([1, 4, 12, 150])))
    cuts = sorted(rng.choices(range(len(text) + 1), k=2))
    tagged = f"{text[: cuts[0]]}<b>{text[slice(*cuts)]}</b>{text[cuts[1] :]}"
    options = {"glossary": rng.choice([None, {"汽车": "Motor Car"}]), "format": "html"}
    return "老师" + rng.choice([text, tagged]), options


def test_neither_the_cache_nor_alternatives_nor_explaining_change_the_best(
    translator, toy_network_model
):
    rng, cached = random.Random(0), Translator(toy_network_model)
    requests = [random_request(rng) for _ in range(40)]
    for text, options in rng.choices(requests, k=80):
        english = translator.translate(text, **options)
        explained = cached.explain(text, alternatives=rng.choice([0, 3]), **options)
        assert explained["translatedText"] == english
        fast = translator.translate(text, quality="fast", **options)
        for kept in ("<b>", "</b>", "Motor Car", "%s", "%d", "12", "|"):
            assert english.count(kept) == fast.count(kept)
        for sentence in explained["sentences"]:
            scores = [each["score"] for each in (sentence, *sentence["alternatives"])]
            assert all(first > second - 1e-6 for first, second in pairwise(scores))
            assert CLASSES.isdisjoint(sentence["targetTokens"])


def test_a_proposal_can_win_with_any_decoder(toy_model, eager_model, insist, tmp_path, choice):
    folder = toy_model.copy(tmp_path / "model")
    (eager_model / NETWORK).copy_into(folder)
    network = read_manifest(eager_model).network
    seal(folder, read_manifest(folder).model_copy(update={"network": network}))
    insist("apples/2 are what the teacher/0 needs/1 ./3")
    explain = partial(Translator(folder).explain, "老师需要苹果。", **choice)
    (best,), (fast,) = (explain(quality=quality)["sentences"] for quality in ("best", "fast"))
    assert best["translation"] == "Apples are what the teacher needs."
    assert any(node["reordering"] for node in toy.nodes(best["derivation"]))
    assert best.get("parse") == fast.get("parse")


def test_the_network_sets_a_capital_only_where_it_is_sure():
    casing = Casing(["London", "iPhone", "Agency"])
    odds = {"see": None, "park": 9, "road": 1, "london": -1, "agency": -9, "iphone": -9}
    words = [Word(text, (), capital=each) for text, each in odds.items()]
    assert render(words, [], casing).text == "See Park road London agency iPhone"


def test_a_known_passage_is_not_given_to_the_network_again(toy_network_model, monkeypatch):
    cached = Translator(toy_network_model)
    assert cached.translate("老师需要 12 苹果。") == "The teacher needs 12 apples."
    monkeypatch.delattr(beam, "search")
    assert cached.translate("老师需要 345 苹果。") == "The teacher needs 345 apples."


def test_quality_is_checked_and_signed_and_harmless_with_no_network(translator, small):
    assert translator.explain("老师", quality="fast")["signature"].count("quality:fast") == 1
    assert small.translate("我喜欢北京。") == small.translate("我喜欢北京。", quality="fast")
    with pytest.raises(RequestError, match="quality"):
        translator.translate("老师", quality="good")
