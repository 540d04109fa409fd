"""The papers' own examples: the rules that each teaches, and those rules on other words."""

import numpy as np
import pytest
import torch

import papers
import toy
from tiaoxu import Translator
from tiaoxu.engine.model import LoadedModel, open_bundle
from tiaoxu.engine.tokenized import search_line, words_of
from tiaoxu.features.reordering.patterns import INSTANCE, SOURCE_PATTERNS
from tiaoxu.features.reordering.published import Published
from tiaoxu.job import Job
from tiaoxu.model.bundle import read_manifest, write_manifest
from tiaoxu.options import Options, SearchOptions
from tiaoxu.research.rules import rule_lines
from tiaoxu.syntax import fragments
from tiaoxu.training.models.networks.reordering import PublishedScorer
from tiaoxu.util.arrays import frozen


def rules_of(folder, name, write):
    bundle = open_bundle(folder)
    table = bundle.table(name)
    words = dict(enumerate(bundle.target.words)) | {fragments.GAP: "…"}
    return {
        (
            write(table.source_of(rule)[0], bundle.source.words),
            " ".join(words.get(symbol, f"X{-symbol}") for symbol in table.target_of(rule)),
        )
        for rule in range(len(table.features))
    }


def explained(folder, text, **options):
    """Its English, and the rules that made it. `text` may be a parse."""
    if "/" in text:
        options["tree"] = papers.conllu(text)
        text = papers.text(text)
    (sentence,) = Translator(folder).explain(text, **options)["sentences"]
    return sentence["translation"].lower(), toy.nodes(sentence["derivation"])


def test_the_world_cup_gives_the_eight_dependency_rules(papers_model):
    eight = {
        (f"{subtrees} {rest}", f"X1 {english} X2")
        for subtrees in ("[X1:世界杯] [X2:在]", "[X1:NR] [X2:P]")
        for rest, english in (
            ("(成功) 举行", "was held successfully"),
            ("(X3:AD) 举行", "was held X3"),
            ("(成功) X3:VV", "X3 successfully"),
            ("(X3:AD) X4:VV", "X4 X3"),
        )
    }
    assert eight <= rules_of(papers_model, "dependency", fragments.dependency_text)


def test_the_published_dependency_decoder_uses_only_whole_families(papers_model, tmp_path):
    folder = papers_model.copy(tmp_path / "model")
    manifest = read_manifest(folder)
    published = manifest.decoders["dependency"].model_copy(update={"variant": "published"})
    write_manifest(folder, manifest.model_copy(update={"decoders": {"dependency": published}}))
    # No phrase holds a glossary's term, so only a syntactic rule can move it.
    options = {"decoder": "dependency", "glossary": {"南非": "Mars", "成功": "well"}}
    english, nodes = explained(folder, papers.WORLD_CUP[0], **options)
    assert english == "this year soccer world cup was held well in mars"
    (moving,) = (node for node in nodes if node["reordering"] and node["span"][1] == 7)
    assert moving["span"] == [0, 7]

    # With one more dependent no rule fits, and the default keeps the order.
    longer = "今年/NT/7 足球/NN/3 世界杯/NR/7 在/P/5 南非/NR/7 成功/AD/7 举行/VV/0"
    assert explained(folder, longer, **options)[0].endswith("in mars well held")
    assert explained(papers_model, longer, **options)[0].endswith("was held well in mars")


def test_a_treelet_leaves_a_gap_for_the_dependent_that_it_lacks(papers_model):
    rules = rules_of(papers_model, "treelet", fragments.treelet_text)
    assert ("X1:PP→2 举行", "was held … X1") in rules
    assert ("世界杯→4 在→3 X1:NR→4 举行", "world cup was held … in X1") in rules
    job = Job.create(LoadedModel(papers_model), Options(decoder="treelet"))
    assert any("…" in line for line in rule_lines(job, "医生在伦敦购买汽车。", None))


def test_treelets_attach_dependents_that_no_rule_has(papers_model):
    terms = {"南非": "Mars", "举行": "starts"}
    text = "世界杯/NR/4 在/P/3 南非/NR/4 举行/VV/0"
    english, nodes = explained(papers_model, text, decoder="treelet", glossary=terms)
    assert english == "world cup starts in mars"
    attached = [node for node in nodes if node["features"].get("attachment")]
    assert attached
    for node in attached:
        decision = node["reordering"]
        assert decision["model"] == "attachment"
        assert sum(decision["probabilities"].values()) == pytest.approx(1)
        assert (
            max(decision["probabilities"], key=decision["probabilities"].get) == decision["chosen"]
        )


def test_bush_and_sharon_give_minimal_composed_and_sequence_rules(papers_model):
    assert {
        ("VP(X1:PP X2:VP)", "X2 X1"),
        ("PP(与 X1:NP)", "with X1"),
        ("VP(X1:NP VP(PP(与 X2:NP) VP(VP(举行 了) X3:NP)))", "X1 held a X3 with X2"),
        ("了 X1:NP", "X1"),
    } <= rules_of(papers_model, "tree", fragments.tree_text)


@pytest.mark.parametrize("decoder", ["tree", "forest", "joint"])
def test_tree_to_string_rules_translate_other_people(papers_model, decoder):
    text = papers.BUSH[0].replace("布什", "医生").replace("沙龙", "律师")
    text = papers.text(text) if decoder == "joint" else text
    english, _ = explained(papers_model, text, decoder=decoder)
    assert english == "the doctor held a talk with lawyer"


def test_blocks_are_inverted_by_their_boundary_words(papers_model):
    text = papers.text(papers.BUSH[0])
    english, nodes = explained(papers_model, text, decoder="btg", glossary={"沙龙": "Blair"})
    assert english == "bush held a talk with blair"
    (inverted,) = (n for n in nodes if n["reordering"] and n["reordering"]["chosen"] == "inverted")
    assert [each["translation"].lower() for each in inverted["children"]] == [
        "with blair",
        "held a talk",
    ]


@pytest.mark.parametrize(("longest", "inverts"), [(16, False), (None, True)])
def test_btg_can_invert_a_whole_clause(toy_model, longest, inverts):
    model = LoadedModel(toy_model).with_weights({"inverted": 50.0})
    system = model.system(model.choose("btg", None))
    if longest:
        system.decoder.settings = system.settings.model_copy(update={"max_span": longest})
    line = " ".join(["老师", *["苹果"] * 30, "汽车"])
    english = words_of(search_line(system, line, SearchOptions(beam=5)))
    assert (english.index("cars") < english.index("teacher")) == inverts


def test_translation_scores_decide_which_parses_joint_keeps():
    def kept(weights):
        job = Job.create(LoadedModel(toy.FROZEN).with_weights(weights), Options(decoder="joint"))
        lines = rule_lines(job, "老师在伦敦买的书很好。", None)
        return {line.split(" ||| ")[0] for line in lines if "X1:" in line}

    assert kept({"syntax_rules": 0.5}) != kept({"syntax_rules": -0.5})


def test_bolivias_rule_is_classified_from_six_vectors_and_no_context():
    """X1 举行 X2 选举, inside a longer clause."""
    torch.manual_seed(0)
    scorer = PublishedScorer((20, 20), 8).eval()
    arrays = {name: frozen(values) for name, values in scorer.export().items()}
    instances = np.zeros(1, INSTANCE)
    pattern = instances["pattern"] = SOURCE_PATTERNS.index("XFXF")
    instances["cuts"] = 0, 1, 1, 2, 3, 6, 7, 8
    instances["targets"] = 0, 1, 2, 5
    source, target = frozen(range(8), np.int32), frozen(range(10, 16), np.int32)

    def vector(side, words):
        row = list(arrays[f"{side}_words"][words])
        while len(row) > 1:
            pairs = np.hstack([row[:-1], row[1:]])
            parents = np.tanh(pairs @ arrays[f"{side}_merging"] + arrays[f"{side}_merging_bias"])
            parents /= np.linalg.norm(parents, axis=1, keepdims=True)
            split = parents @ arrays[f"{side}_splitting"] + arrays[f"{side}_splitting_bias"]
            best = ((np.tanh(split) - pairs) ** 2).sum(axis=1).argmin()
            row[best : best + 2] = [parents[best]]
        return row[0]

    six = [vector("source", words) for words in ([1], [2], [3, 4, 5], [6])]
    six += [vector("target", words) for words in ([10], [12, 13, 14])]
    weights = arrays["full_softmaxes"][pattern, 8:]  # the rows before are for a first F
    expected = (np.concatenate(six) @ weights + arrays["softmax_biases"][1, pattern])[:17]
    assert Published(arrays).logits(instances, source, target, True)[0] == pytest.approx(
        expected, abs=1e-4
    )
    trained = scorer(instances, scorer.trees(instances, source, target))[0]
    assert trained[0, 1].tolist() == pytest.approx(expected, abs=1e-4)
