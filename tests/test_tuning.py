import json
import random
from functools import partial

import numpy as np
import pytest
import sacrebleu

import toy
from tiaoxu.model.bundle import read_manifest, write_manifest
from tiaoxu.training.tuning import mert, risk


def random_pool(seed, sentences=12, candidates=15):
    rng = np.random.default_rng(seed)
    references = rng.integers(4, size=(sentences, 9), dtype=np.int32)
    statistics = [
        mert.bleu_statistics(rng.integers(4, size=rng.integers(5, 12), dtype=np.int32), reference)
        for reference in references
        for _ in range(candidates)
    ]
    features = rng.normal(size=(len(statistics), 3)).astype(np.float32)
    return mert.Pool(np.arange(sentences + 1) * candidates, features, np.array(statistics))


def bleu_of(pool, scores, repeats=1):
    best = scores.reshape(len(pool.starts) - 1, -1).argmax(axis=1) + pool.starts[:-1]
    return mert.bleu((pool.statistics[best].T * repeats).sum(axis=1))


def test_bleu_is_sacrebleus():
    rng = random.Random(0)
    pairs = [[rng.choices(range(4), k=rng.randint(2, 14)) for _ in range(2)] for _ in range(40)]
    total = sum(
        mert.bleu_statistics(*(np.array(side, np.int32) for side in pair)) for pair in pairs
    )
    ours, references = (
        [" ".join(map(str, words)) for words in side] for side in zip(*pairs, strict=True)
    )
    assert mert.bleu(total) == pytest.approx(sacrebleu.corpus_bleu(ours, [references]).score)


@pytest.mark.parametrize("seed", range(8))
def test_no_step_on_a_fine_grid_beats_the_line_search(seed):
    pool, repeats = random_pool(seed), np.random.default_rng(seed).integers(3, size=12)
    scores, slopes = (pool.features[:, column].astype(float) for column in range(2))
    step, score = mert.line_search(pool, repeats, scores, slopes, 3.0)
    assert bleu_of(pool, scores + step * slopes, repeats) == pytest.approx(score)
    assert (
        max(bleu_of(pool, scores + s * slopes, repeats) for s in np.linspace(-3, 3, 2000))
        <= score + 1e-9
    )


def test_the_gradient_of_expected_bleu_matches_finite_differences():
    pool, weights = random_pool(1), np.array([0.3, -0.5, 0.2])
    steps = [
        risk.expected_bleu(pool, weights + step)[0] - risk.expected_bleu(pool, weights - step)[0]
        for step in 1e-5 * np.eye(3)
    ]
    assert risk.expected_bleu(pool, weights)[1] == pytest.approx(np.array(steps) / 2e-5, rel=1e-4)


@pytest.mark.parametrize(
    "optimise",
    [partial(mert.optimise, seed=0), lambda pool, weights: risk.optimise([pool], weights)],
)
def test_optimising_finds_the_feature_that_tells_and_leaves_a_constant_one(optimise):
    pool = random_pool(0, sentences=60)
    pool.features[:, 0] = pool.statistics[:, :4].sum(axis=1) / pool.statistics[:, 4]
    pool.features[:, 2] = 5
    before = np.array([0.1, 1.0, -7.0])
    after = optimise(pool, before)
    assert bleu_of(pool, pool.features @ after) > bleu_of(pool, pool.features @ before) + 5
    assert after[2] == -7


def test_tune_corrects_bad_weights_and_evaluate_shows_it(tmp_path):
    dev, model = toy.write_pairs(tmp_path / "dev.tsv", toy.pairs(30, seed=7)), tmp_path / "model"
    assert toy.command("tune", dev, "-o", model, "--method", "mert")[0] == 0
    manifest = read_manifest(model)
    system = manifest.systems()[0]
    spoilt = manifest.weights(system) | {"word_penalty": -1.0}
    write_manifest(model, manifest.with_weights(system, spoilt))

    def score():
        return json.loads(toy.command("evaluate", dev, "--model", model, "--json")[1])["bleu_cased"]

    before = score()
    assert toy.command("tune", dev, "--model", model)[0] == 0
    assert score() > before + 2
