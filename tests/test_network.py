"""The translation network's kernels and search, against torch and brute force."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
import torch

from tiaoxu.network import beam, shortlist
from tiaoxu.network.guide import ORDER, Guide
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import CARRIERS, END, FIRST_TEXT_PIECE, TEXT
from tiaoxu.network.rotary import TURNS, turn_heads
from tiaoxu.network.shape import HEAD, Shape
from tiaoxu.network.transformer import encode
from tiaoxu.network.weights import IMPOSSIBLE
from tiaoxu.nn.batches import add_products
from tiaoxu.nn.layers import exponentiate
from tiaoxu.nn.products import multiply, new_matrix
from tiaoxu.training.network import batches
from tiaoxu.training.network.examples import learn_pieces
from tiaoxu.training.network.files import Trainable, load_network, save_network
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.util.arrays import offsets

WORDS = range(FIRST_TEXT_PIECE, FIRST_TEXT_PIECE + 3)


def new_network(folder, rotary=True):
    """Its kernels, and the same rounded weights in torch."""
    torch.manual_seed(0)
    pieces = learn_pieces(["abc", "def", "ghi"], np.arange(3), 70, english=True)
    network = Transformer(Shape(len(pieces), len(pieces), 128, 192, 2, 2, rotary))
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)  # some start at zero
    path = folder / "network.npz"
    save_network(path, Trainable(network, pieces, pieces))
    return Network(path), load_network(path).network.eval()


@pytest.fixture(scope="module")
def random_network(tmp_path_factory):
    return new_network(tmp_path_factory.mktemp("network"))


def guide_of(lines, posteriors):
    pieces = np.array([piece for line in lines for piece in line], np.int16)
    return Guide(pieces, offsets(list(map(len, lines))), np.array(posteriors, np.float32))


def encoded(network, pieces, carriers):
    source = np.array([TEXT, *pieces, END], np.int16)
    return encode(network.weights, source, np.array([0, *carriers, 0], np.int16))


def follow(network, source, guide, pieces):
    return beam.follow(network.weights, source, guide, np.array([*pieces, END], np.int16))[0]


def examples_of(pairs):
    """Each pair is a source, its carriers and a target."""
    sides = [
        batches.Side(
            np.concatenate(pieces), np.concatenate(carriers), offsets(list(map(len, pieces)))
        )
        for pieces, carriers in (
            ([each[0] for each in pairs], [each[1] for each in pairs]),
            ([each[2] for each in pairs], [0 * each[2] for each in pairs]),
        )
    ]
    return batches.unlabelled(*sides, np.full(len(pairs), TEXT), np.ones(len(pairs)))


@pytest.mark.parametrize("rows", range(1, 10))
def test_a_product_is_near_numpys_and_the_same_in_any_company(rows):
    rng = np.random.default_rng(rows)
    levels, steps = rng.integers(-127, 128, (37, 2048)), rng.random(37)
    vectors = rng.normal(size=(rows, 2048)).astype(np.float32)
    vectors[0] = np.sign(levels[0])  # the largest sum there can be
    matrix = new_matrix(levels, steps)
    found = multiply(vectors, matrix)
    assert found[:, :37] == pytest.approx(vectors @ levels.T * steps, rel=1e-5, abs=2)
    assert (multiply(vectors[-1:], matrix) == found[-1]).all()
    assert not multiply(0 * vectors, matrix).any()


@pytest.mark.parametrize("rows", range(10))
@pytest.mark.parametrize("inputs", [5, 32, 70])
def test_float_products_are_numpys_and_the_same_in_any_company(rows, inputs):
    rng = np.random.default_rng(rows)
    shapes = (rows + 1, 48), (rows + 1, inputs), (inputs, 48)
    before, vectors, matrix = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    out = before.copy()
    add_products(out[:rows], vectors[:rows], matrix)
    assert out[:rows] == pytest.approx((before + vectors @ matrix)[:rows], abs=1e-4)
    assert (out[rows] == before[rows]).all()
    for row in range(rows):
        alone = before[row : row + 1].copy()
        add_products(alone, vectors[row : row + 1], matrix)
        assert (alone == out[row]).all()


def test_exponentials_are_near_numpys():
    logits = np.linspace(-60, 9, 1001, dtype=np.float32)
    out = np.empty_like(logits)
    top, total = exponentiate(out, logits)
    assert out == pytest.approx(np.exp(logits - 9), abs=1e-5)
    assert (top, total) == pytest.approx((9, np.exp(logits - 9).sum()), rel=1e-5)


def test_turned_vectors_meet_by_their_distance_and_not_their_length():
    query, key = np.random.default_rng(0).normal(size=(2, HEAD)).astype(np.float32)

    def logit(first, second, scale=1):
        turned = scale * query, key.copy()
        for vector, position in zip(turned, (first, second), strict=True):
            turn_heads(vector, TURNS[position])
        return np.dot(*turned)

    assert logit(3, 0) == pytest.approx(logit(100, 97, scale=50), abs=1e-3)
    assert logit(3, 0) != pytest.approx(logit(0, 3), abs=0.1)


@pytest.mark.parametrize("rotary", [True, False])
def test_the_kernels_give_what_torch_gives_for_examples_packed_together(tmp_path, rotary):
    network, twin = new_network(tmp_path, rotary)
    assert twin.shape.rotary == rotary
    rng = np.random.default_rng(0)
    pairs = [
        (
            rng.choice(WORDS, size),
            rng.choice([0, 0, *CARRIERS[:2]], size),
            rng.choice(WORDS, 41 - size),
        )
        for size in (1, 19, 40)
    ]
    fields = batches.pack(examples_of(pairs), np.arange(3), rows=1)
    batch = batches.Batch(*torch.from_numpy(fields).long())
    with torch.no_grad():
        source = twin.encode(batch)
        states = twin.decode(batch, source)
        logs = twin.scorer.logits(states).log_softmax(-1)[0].numpy()
        links = twin.link_logits(batch, source, states)[0].numpy()
        capitals = twin.capital(states)[0].diff()[:, 0].numpy()
    for owner, (pieces, carriers, target) in enumerate(pairs):
        found = follow(network, encoded(network, pieces, carriers), guide_of([], []), target)
        own = np.flatnonzero(batch.owners[0] == owner)
        assert found["log"] == pytest.approx(logs[own, [*target, END]], abs=0.01)
        assert found["capital"][:-1] == pytest.approx(capitals[own[1:]], abs=0.01)
        first = np.flatnonzero(batch.source_owners[0] == owner)[0]
        chosen = links[own[1:], first + found["link"][:-1]]
        assert chosen == pytest.approx(links[own[1:]].max(axis=1), abs=0.01)


def test_agreement_counts_each_piece_of_the_guide_once(random_network):
    network, _ = random_network
    source, rng = encoded(network, WORDS, [0, 0, 0]), random.Random(0)
    for _ in range(30):
        pieces, *lines = (rng.choices(WORDS, k=rng.randint(1, 8)) for _ in range(3))
        found = follow(network, source, guide_of(lines, [0.75, 0.25]), pieces)["agreement"]
        clipped = [(Counter(pieces) & Counter(line)).total() for line in lines]
        assert found[:, 0].sum() == 0.75 * clipped[0] + 0.25 * clipped[1]
        same = follow(network, source, guide_of([pieces], [1]), pieces)["agreement"]
        assert same.sum(axis=0).tolist() == [max(len(pieces) - n, 0) for n in range(ORDER)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ordered", [False, True])
def test_a_wide_search_ranks_as_brute_force_does(random_network, seed, ordered):
    (network, _), rng = random_network, random.Random(seed)
    first, second = CARRIERS[:2]
    source = encoded(network, rng.choices(WORDS, k=4), [first, 0, second, 0])
    guide = guide_of([rng.choices([*WORDS, second], k=4) for _ in range(2)], [0.6, 0.4])
    weights = [rng.uniform(0, 2) for _ in range(ORDER)]
    gains = np.full((2, len(network.weights.biases)), IMPOSSIBLE, np.float32)
    gains[:, [*WORDS, *CARRIERS]] = 3
    gains[:, END] = 0

    def score(written):
        return written["log"].sum() + (written["agreement"] @ weights).sum() + 3 * len(written)

    expected = {
        pieces: score(follow(network, source, guide, pieces))
        for size in (2, 3, 4)
        for pieces in itertools.product([*WORDS, first, second], repeat=size)
        if pieces.count(first) == pieces.count(second) == 1
        and not (ordered and pieces.index(second) < pieces.index(first))
    }
    rewards = np.cumsum([0, *weights], dtype=np.float32)
    settings = beam.Settings(2000, 1000.0, 4, gains, rewards, 0b11, 0b11 * ordered)
    found = beam.translations(beam.search(network.weights, source, guide, settings))
    assert {tuple(each["piece"][:-1]): score(each) for each in found} == pytest.approx(expected)
    # Of the longest translations, the search itself must find the best one first.
    longest = next(tuple(each["piece"][:-1]) for each in found if len(each) == 5)
    assert longest == max((each for each in expected if len(each) == 4), key=expected.get)


def test_a_shortlist_has_the_likely_pieces_the_guides_and_the_special_ones():
    first = FIRST_TEXT_PIECE
    chances = np.full((2, first + 9), 1e-9, np.float32)
    chances[0, first + 1], chances[1, first + 5] = 0.9, 0.7
    found = shortlist.Shortlist.of(np.log(chances), guide_of([[first + 3]], [1]))
    assert found.pieces.tolist() == [*range(first), first + 1, first + 3, first + 5]
    assert np.exp(found.log_share) == pytest.approx(0.8)


@pytest.mark.parametrize("seed", range(4))
def test_a_search_among_a_shortlist_divides_its_share_as_the_network_would(random_network, seed):
    (network, _), rng = random_network, random.Random(seed)
    words = sorted(rng.sample(range(FIRST_TEXT_PIECE, len(network.texts)), 3))
    listed = shortlist.Shortlist(np.array([*range(FIRST_TEXT_PIECE), *words]), -0.25)
    source, guide = encoded(network, WORDS, [0, 0, 0]), guide_of([words[::-1]], [1])
    gains = np.zeros((2, len(network.weights.biases)), np.float32)
    gains[:, :FIRST_TEXT_PIECE], gains[:, END] = IMPOSSIBLE, 0
    settings = beam.Settings(100, 1000.0, 2, gains, np.zeros(ORDER + 1, np.float32), 0, 0)
    found = beam.translations(listed.search(network.weights, source, guide, settings))
    assert {tuple(each["piece"][:-1]) for each in found} == {
        pieces for size in range(3) for pieces in itertools.product(words, repeat=size)
    }
    for written in found:
        whole, logs = beam.follow(network.weights, source, guide, written["piece"].copy())
        shares = np.log(np.exp(logs[:, listed.pieces]).sum(axis=1))
        assert written["log"] == pytest.approx(whole["log"] - shares - 0.25, abs=1e-3)
        assert (written["agreement"] == whole["agreement"]).all()
