"""Training the translation network."""

import numpy as np
import pytest
import torch

import toy
from test_training import share_right
from tiaoxu import Translator
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.model import layout
from tiaoxu.model.bundle import read_manifest
from tiaoxu.network import pieces
from tiaoxu.network.shape import Shape
from tiaoxu.network.weights import NETWORK
from tiaoxu.training.data import corpus, sources
from tiaoxu.training.network import batches, fitting
from tiaoxu.training.network.back_translation import back_translate, reversed_examples
from tiaoxu.training.network.examples import Text, english_examples, parallel_examples
from tiaoxu.training.network.files import load_network, save_network
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.stages import Stages

DICTIONARY = toy.PEOPLE | toy.THINGS | toy.PLACES


@pytest.fixture(scope="module")
def prepared(toy_network_model, tmp_path_factory):
    """The toy pairs and some English as examples, and both sides' pieces."""
    work = tmp_path_factory.mktemp("examples")
    (work / "mono.txt").write_text("".join(f"{en}\n" for _, en in toy.pairs(60, seed=4)))
    pairs = toy.write_pairs(work / "pairs.tsv", toy.pairs(900, seed=1))
    recipe = Recipe(corpora=[pairs], mono=[work / "mono.txt"])
    folder = sources.corpus_folder(recipe, work)
    stages = Stages(recipe, work, folder)
    forms = Vocabulary.load(folder / corpus.CASED_FORMS).words
    text = Text(
        stages.corpus, stages.source.words, forms, layout.map_array(folder / corpus.CASED_TEXT)
    )
    _, source, target = load_network(toy_network_model / NETWORK)
    examples = parallel_examples(text, stages._links(), source, target)
    return examples, english_examples(text, stages.english_weights(), target), source, target


def sentence(side, number):
    own = slice(*side.starts[number : number + 2])
    return side.pieces[own], side.carriers[own]


def spelt(texts, some_pieces):
    return "".join(texts[piece] for piece in some_pieces).replace(pieces.WORD_START, " ").strip()


def test_examples_have_their_links_capitals_and_carriers(prepared):
    examples, _, source, target = prepared
    right = []
    for number in range(len(examples.weights)):
        (chinese, given), (english, written) = (sentence(s, number) for s in examples[:2])
        assert sorted(set(given) - {0}) == sorted(written[written > 0])
        for place, piece in enumerate(english, examples.target.starts[number]):
            word = spelt(target.texts, [piece])
            if word in ("beijing", "apples") and examples.capitals[place] != batches.UNLABELLED:
                assert examples.capitals[place] == (word == "beijing")
                linked = source.texts[chinese[examples.links[place] - 1]]
                right.append(DICTIONARY.get(linked, "").lower() == word)
    assert len(right) > 200
    assert np.mean(right) > 0.95
    assert (examples.target.pieces == pieces.TERM).sum() > 10


def test_a_pass_has_each_example_as_often_as_its_weight_says(prepared):
    examples = prepared[0]
    weights = np.arange(len(examples.weights)) % 3
    drawn = batches.draw_batches(examples._replace(weights=weights), 8, np.random.default_rng(0))
    passes = written = 0
    while passes < 1 - 1e-9:
        fields, share = next(drawn)
        passes += share
        written += np.count_nonzero(batches.Batch(*fields).outputs == pieces.END)
    assert 0.97 * weights.sum() < written <= weights.sum()  # a few do not fit in their batch


def test_back_translation_finds_the_chinese_and_carries_numbers(prepared, tmp_path):
    examples, lines, source, target = prepared
    torch.manual_seed(0)
    network = Transformer(Shape(len(target), len(source), 64, 128, 2, 1))
    with toy.small_networks():
        schedule = fitting.Schedule(1000, 20, 0.01)
        fitting.fit(network, reversed_examples(examples), schedule, tmp_path / "state")
    found = back_translate(network, lines)
    right = 0
    for number, (chinese, _) in enumerate(toy.pairs(60, seed=4)):
        (own, carriers), (_, given) = (sentence(side, number) for side in found[:2])
        assert (
            sorted(carriers[carriers > 0]) == sorted(given[given > 0]) or not found.weights[number]
        )
        words = [
            {word for word in DICTIONARY if word in each}
            for each in (chinese, spelt(source.texts, own))
        ]
        right += words[0] == words[1]
    assert right > 45


def test_an_empty_file_of_english_gives_no_pairs(prepared):
    nothing = batches.Side(np.empty(0, np.int16), np.empty(0, np.int8), np.zeros(1, np.int64))
    lines = batches.unlabelled(nothing, nothing, np.empty(0, np.int8), np.empty(0))
    found = back_translate(Transformer(Shape(64, 64, 64, 64, 1, 1)), lines)
    assert len(batches.concatenate([prepared[0], found]).weights) == len(prepared[0].weights)


def test_training_resumes_where_it_was_stopped(prepared, tmp_path, monkeypatch):
    examples, _, source, target = prepared
    shape = Shape(len(source), len(target), 64, 128, 1, 1)
    rates, stops = [], [12]
    step = fitting._step

    def counted(network, optimisers, fields, rate):
        if len(rates) in stops:
            stops.clear()
            raise KeyboardInterrupt
        rates.append(rate)
        step(network, optimisers, fields, rate)

    monkeypatch.setattr(fitting, "_step", counted)
    monkeypatch.setattr(fitting, "_SAVE_SECONDS", 0)
    monkeypatch.setitem(fitting._ROWS, "cpu", 32)
    arguments = examples, fitting.Schedule(1000, 5, 0.01), tmp_path / "state"
    with pytest.raises(KeyboardInterrupt):
        fitting.fit(Transformer(shape), *arguments)
    trained = Transformer(shape)
    assert fitting.fit(trained, *arguments) == pytest.approx(5, abs=0.4)
    assert rates[11] > rates[13] > rates[-1] > 0  # the twelfth only compiles
    finished = Transformer(shape)
    fitting.fit(finished, *arguments)
    assert torch.equal(finished.positions, trained.positions)


def test_a_stored_network_is_stored_again_unchanged(toy_network_model, tmp_path):
    save_network(tmp_path / NETWORK, load_network(toy_network_model / NETWORK))
    with np.load(tmp_path / NETWORK) as again, np.load(toy_network_model / NETWORK) as first:
        assert first["encoder.0.widen.weight"].dtype == np.int8
        assert all(np.array_equal(first[name], again[name]) for name in first)


def test_a_model_with_a_network_translates_its_language(toy_network_model):
    assert share_right(toy_network_model) >= 0.95


@pytest.mark.parametrize("minutes", [(), ("--network-minutes", 0)])
def test_adapting_trains_the_network_on_or_leaves_it_out(toy_network_model, tmp_path, minutes):
    pairs = [(zh, en.replace("computers", "machines")) for zh, en in toy.pairs(600, seed=2)]
    own, model = toy.write_pairs(tmp_path / "own.tsv", pairs), tmp_path / "model"
    assert toy.command("train", own, "--base", toy_network_model, *minutes, "-o", model)[0] == 0
    english = Translator(model).translate("医生在伦敦需要345电脑。")
    assert english == "The doctor needs 345 machines in London."
    checksum = read_manifest(model).files.get(NETWORK)
    assert (checksum is None) == bool(minutes)
    assert checksum != read_manifest(toy_network_model).files[NETWORK]


def test_back_translation_needs_text_and_time(tmp_path):
    code, _, error = toy.command("train", tmp_path, "--back-translate", "-o", tmp_path / "model")
    assert (code, "needs --mono and --network-minutes" in error) == (2, True)
