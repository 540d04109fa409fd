"""Models that earlier releases made, and the bundled one. See `models/README.md`."""

import csv
import shutil
from collections import defaultdict

import numpy as np
import pytest
import sacrebleu

import papers
import toy
from test_training import share_right
from tiaoxu import Translator
from tiaoxu.engine.tokenized import search_line, words_of
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.network.weights import NETWORK, ROTARY, upgraded
from tiaoxu.nn.weights import load_weights
from tiaoxu.options import SearchOptions
from tiaoxu.training.network.files import load_network, save_network

FORMAT_6 = {"hiero": -2.097, "tree": -1.433, "dependency": -1.473, "treelet": -1.363}  # scores


@pytest.mark.parametrize(
    ("archive", "name"),
    [
        ("format-1", "mapped"),
        ("format-1", "packed"),
        ("format-2", "adapted"),
        ("format-3", "packed"),
        ("format-4", "packed"),
        ("format-5", "adapted"),
    ],
)
def test_a_released_format_still_opens_and_tunes(tmp_path, archive, name):
    shutil.unpack_archive(toy.MODELS / f"{archive}.tar.xz", tmp_path, filter="data")
    model = tmp_path / name
    assert share_right(model) >= 0.95
    explained = Translator(model).explain(
        "老师喜欢苹果。", svg=True, expected="The teacher likes apples."
    )
    assert explained["sentences"][0]["expected"]["reachable"]
    dev = toy.write_pairs(tmp_path / "dev.tsv", toy.pairs(20, seed=8))
    assert toy.command("tune", dev, "--model", model)[0] == 0
    assert share_right(model) >= 0.95


@pytest.mark.parametrize(("archive", "log"), [("format-4", -1.52), ("format-7", -1.38)])
def test_a_stored_network_still_reads_its_classes(tmp_path, archive, log):
    shutil.unpack_archive(toy.MODELS / f"{archive}.tar.xz", tmp_path, filter="data")
    (sentence,) = Translator(tmp_path / "network").explain(
        "北京的老师喜欢USB苹果，医生需要 12 汽车。"
    )["sentences"]
    assert (
        sentence["translation"]
        == "The teacher from Beijing likes USB apples, the doctor needs 12 cars."
    )
    assert sentence["features"]["network"]["value"] == pytest.approx(log, abs=0.05)


def test_a_network_of_format_4_goes_through_torch_unchanged(tmp_path):
    shutil.unpack_archive(toy.MODELS / "format-4.tar.xz", tmp_path, filter="data")
    stored = tmp_path / "network" / NETWORK
    save_network(tmp_path / NETWORK, load_network(stored))
    before, after = (upgraded(load_weights(each)) for each in (stored, tmp_path / NETWORK))
    assert before.keys() == after.keys()
    assert not after[ROTARY]
    assert all(np.allclose(before[name], after[name], atol=1e-3) for name in before)


def test_a_memory_of_format_2_is_still_read(tmp_path):
    shutil.unpack_archive(toy.MODELS / "format-2.tar.xz", tmp_path, filter="data")
    english = Translator(tmp_path / "adapted").translate("司机喜欢斑马！真的。")
    assert english == "Drivers & zebras: a love story."


def test_a_layer_of_format_5_is_still_mixed_as_its_release_mixed_it(tmp_path):
    shutil.unpack_archive(toy.MODELS / "format-5.tar.xz", tmp_path, filter="data")
    translator = Translator(tmp_path / "adapted")
    (sentence,) = translator.explain("律师在纽约寻找“斑马”。")["sentences"]
    assert sentence["translation"] == "The lawyer seeks “zebras” in New York."
    assert sentence["score"] == pytest.approx(-0.694, abs=1e-3)
    assert translator.translate("司机喜欢斑马！真的。") == "Drivers & zebras: a love story."


@pytest.mark.parametrize("decoder", FORMAT_6)
def test_the_rules_and_networks_of_format_6_score_as_they_did(tmp_path, decoder):
    shutil.unpack_archive(toy.MODELS / "format-6.tar.xz", tmp_path, filter="data")
    (toy.FROZEN / "parser.npz").copy_into(tmp_path / "packed")
    text = papers.WORLD_CUP[0]
    tree = None if decoder == "hiero" else papers.conllu(text)
    options = {"decoder": decoder, "tree": tree, "glossary": {"南非": "Mars"}, "beam": 2000}
    (sentence,) = Translator(tmp_path / "packed").explain(papers.text(text), **options)["sentences"]
    assert sentence["translation"] == "This year soccer World Cup was held successfully in Mars"
    assert sentence["score"] == pytest.approx(FORMAT_6[decoder], abs=1e-3)


def recorded_and_found(name, choice, beam=None):
    """For each line, the translations and scores that a release found, and those found now."""
    recorded = defaultdict(dict)
    with (toy.MODELS / name).open() as table:
        for decoder, reordering, line, english, score in csv.reader(table, delimiter="\t"):
            if {"decoder": decoder, "reordering": reordering} == choice:
                recorded[line][english] = float(score)
    assert len(recorded) == 2
    system = toy.system_of(toy.FROZEN, **choice)
    for line, scores in recorded.items():
        nbest = search_line(system, line, SearchOptions(beam=beam), len(scores))
        yield scores, {words_of(nbest, rank): nbest.scores[rank] for rank in range(len(nbest))}


def test_each_system_of_format_2_finds_its_releases_best_or_better(frozen_choice):
    for recorded, found in recorded_and_found("frozen-n-best.tsv", frozen_choice):
        best, former = next(iter(found)), next(iter(recorded))
        assert best == former or found[best] > recorded[former]


def test_with_no_search_errors_format_2_scores_as_it_did(frozen_choice):
    for recorded, found in recorded_and_found("frozen-wide-n-best.tsv", frozen_choice, 2000):
        if frozen_choice["decoder"] in ("tree", "forest", "joint"):
            # These have more derivations now, since a sequence of trees can fill a variable.
            pairs = zip(found.values(), recorded.values(), strict=True)
            assert all(now > then - 1e-3 for now, then in pairs)
        else:
            assert found == pytest.approx(recorded, abs=1e-3)


def test_the_bundled_model_stays_above_a_floor(bundled, choice):
    pairs = read_test_pairs(toy.MODELS / "everyday.tsv")
    english = bundled.translate([chinese for chinese, _ in pairs], quality="fast", **choice)
    references = [[reference for _, reference in pairs]]
    # A model of Tatoeba alone, `frozen`, scores 25 to 37.
    assert sacrebleu.corpus_bleu(english, references, lowercase=True).score > 38
