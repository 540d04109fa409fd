import ctypes
import itertools
import random
from collections import Counter

import kenlm
import numpy as np
import pytest

import toy
from tiaoxu import ModelError
from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary
from tiaoxu.lm import binding
from tiaoxu.lm.arpa import write_arpa
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.lm.chart import LN_10, new_chart
from tiaoxu.model import packing
from tiaoxu.search import grammars
from tiaoxu.search.grammars import estimate_rules
from tiaoxu.training.models import ngrams
from tiaoxu.util.arrays import frozen, offsets

WORDS = [f"w{number}" for number in range(12)]


def write_binary_of_type(arpa, path, model_type):
    """KenLM's own builder, for the formats that only an imported system brings."""
    load = ctypes.CDLL(kenlm.__file__)._ZN2lm5ngram11LoadVirtualEPKcRKNS0_6ConfigENS0_9ModelTypeE
    load.argtypes = ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int
    name = ctypes.create_string_buffer(bytes(path))
    config = binding.new_config(name)
    load(bytes(arpa), id(config) + object.__basicsize__, model_type)
    return path


@pytest.mark.parametrize("model_type", [None, *range(6)])
def test_kernels_score_as_kenlm_does_in_every_format(tmp_path, model_type):
    path = toy.random_arpa(tmp_path / "lm.arpa", 0, WORDS)
    model = LanguageModel(
        path if model_type is None else write_binary_of_type(path, tmp_path / "lm", model_type)
    )
    rng, words = random.Random(0), [*WORDS, "unseen"]
    texts = [rng.choices(range(len(words)), k=rng.randint(1, 9)) for _ in range(300)]
    found = estimate_rules(
        new_chart(model, 64),  # so small that it is cleared again and again
        frozen([model.index(word) for word in words], np.int32),
        frozen(offsets([len(text) for text in texts])),
        frozen([word for text in texts for word in text], np.int32),
    )
    expected = [model.kenlm.score(" ".join(words[w] for w in text), False, False) for text in texts]
    assert (found - grammars._CONTEXT_GAIN) / LN_10 == pytest.approx(expected, abs=1e-4)


def reordered(record, first, second):
    """The same fields, with two of them in each other's place."""
    swap = {first: second, second: first}
    fields = [(swap.get(name, name), record[swap.get(name, name)]) for name in record.names]
    return np.dtype(fields, align=True)


class ShiftedTail(ctypes.Structure):
    _fields_ = (
        ("arpa_complain", ctypes.c_int),
        ("padding", ctypes.c_void_p),
        *binding._ConfigTail._fields_[1:],
    )


class SwappedWrapper(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_void_p) for name in ("path", "model", "vocabulary"))


@pytest.mark.parametrize(
    ("name", "wrong", "part"),
    [
        ("_ConfigTail", ShiftedTail, "its settings"),
        ("_Wrapper", SwappedWrapper, "a model"),
        ("_KENLM_STATE_BYTES", 56, "a state"),
        ("STATE", reordered(binding.STATE, "words", "backoffs"), "a state"),
        ("SCORE", reordered(binding.SCORE, "matched", "independent"), "a score"),
    ],
)
def test_a_layout_that_is_not_kenlms_is_refused(tmp_path, monkeypatch, name, wrong, part):
    monkeypatch.setattr(binding, name, wrong)
    binding._verify_calls.cache_clear()
    with pytest.raises(ModelError, match=f"unexpected layout of {part}"):
        LanguageModel(toy.random_arpa(tmp_path / "lm.arpa", 0, WORDS))


def probability(model, context, word):
    return 10 ** list(model.full_scores(" ".join([*context, word]), bos=True, eos=False))[-1][0]


@pytest.mark.parametrize("share", [1.0, 0.5, 0.1])
def test_every_context_sums_to_one_however_hard_it_is_pruned(tmp_path, share):
    levels, vocabulary = toy.random_levels(1, WORDS, sentences=400)
    worths = ngrams.usefulness(levels, np.ones(len(vocabulary) + 1, bool))
    threshold = np.quantile(np.concatenate(worths[1:]), 1 - share)
    kept = ngrams.select(levels, [worth >= threshold for worth in worths])
    assert sum(len(level.words) for level in kept[1:]) == pytest.approx(
        share * sum(len(level.words) for level in levels[1:]), rel=0.1
    )
    write_arpa(tmp_path / "lm.arpa", ngrams.as_ngrams(kept), vocabulary)
    model = LanguageModel(tmp_path / "lm.arpa").kenlm
    for context in [c for size in range(4) for c in itertools.product(WORDS[:3], repeat=size)]:
        total = sum(probability(model, context, word) for word in [*WORDS, "</s>", "unseen"])
        assert total == pytest.approx(1, abs=1e-3)


def test_estimates_follow_the_definition_of_modified_kneser_ney(tmp_path):
    rng, words = random.Random(2), [f"w{number}" for number in range(300)]
    weights = [1 / rank**1.3 for rank in range(1, 301)]
    text = [rng.choices(words, weights, k=rng.randint(1, 9)) for _ in range(500)]
    padded = [("<s>", *sentence, "</s>") for sentence in text]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, 5) for i in range(len(s) - n + 1))
    counts = Counter(gram[1:] for gram in raw if len(gram) > 1)
    counts.update({g: c for g, c in raw.items() if len(g) == 4 or (g[0] == "<s>" and len(g) > 1)})

    def expected(gram):
        if not gram:
            return 1 / (len(words) + 2)
        seen = Counter(count for other, count in counts.items() if len(other) == len(gram))
        y = seen[1] / (seen[1] + 2 * seen[2])
        discount = [0] + [k - (k + 1) * y * seen[k + 1] / seen[k] for k in (1, 2, 3)]
        siblings = [count for other, count in counts.items() if other[:-1] == gram[:-1]]
        if not siblings:
            return expected(gram[1:])
        spare = sum(discount[min(count, 3)] for count in siblings)
        return (counts[gram] - discount[min(counts[gram], 3)] + spare * expected(gram[1:])) / sum(
            siblings
        )

    vocabulary = Vocabulary([*TARGET_RESERVED, *words])
    numbers = np.array([vocabulary.ids[word] for sentence in text for word in sentence], np.int32)
    levels = ngrams.estimate(
        numbers, offsets([len(sentence) for sentence in text]), len(vocabulary)
    )
    write_arpa(tmp_path / "lm.arpa", ngrams.as_ngrams(levels), vocabulary)
    model = LanguageModel(tmp_path / "lm.arpa").kenlm
    for _ in range(60):
        *context, word = rng.choices(words, weights, k=rng.randint(1, 5))
        gram = ("<s>", *context, word)[-4:]
        assert probability(model, context, word) == pytest.approx(expected(gram), rel=1e-3)


def test_packing_n_grams_loses_nothing(tmp_path):
    orders = ngrams.as_ngrams(toy.random_levels(3, [f"w{n}" for n in range(70_000)], 3000)[0])
    packing.pack_ngrams(tmp_path / "lm.npz", orders)
    for before, after in zip(orders, packing.unpack_ngrams(tmp_path / "lm.npz"), strict=True):
        assert all(map(np.array_equal, before, after, strict=True))
