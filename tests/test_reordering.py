import itertools

import numpy as np
import pytest
import torch

import toy
from tiaoxu import Translator
from tiaoxu.features import lexical
from tiaoxu.features.reordering import patterns
from tiaoxu.features.reordering.autoencoder import Scratch, encode
from tiaoxu.features.reordering.maxent import Maxent
from tiaoxu.features.reordering.neural import Neural
from tiaoxu.features.reordering.patterns import (
    INSTANCE,
    NO_RULE,
    POSSIBLE,
    SOURCE_PATTERNS,
    target_patterns,
)
from tiaoxu.features.reordering.published import Published
from tiaoxu.grammar.table import build_trie
from tiaoxu.nn import layers
from tiaoxu.training.data.alignment import ClassWords, Links
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.models import examples
from tiaoxu.training.models.maxent import train_maxent
from tiaoxu.training.models.networks import lexical as word_training
from tiaoxu.training.models.networks.reordering import NeuralScorer, PublishedScorer, train_scorer
from tiaoxu.training.rules.phrases import find_phrases
from tiaoxu.util.arrays import frozen, offsets
from tiaoxu.util.kernels import kernel

WORDS = 12
SCORERS = {"neural": (NeuralScorer, Neural), "autoencoder": (PublishedScorer, Published)}


def random_instances(seed, count):
    """The answer hangs on the first word under the first variable."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(WORDS, size=(2, 400), dtype=np.int32)
    found = np.zeros(count, INSTANCE)
    found["cuts"] = rng.integers(300, size=(count, 1)) + rng.integers(1, 5, (count, 8)).cumsum(1)
    found["targets"] = (
        rng.integers(300, size=(count, 1)) + rng.integers(1, 30, (count, 4)).cumsum(1) % 99
    )
    found["targets"].sort(axis=1)
    found["pattern"] = rng.integers(7, size=count)
    found["label"] = np.array([0, 1, 3, NO_RULE])[source[found["cuts"][:, 2]] % 4]
    return found, frozen(source), frozen(target)


def shares_of(found):
    return examples.Sample(found, np.zeros(POSSIBLE.shape)).log_shares(drawn=True)


def test_tanh():
    values = np.linspace(-12, 12, 1001, dtype=np.float32)
    expected = np.tanh(values)
    layers.squash(values)
    assert values == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_merging_is_greedy(seed):
    torch.manual_seed(seed)
    encoder, text = (
        NeuralScorer((50, 50), 8, 16).source.export(),
        np.random.default_rng(seed).permutation(50)[:9],
    )
    row = list(encoder.words[text])
    while len(row) > 1:
        pairs = np.array([np.concatenate(pair) for pair in itertools.pairwise(row)])
        parents = np.tanh(pairs @ encoder.merging + encoder.merging_bias)
        parents /= np.linalg.norm(parents, axis=1, keepdims=True)
        best = (
            ((np.tanh(parents @ encoder.splitting + encoder.splitting_bias) - pairs) ** 2)
            .sum(1)
            .argmin()
        )
        row[best : best + 2] = [parents[best]]
    scratch = Scratch.allocate(8)
    encode(encoder, scratch, frozen(text, np.int32), np.uint64(0))
    assert scratch.vectors[0] == pytest.approx(row[0], abs=1e-4)


@pytest.mark.parametrize("name", SCORERS)
def test_gradients_through_the_trees_match_finite_differences(name):
    torch.manual_seed(0)
    scorer, (found, source, target) = (
        SCORERS[name][0]((WORDS, WORDS), 8).double().eval(),
        random_instances(0, 6),
    )
    trees, shares = scorer.trees(found, source, target), shares_of(found)
    scorer.loss(found, trees, shares).backward()
    for part, parameter in scorer.named_parameters():
        step, losses = 1e-6 * torch.randn_like(parameter), []
        for change in (step, -2 * step, step):
            parameter.data += change
            losses.append(scorer.loss(found, trees, shares).item())
        assert parameter.grad.abs().sum() > 0, part
        assert losses[0] - losses[1] == pytest.approx(
            2 * (parameter.grad * step).sum().item(), rel=1e-3
        ), part


@pytest.mark.parametrize("name", SCORERS)
def test_the_kernel_matches_torch_whatever_it_remembers(name, monkeypatch):
    monkeypatch.setattr("tiaoxu.features.reordering.neural._AT_ONCE", 128)
    trained, served = SCORERS[name]
    torch.manual_seed(1)
    scorer, (found, source, target) = trained((WORDS, WORDS)).eval(), random_instances(1, 300)
    expected = scorer(found, scorer.trees(found, source, target))[0].detach().numpy()
    model = served({part: frozen(values) for part, values in scorer.export().items()})
    for head in (0, 1, 0):
        assert model.logits(found, source, target, head) == pytest.approx(
            expected[:, head], abs=1e-3
        )


@pytest.mark.parametrize("method", ["adam", "lbfgs", "maxent"])
def test_each_way_of_training_learns(method, monkeypatch):
    monkeypatch.setattr("tiaoxu.training.models.networks.reordering.LBFGS_ROUNDS", 6)
    found, source, target = random_instances(2, 2000)
    seen, unseen = found[:1800], found[1800:]
    if method == "maxent":
        model = Maxent(train_maxent(seen[:1600], seen[1600:], source, target, shares_of(seen)))
    else:
        scorer = train_scorer(
            NeuralScorer, seen, source, target, shares_of(seen), method == "lbfgs"
        )
        arrays = scorer.export()
        model = Neural({name: frozen(values) for name, values in arrays.items()})
    logits = model.logits(unseen, source, target, False) + shares_of(seen)[unseen["pattern"]]
    assert (logits.argmax(axis=1) == unseen["label"]).mean() > 0.8


def test_with_no_evidence_the_prior_is_restored():
    found, counts = (
        random_instances(3, 20)[0],
        np.random.default_rng(3).integers(999, size=POSSIBLE.shape),
    )
    labels = np.zeros((len(found), NO_RULE + 1), np.float32)
    patterns.restore_priors(labels, found, examples.Sample(found, counts).log_shares(drawn=False))
    expected = ((counts + 0.5) * POSSIBLE)[found["pattern"]]
    rules = expected[:, :NO_RULE].sum(axis=1, keepdims=True)
    assert np.exp(labels[:, :NO_RULE]) == pytest.approx(expected[:, :NO_RULE] / rules, abs=1e-5)
    assert np.exp(labels[:, NO_RULE]) == pytest.approx(rules[:, 0] / expected.sum(axis=1), abs=1e-5)


@kernel
def target_pattern_of(target):
    return patterns.target_pattern_of(target)


@pytest.mark.parametrize("pattern", [0, 3])
def test_each_order_is_read_back_from_a_rule(pattern):
    for order, name in target_patterns(pattern).items():
        symbols = name.replace("X1", "X").replace("X2", "Y").replace("E", "EE")
        assert (
            target_pattern_of(np.array([{"X": ~0, "Y": ~1, "E": 5}[each] for each in symbols]))
            == order
        )


def test_instances_hold_the_words_that_variables_stood_for():
    source, target = np.array([1, 2, 3, 4], np.int32), np.array([9, 8, 7, 6, 5], np.int32)
    corpus = Corpus(
        source,
        offsets([4], int),
        np.array([1, 0, 0, 0], np.uint8),
        source,
        target,
        offsets([5], int),
        np.zeros(1, np.int32),
        np.zeros(1, np.uint8),
        np.ones(1, np.float32),
    )
    links = Links(offsets([5], int), *np.array([[0, 1, 2, 3, 3], [3, 4, 2, 0, 1]], np.uint8))
    text = find_phrases(corpus, links, ClassWords(*np.zeros((2, 10), bool)))
    rules = np.array(
        [[1, 2, -1], [2, -1, -1], [4, -1, -1], [0, 3, 0], [1, 0, -1], [2, 3, -1]], np.int32
    )
    sample = examples.draw(text, build_trie(rules)[0], np.arange(1), np.ones(POSSIBLE.shape), 100)
    found = {
        (SOURCE_PATTERNS[pattern], *cuts[1:7]): (target_patterns(pattern).get(label), [*targets])
        for cuts, targets, pattern, label in sample.instances.tolist()
    }
    assert found["XFX", 0, 0, 2, 3, 4, 4] == ("X2EX1", [3, 5, 0, 2])
    assert found["FX", 0, 1, 2, 2, 2, 2] == ("EX", [4, 5, 0, 0])
    assert found["FX", 0, 1, 4, 4, 4, 4] == (None, [0, 0, 0, 0])
    assert sample.counts.sum() == len(found)


def test_the_word_model_kernel_matches_torch():
    torch.manual_seed(0)
    scorer, source = (
        word_training.Scorer(WORDS, WORDS, WORDS).eval(),
        np.array([3, 99, 5], np.int32),
    )
    model = lexical.WordModel(*(frozen(part.copy()) for part in scorer.export()))
    scorer = word_training.Scorer(WORDS, WORDS, WORDS).eval()
    scorer.load(model)
    contexts = torch.tensor([[0, 0, 3, WORDS - 1, 5, 0, 0, 0, 0, 7, 4, 0]])
    expected = scorer(contexts, torch.tensor([[6]])).flatten().tolist()
    reading = lexical.Reading(source, *lexical.read_words(model, source))
    alone = reading.projections[2] @ model.targets[6] + model.target_biases[6]
    words, places, histories = np.array([[4, 7, 6], [0, 1, 2], [0, 1, 2]], np.int32)
    after = lexical._sequence_gains(model, reading, words, places, histories)[-1]
    assert [alone, after] == pytest.approx(expected, abs=1e-5)


TEXTS = [
    "总统昨天在伦敦会见了来自北京的学生，并且发表了关于经济的讲话。",
    "把<b>老师</b>买的12本书（很旧）放在桌子上。",
]


@pytest.mark.parametrize("text", TEXTS)
def test_distributions_sum_to_one_and_features_add_up(bundled, choice, text):
    choice |= {"quality": "fast"}
    (sentence,) = bundled.explain(text, format="html", alternatives=3, **choice)["sentences"]
    assert sentence["translation"] == bundled.translate(text, format="html", **choice)
    for candidate in (sentence, *sentence["alternatives"]):
        nodes = toy.nodes(candidate["derivation"])
        for name, feature in candidate["features"].items():
            assert sum(n["features"].get(name, 0) for n in nodes) == pytest.approx(
                feature["value"], abs=2e-3
            ), name
        assert candidate["score"] <= sentence["score"] + 1e-4
        for node in nodes:
            decision = node["reordering"]
            if choice["reordering"] != "none":
                assert bool(decision) == (
                    node["rule"]["origin"] == "table" and bool(node["children"])
                )
            if decision:
                assert sum(decision["probabilities"].values()) == pytest.approx(1)
                chance = decision["probabilities"][decision["chosen"]]
                scored = [
                    value for name, value in node["features"].items() if name.startswith("order_")
                ]
                assert np.exp(scored) == pytest.approx([chance] * len(scored), abs=1e-4)


def test_only_a_reordering_btg_inverts(toy_model):
    def orders(reordering):
        (sentence,) = Translator(toy_model).explain(
            "老师在火星购买苹果。", decoder="btg", reordering=reordering, glossary={"火星": "Mars"}
        )["sentences"]
        return sentence["translation"], {
            n["reordering"]["chosen"] for n in toy.nodes(sentence["derivation"]) if n["reordering"]
        }

    assert orders("maxent") == ("The teacher buys apples in Mars.", {"straight", "inverted"})
    english, decisions = orders("none")
    assert (english.index("Mars") < english.index("apples"), decisions) == (True, set())
