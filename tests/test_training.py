import json
import logging
import shutil
import signal
import subprocess
import time
from functools import partial

import psutil
import pytest

import toy
from servers import has_ended, wait_until
from tiaoxu import InputError, ModelError, Translator
from tiaoxu.decoders.specs import SYSTEMS
from tiaoxu.engine.model import open_bundle
from tiaoxu.model import layout, packing
from tiaoxu.training import pipeline
from tiaoxu.training.budget import Budget
from tiaoxu.training.recipe import Recipe, select_systems


def share_right(model, **options):
    translate = partial(Translator(model).translate, **options)
    return sum(translate(chinese) == english for chinese, english in toy.pairs(100, seed=99)) / 100


def test_a_model_learns_words_order_numbers_and_case(toy_model):
    assert share_right(toy_model) >= 0.95
    unseen = "律师在纽约寻找 12345 椅子。"
    assert Translator(toy_model).translate(unseen) == "The lawyer seeks 12345 chairs in New York."


def test_every_decoder_is_trained(toy_model, choice):
    assert share_right(toy_model, **choice) >= 0.8


def test_every_decoder_but_the_monotone_one_learns_to_reorder(toy_model, choice):
    # Phrases can recite an order that they have seen, so the words that must move are new ones.
    translator = Translator(toy_model, {"火星": "Mars", "鼠标": "mice"})
    sentences = [f"{person}在火星{verb}鼠标。" for person in toy.PEOPLE for verb in toy.VERBS]
    moved = [
        english.index("mice") < english.index("Mars")
        for english in translator.translate(sentences, **choice)
    ]
    if choice == {"decoder": "btg", "reordering": "none"}:
        assert not any(moved)
    else:
        assert sum(moved) > len(moved) / 2


@pytest.mark.parametrize(
    ("decoders", "reorderings", "chosen"),
    [
        ("", "none", [(name, "none") for name in dict(SYSTEMS)]),
        ("", "maxent", [("hiero", "maxent"), ("btg", "maxent")]),
        (
            "tree hiero",
            "maxent neural",
            [("tree", "none"), ("hiero", "maxent"), ("hiero", "neural")],
        ),
        ("btg", "", [("btg", "maxent"), ("btg", "constant"), ("btg", "none")]),
    ],
)
def test_choosing_what_to_train(decoders, reorderings, chosen):
    assert select_systems(decoders.split(), reorderings.split(), SYSTEMS) == chosen


def test_a_treebank_trains_the_models_own_parser(tmp_path):
    pairs = [pair for pair in toy.pairs(300, seed=1) if "在" in pair[0] and "，" not in pair[0]]
    (tmp_path / "trees.txt").write_text(toy.odd_trees(pairs), "utf-8")
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", pairs)
    model = tmp_path / "model"
    options = "--decoders", "tree", "--treebank", tmp_path / "trees.txt"
    assert toy.command("train", corpus, "-o", model, *options)[0] == 0
    assert "(CD 北京)" in toy.command("parse", "老师在北京购买苹果。", "--model", model)[1]


def test_fifty_pairs_are_enough_and_dropped_ones_are_counted(tmp_path):
    pairs = toy.pairs(50, seed=2)
    junk = [
        pairs[0],
        ("空", ""),
        ("OK", "OK"),
        ("老师" * 200, "teacher " * 200),
        ("好", "word " * 30),
    ]
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", pairs + junk)
    status, out, messages = toy.command("train", corpus, "-o", tmp_path / "model", *toy.PLAIN)
    assert (status, out) == (0, "")
    for part in (
        "on 50 pairs; dropped 5",
        "1: repeated",
        "1: an empty",
        "1: no Chinese",
        "1: over 120",
        "1: sides",
    ):
        assert part in messages
    translator = Translator(tmp_path / "model")
    assert sum(translator.translate(chinese) == english for chinese, english in pairs) >= 40
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "pairs.tsv"]


def test_one_pair_is_enough(tmp_path):
    pipeline.train(
        Recipe(corpora=[toy.write_pairs(tmp_path / "a.tsv", [("你好", "Hello")])]), tmp_path / "m"
    )
    translator = Translator(tmp_path / "m")
    for decoder, reordering in SYSTEMS:
        assert translator.translate("你好", decoder=decoder, reordering=reordering) == "Hello"


def test_a_killed_run_leaves_no_model_and_resumes(tmp_path, toy_model):
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(900, seed=3))
    arguments = ["train", str(corpus), "-o", str(tmp_path / "model"), *toy.PLAIN]
    with subprocess.Popen([*toy.TIAOXU, *arguments], stderr=subprocess.DEVNULL) as run:
        while not list(tmp_path.glob(".model.training/alignment-*")):
            assert run.poll() is None
            time.sleep(0.005)
        run.send_signal(signal.SIGKILL)
    assert not (tmp_path / "model").exists()
    status, _, messages = toy.command(*arguments)
    assert (status, "Reusing the alignment" in messages) == (0, True)
    assert share_right(tmp_path / "model") >= 0.95


def test_a_run_killed_while_reading_leaves_no_process(tmp_path):
    pairs = [
        (f"老师有{number}个苹果。", f"The teacher has {number} apples.") for number in range(60_000)
    ]
    arguments = ["train", toy.write_pairs(tmp_path / "pairs.tsv", pairs), "-o", tmp_path / "model"]
    with psutil.Popen([*toy.TIAOXU, *arguments], stderr=subprocess.DEVNULL) as run:
        wait_until(lambda: len(run.children()) > 1, 120)
        children = run.children()
        run.kill()
    wait_until(lambda: all(map(has_ended, children)))


def test_a_changed_corpus_is_not_resumed(tmp_path, caplog):
    for word in ("Hello", "Howdy"):
        recipe = toy.plain(toy.write_pairs(tmp_path / "a.tsv", [("你好", word)]))
        with caplog.at_level(logging.INFO):
            assert (
                Translator(pipeline.build(recipe, tmp_path / "work", "m")).translate("你好") == word
            )
    assert "Reusing" not in caplog.text


def test_a_folder_with_files_is_never_replaced(tmp_path):
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(5, seed=0))
    with pytest.raises(InputError, match="not empty"):
        pipeline.train(toy.plain(corpus), tmp_path)


def test_a_packed_model_fits_its_size_and_unpacks_again_if_the_cache_is_thinned(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("TIAOXU_CACHE_DIR", str(tmp_path / "cache"))
    corpus = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(3000, seed=4))
    (tmp_path / "english.txt").write_text("The doctor likes zebras.\n")
    pipeline.train(
        toy.plain(corpus, mono=[tmp_path / "english.txt"], megabytes=0.09),
        tmp_path / "model",
    )
    assert sum(path.stat().st_size for path in (tmp_path / "model").iterdir()) <= 90_000
    assert share_right(tmp_path / "model") >= 0.9
    next(tmp_path.glob("cache/models/*/hiero/labels.npy")).unlink()
    assert share_right(tmp_path / "model") >= 0.9


def test_packing_a_table_loses_nothing(tmp_path, toy_model):
    table = layout.map_table(toy_model / "hiero")
    packing.pack_table(tmp_path / "table.npz", table)
    for before, after in zip(table, packing.unpack_table(tmp_path / "table.npz"), strict=True):
        assert (before.dtype, before.tolist()) == (after.dtype, after.tolist())


@pytest.fixture
def copy(tmp_path, toy_model):
    return shutil.copytree(toy_model, tmp_path / "model")


def test_damage_to_any_file_is_noticed(copy):
    for path in [path for path in copy.rglob("*.*") if path.name != "manifest.json"]:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(ModelError, match=f"{path.name} is damaged"):
            open_bundle(copy)
        path.unlink()
        with pytest.raises(ModelError, match=f"{path.name}: cannot read"):
            open_bundle(copy)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda manifest: manifest["decoders"]["hiero"].update(variant="new"), "variants are none"),
        (lambda manifest: manifest.update(format=8, novelty=1), "has format 8 .* upgrade"),
        (lambda manifest: manifest.pop("beam"), "damaged: beam"),
        (lambda manifest: manifest["decoders"]["hiero"]["weights"]["none"].pop("lm"), "lack lm"),
        (lambda manifest: manifest["decoders"]["hiero"]["columns"].append("lm"), "columns"),
        (
            lambda manifest: manifest["files"].pop("hiero/symbols.npy"),
            "does not list hiero/symbols",
        ),
        (lambda manifest: manifest.update(packed=True), "does not list"),
        (
            lambda manifest: manifest["decoders"].update(other=manifest["decoders"]["hiero"]),
            "decoders",
        ),
    ],
)
def test_a_wrong_manifest_is_named(copy, spoil, message):
    manifest = json.loads((copy / "manifest.json").read_bytes())
    spoil(manifest)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=f"manifest.json.*{message}"):
        Translator(copy).translate("好")


def test_a_small_memory_budget_thins_the_model_and_says_so(caplog):
    with caplog.at_level(logging.INFO):
        budget = Budget(2, 10_000_000)
        assert (budget.rules(1000), caplog.text) == (1000, "")
        assert 0 < budget.english_words(10**8) < Budget(3, 10_000_000).english_words(10**8) < 10**8
    assert "of 100,000,000 English words" in caplog.text
    with pytest.raises(InputError, match=r"needs at least 8\.2 GB"):
        Budget(2, 100_000_000)
