"""The quick ways to train the network on a processor, against numpy and torch."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from test_network import examples_of
from tiaoxu.network.shape import Shape
from tiaoxu.training.network import batches, fitting, shortcuts
from tiaoxu.training.network.rough_products import (
    NEAREST,
    multiply,
    right_operand,
    round_columns,
    round_rows,
    unbiased,
)
from tiaoxu.training.network.starting_vectors import start_vectors
from tiaoxu.training.network.transformer import Attention, Transformer, same_owner

with_avx2 = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="8-bit products need AVX2"
)


def by_rows(vectors, nudges=NEAREST):
    return round_rows(np.ascontiguousarray(vectors, np.float32), nudges)


def by_columns(vectors, nudges=NEAREST):
    return round_columns(np.ascontiguousarray(vectors.T, np.float32), nudges)


def product(left, right):
    out = np.empty((left.steps[:, 0].size, right.steps[:, 0].size), np.float32)
    multiply(left, right_operand(right), out)
    return out


def error(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def gradients(outcome, inputs):
    torch.manual_seed(1)
    return torch.autograd.grad(outcome, inputs, torch.randn_like(outcome))


@with_avx2
@pytest.mark.parametrize("rounded", [by_rows, by_columns])
@pytest.mark.parametrize("size", [16, 256, 272, 1024])
def test_a_rough_product_is_near_numpys_at_any_scale(rounded, size):
    rng = np.random.default_rng(size)
    scales = 10.0 ** rng.integers(-8, 8, (48, 1))
    left, right = rng.normal(size=(48, size)), rng.normal(size=(32, size))
    found = product(rounded(left * scales), rounded(right))
    assert error(found / scales, left @ right.T) < 0.05


@with_avx2
@pytest.mark.parametrize("rounded", [by_rows, by_columns])
@pytest.mark.parametrize("nudges", [lambda: NEAREST, unbiased], ids=["nearest", "unbiased"])
def test_the_largest_sums_do_not_overflow(rounded, nudges):
    """A sum is kept in two halves, so the worst vectors have all their length in one."""
    places = np.arange(256)
    vectors = np.array([(places % 4 < 2) & (places < 17 * n) for n in range(16)], float)
    vectors[::2] *= -1
    torch.manual_seed(0)
    found = product(rounded(vectors, nudges()), rounded(vectors))
    assert found == pytest.approx(vectors @ vectors.T, rel=0.08, abs=0.05)


@with_avx2
@pytest.mark.parametrize("rounded", [by_rows, by_columns])
def test_a_gradients_small_entries_count(rounded):
    slopes = np.full((64, 256), 0.003)
    slopes[:, 0] = 1
    others = np.tile(np.arange(256) > 0, (16, 1))
    assert not product(rounded(slopes), rounded(others)).any()
    torch.manual_seed(0)
    found = [product(rounded(slopes, unbiased()), rounded(others)) for _ in range(100)]
    assert np.mean(found) == pytest.approx(255 * 0.003, rel=0.05)


@with_avx2
def test_the_errors_of_a_layers_gradient_do_not_add_up_over_steps():
    """Ones are rounded alike, so only the slopes' rounding makes the entries' errors differ."""
    torch.manual_seed(0)
    weight = torch.ones(32, 32, requires_grad=True)
    inputs = torch.ones(256, 32)

    def relative_errors():
        slopes = 0.001 * torch.rand(256, 32)
        slopes[0], slopes[1] = 1, -1  # so that the rest are far below a level
        (found,) = torch.autograd.grad(shortcuts.Linear.apply(inputs, weight), weight, slopes)
        return found[:, 0] / slopes.sum(dim=0) - 1

    errors = torch.stack([relative_errors() for _ in range(400)])
    assert errors.mean(dim=0).std() < 0.1 * errors.std()


def test_the_quick_turn_is_torchs(monkeypatch):
    torch.manual_seed(0)
    attention = Attention(Shape(size=128))
    vectors = (torch.randn(3, 20, 128) * 10 ** torch.randn(3, 20, 1).clamp(-1)).requires_grad_()
    positions = torch.randint(128, (3, 20))
    found = []
    for suited in (True, False):
        monkeypatch.setattr(shortcuts, "_SUITED", suited)
        turned = attention._turned(vectors, positions)
        found.append([turned, *gradients(turned, vectors)])
    torch.testing.assert_close(*found, atol=1e-3, rtol=0)


@pytest.mark.parametrize("causal", [False, True])
def test_sparse_attention_is_torchs(causal):
    torch.manual_seed(0)
    owners = torch.randint(4, (3, 20)).sort().values
    visible = same_owner(owners, owners).tril(0 if causal else 20)
    inputs = [torch.randn(3, 20, 128, requires_grad=True) for _ in range(3)]
    heads = [each.unflatten(2, (2, 64)).transpose(1, 2) for each in inputs]
    expected = functional.scaled_dot_product_attention(*heads, visible).transpose(1, 2).flatten(2)
    found = shortcuts.Attention.apply(*inputs, visible)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    slopes = gradients(found, inputs), gradients(expected.contiguous(), inputs)
    torch.testing.assert_close(*slopes, atol=1e-3, rtol=0)


def random_pairs(count, seed=0):
    """Each English piece is its Chinese one, plus one."""
    rng = np.random.default_rng(seed)
    sources = [rng.integers(50, 90, rng.integers(1, 20)).astype(np.int16) for _ in range(count)]
    examples = examples_of([(each, 0 * each, each + 1) for each in sources])
    links = np.concatenate([np.arange(1, len(each) + 1) for each in sources]).astype(np.int8)
    return examples._replace(links=links)


@with_avx2
@pytest.mark.parametrize(("pieces", "rows"), [(96, 4), (101, 5)])
def test_the_whole_gradient_is_near_torchs(monkeypatch, pieces, rows):
    monkeypatch.setattr("tiaoxu.training.models.networks.descent.has_short_floats", lambda: False)
    torch.manual_seed(0)
    network = Transformer(Shape(pieces, pieces, 64, 128, 2, 1))
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)  # some start at zero
    fields = torch.from_numpy(batches.pack(random_pairs(30), np.arange(30), rows))
    found = []
    for suited in (True, False):
        monkeypatch.setattr(shortcuts, "_SUITED", suited)
        loss = network(fields)
        found.append([loss.detach(), *torch.autograd.grad(loss, list(network.parameters()))])
    errors = [error(rough, exact) for rough, exact in zip(*found, strict=True) if exact.any()]
    assert 0 < errors[0] < 0.002
    assert max(errors) < 0.15


def test_the_cores_gradients_add_up_and_leave_torch_its_threads(monkeypatch):
    monkeypatch.setattr(fitting, "_ROWS_AT_ONCE", 2)
    network = Transformer(Shape(96, 96, 64, 128, 1, 1)).eval()
    fields = torch.from_numpy(batches.pack(random_pairs(60), np.arange(60), 8))
    whole = sum(network(part) for part in fields.split(2, dim=1))
    (expected,) = torch.autograd.grad(whole, network.scorer.vectors)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        fitting._add_gradients(network, fields)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(network.scorer.vectors.grad, expected)


@pytest.mark.parametrize("pairs", [1, 9, 40])
def test_fewer_pairs_than_fill_a_batch_train_it(tmp_path, pairs):
    network = Transformer(Shape(96, 96, 64, 128, 1, 1))
    before = network.scorer.biases.clone()
    fitting.fit(network, random_pairs(pairs), fitting.Schedule(1000, 3, 0.01), tmp_path / "state")
    assert all(each.isfinite().all() for each in network.parameters())
    assert not torch.equal(network.scorer.biases, before)


def test_pairs_that_are_all_too_long_teach_nothing(tmp_path):
    long = np.full(200, 50, np.int16)
    arguments = examples_of([(long, 0 * long, long)]), fitting.Schedule(1000, 3, 0.01)
    assert fitting.fit(Transformer(Shape(96, 96, 64, 128, 1, 1)), *arguments, tmp_path / "s") == 0


def test_a_piece_starts_nearest_to_its_translation():
    torch.manual_seed(0)
    pairs = random_pairs(500)
    network = Transformer(Shape(96, 96, 128, 128, 1, 1))
    start_vectors(network, pairs, pairs.target)
    likeness = network.source_vectors[50:90] @ network.scorer.vectors.T
    assert likeness.argmax(dim=1).tolist() == list(range(51, 91))
    assert network.scorer.biases[51:91].min() > network.scorer.biases[91:].max()
